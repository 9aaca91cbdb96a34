/* The SVM's kernel functions, the two scans of an SMO iteration, and voting. */

/* exp(x) for x <= 0, to a few units in the last place: 2^n times a Taylor series of the rest. */
INLINE Doubles exp_negative(Doubles x) {
    static const double series[] = {
        1. / 479001600, 1. / 39916800, 1. / 3628800, 1. / 362880, 1. / 40320, 1. / 5040, 1. / 720,
        1. / 120,       1. / 24,       1. / 6,       1. / 2,      1.,         1.};
    /* The cut-off is far from the subnormal numbers, which would slow every later product. */
    const Longs vanishes = (Longs)(x < -300);
    Doubles shifted = fma_doubles(x, splat(0x1.71547652b82fep0), splat(ROUNDER));
    Doubles n = shifted - ROUNDER;
    Doubles rest = fma_doubles(n, splat(-0x1.62e42feep-1), x);
    rest = fma_doubles(n, splat(-0x1.a39ef35793c76p-33), rest);
    Doubles sum = splat(series[0]);
    UNROLL for (int i = 1; i < 13; i++) sum = fma_doubles(sum, rest, splat(series[i]));
    Doubles power = (Doubles)((((Longs)shifted + 1023) & 0x7FF) << 52);
    return choose(vanishes, splat(0), sum * power);
}

INLINE Doubles kernel_values(KernelType type, const KernelFunction kernel, Doubles product,
                             Doubles norms) {
    if (type == RBF)
        return exp_negative(-kernel.gamma * max_doubles(splat(0), norms - 2 * product));
    Doubles base = fma_doubles(product, splat(kernel.gamma), splat(kernel.coef0));
    if (type == SIGMOID) {
        Doubles decay = exp_negative(-2 * magnitude(base));
        return (Doubles)((Longs)((1 - decay) / (1 + decay)) | ((Longs)base & INT64_MIN));
    }
    Doubles power = splat(1);
    for (int degree = kernel.degree; degree; degree /= 2, base *= base)
        if (degree % 2) power *= base;
    return power;
}

INLINE void apply(KernelType type, const KernelFunction kernel, double *products, ptrdiff_t size,
                  double norm, const double *others) {
    ptrdiff_t i = 0;
    for (; i + DOUBLE_LANES <= size; i += DOUBLE_LANES)
        STORE(products + i, kernel_values(type, kernel, LOAD(Doubles, products + i),
                                          norm + LOAD(Doubles, others + i)));
    if (i == size) return;
    Doubles product = {0}, norms = {0};
    UNROLL for (int lane = 0; lane < DOUBLE_LANES - 1; lane++)
        if (i + lane < size) product[lane] = products[i + lane], norms[lane] = others[i + lane];
    product = kernel_values(type, kernel, product, norm + norms);
    UNROLL for (int lane = 0; lane < DOUBLE_LANES - 1; lane++)
        if (i + lane < size) products[i + lane] = product[lane];
}

static void apply_kernel(const KernelFunction *kernel, double *products, ptrdiff_t size,
                         double norm, const double *other_norms) {
    if (kernel->type == RBF) apply(RBF, *kernel, products, size, norm, other_norms);
    if (kernel->type == POLY) apply(POLY, *kernel, products, size, norm, other_norms);
    if (kernel->type == SIGMOID) apply(SIGMOID, *kernel, products, size, norm, other_norms);
}

/* A score carries its index in its low 16 bits, so one maximum finds both. Ties go to the last
 * index, as in LIBSVM, for which a negative score has to count downwards. */
INLINE Doubles tag(Doubles scores, ptrdiff_t first) {
    Longs index = ((lane_numbers() + (int64_t)first) ^ (Longs)(scores < 0)) & (SMO_MAX_SIZE - 1);
    return (Doubles)(((Longs)scores & ~(int64_t)(SMO_MAX_SIZE - 1)) | index);
}

INLINE ptrdiff_t best_tag(Doubles tagged) {
    double best = max_lane(tagged);
    int64_t bits = LOAD(int64_t, &best);
    return isfinite(best) ? (bits < 0 ? ~bits : bits) & (SMO_MAX_SIZE - 1) : -1;
}

/* The first of SMO's pair: i = argmax of g[i], among the weights that can rise. */
static ptrdiff_t step_and_pick_rising(const Dual *problem, const double *first,
                                      const double *second, double step) {
    const Dual dual = *problem;
    const Doubles none = splat(-INFINITY);
    Doubles best = none;
    for (ptrdiff_t i = 0; i < dual.size; i += DOUBLE_LANES) {
        Doubles gradient = fma_doubles(LOAD(Doubles, second + i) - LOAD(Doubles, first + i),
                                       splat(step), LOAD(Doubles, dual.gradient + i));
        STORE(dual.gradient + i, gradient);
        Longs can_rise = (Longs)(LOAD(Doubles, dual.weight + i) < LOAD(Doubles, dual.high + i));
        best = max_doubles(choose(can_rise, tag(gradient, i), none), best);
    }
    return best_tag(best);
}

/* The second: j = argmax of (g[i] - g[j])^2 / (K[i][i] + K[j][j] - 2 K[i][j]), among the weights
 * that can fall and have a smaller gradient. */
static ptrdiff_t pick_falling(const Dual *problem, ptrdiff_t rising, const double *row,
                              double flat, double *lowest) {
    const Dual dual = *problem;
    const Doubles none = splat(-INFINITY);
    Doubles best = none, deepest = none;
    for (ptrdiff_t i = 0; i < dual.size; i += DOUBLE_LANES) {
        Doubles gradient = LOAD(Doubles, dual.gradient + i);
        Doubles slope = dual.gradient[rising] - gradient;
        Doubles curvature = dual.diagonal[rising] + LOAD(Doubles, dual.diagonal + i) -
                            2 * LOAD(Doubles, row + i);
        Doubles gain = slope * slope / choose((Longs)(curvature > 1e-100), curvature, splat(flat));
        Longs can_fall = (Longs)(LOAD(Doubles, dual.weight + i) > LOAD(Doubles, dual.low + i));
        deepest = max_doubles(choose(can_fall, -gradient, none), deepest);
        best = max_doubles(choose(can_fall & (Longs)(slope > 0), tag(gain, i), none), best);
    }
    *lowest = -max_lane(deepest);
    return best_tag(best);
}

static void vote(const double *restrict own, const double *restrict other, double intercept,
                 ptrdiff_t size, double *restrict first, double *restrict second) {
    for (ptrdiff_t i = 0; i < size; i++) {
        double decision = own[i] + other[i] + intercept, won = decision > 0 ? 1 : 0;
        first[i] += won;
        second[i] += 1 - won;
        first[size + i] += decision;
        second[size + i] -= decision;
    }
}

static void add_rough_rbf(const float *products, ptrdiff_t size, float gamma, float norm,
                          const float *other_norms, float weight, float *sums) {
    for (ptrdiff_t i = 0; i < size; i += FLOAT_LANES) {
        Floats decay = fma_floats(LOAD(Floats, products + i), splat_float(2 * gamma),
                                  -gamma * (norm + LOAD(Floats, other_norms + i)));
        /* Cut off above the subnormal numbers. */
        Floats value = exp_moderate(choose_floats(decay > -40, decay, splat_float(-40)));
        STORE(sums + i, fma_floats(value, splat_float(weight), LOAD(Floats, sums + i)));
    }
}
