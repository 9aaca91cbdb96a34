/* From float vectors to the int8 codes of the screen, and from its bounds to a cut-off. */

INLINE void rescale_row(ElementType type, const void *restrict source, ptrdiff_t size, double gain,
                        const double *restrict origin, const double *restrict scales,
                        float *restrict out) {
    EACH_IN_BLOCKS(i, size,
                   out[i] = (float)((element(source, type, i) * gain - origin[i]) * scales[i]));
}

static void rescale(const void *source, ElementType type, ptrdiff_t size, double gain,
                    const double *origin, const double *scales, float *out) {
    FOR_TYPE(rescale_row, type, source, size, gain, origin, scales, out);
}

/* A Hadamard transform across 16 runs. A run's last vector spills into the next run, which is
 * written later. The signs are a bent function's, without which a constant vector would pile up
 * in one run. */
static void spread_out(const float *values, ptrdiff_t size, float *out) {
    enum { RUNS = 16, BENT_SIGNS = 0x7888 };
    const ptrdiff_t length = size / RUNS;
    for (ptrdiff_t part = (length + FLOAT_LANES - 1) / FLOAT_LANES; part--;) {
        Floats runs[RUNS];
        UNROLL for (int run = 0; run < RUNS; run++)
            runs[run] = LOAD(Floats, values + run * length + part * FLOAT_LANES) *
                        (BENT_SIGNS >> run & 1 ? -0.25f : 0.25f);
        UNROLL for (int stage = 0; stage < 4; stage++)
            UNROLL for (int run = 0; run < RUNS; run++)
                if (!(run >> stage & 1)) {
                    const Floats first = runs[run], second = runs[run + (1 << stage)];
                    runs[run] = first + second, runs[run + (1 << stage)] = first - second;
                }
        UNROLL for (int run = 0; run < RUNS; run++)
            STORE(out + run * length + part * FLOAT_LANES, runs[run]);
    }
    memcpy(out + RUNS * length, values + RUNS * length, 16 * sizeof(float));
}

/* Stores the codes of `values`, which lie within a byte's range, and returns them as floats. */
INLINE Floats round_to_codes(Floats values, int8_t *codes) {
    typedef int16_t Halves __attribute__((vector_size(2 * FLOAT_LANES)));
    typedef int8_t Codes __attribute__((vector_size(FLOAT_LANES)));
    const Floats shifted = values + 0x1.8p23f;
    /* GCC would narrow lane by lane in one step. */
    STORE(codes, __builtin_convertvector(__builtin_convertvector((Ints)shifted, Halves), Codes));
    return shifted - 0x1.8p23f;
}

static void quantise(const float *values, ptrdiff_t size, int range, int8_t *codes,
                     Quantised *out) {
    Floats peaks = splat_float(1e-15f);
    for (ptrdiff_t i = 0; i < size; i += FLOAT_LANES) {
        const Floats value = magnitude_floats(LOAD(Floats, values + i));
        peaks = choose_floats(value > peaks, value, peaks);
    }
    const float largest = max_lane(max_doubles(widened(peaks, 0), widened(peaks, 1)));
    const float step = largest / range, inverse = range / largest;
    Floats norm = {0}, squared_error = {0}, sum = {0};
    for (ptrdiff_t i = 0; i < size; i += FLOAT_LANES) {
        const Floats value = LOAD(Floats, values + i), scaled = value * inverse;
        const Floats code = round_to_codes(scaled, codes + i), error = scaled - code;
        norm = fma_floats(value, value, norm);
        squared_error = fma_floats(error, error, squared_error);
        sum += code;
    }
    *out = (Quantised){step, sum_float_lanes(norm), sum_float_lanes(squared_error) * step * step,
                       sum_float_lanes(sum)};
}

static Clipped clip(const float *values, const float *weights, ptrdiff_t size, int8_t *codes) {
    Floats sum = {0}, error = {0}, excess = {0};
    for (ptrdiff_t i = 0; i < size; i += FLOAT_LANES) {
        const Floats value = LOAD(Floats, values + i), weight = LOAD(Floats, weights + i);
        Floats clipped = choose_floats(value > 127, splat_float(127), value);
        clipped = choose_floats(value < -127, splat_float(-127), clipped);
        const Floats code = round_to_codes(clipped, codes + i);
        sum = fma_floats(weight, code, sum);
        error = fma_floats(weight, magnitude_floats(clipped - code), error);
        excess = fma_floats(weight, magnitude_floats(value - clipped), excess);
    }
    return (Clipped){sum_float_lanes(sum), sum_float_lanes(error), sum_float_lanes(excess)};
}

/* Bisects on the bits, which order as non-negative floats do. */
static float cut_off(float *values, ptrdiff_t size, ptrdiff_t count) {
    int32_t low = INT32_MAX, high = 0;
    for (ptrdiff_t i = 0; i < size; i++) {
        const int32_t bits = LOAD(int32_t, values + i);
        low = bits < low ? bits : low, high = bits > high ? bits : high;
    }
    if (count == 1) return LOAD(float, &low);
    STORE(values + size, splat_float(INFINITY));
    for (ptrdiff_t kept = size; low < high && kept > count + count / 8;) {
        const int32_t middle = low + (high - low) / 2;
        ptrdiff_t below = 0;
        for (ptrdiff_t i = 0; i < size; i += FLOAT_LANES)
            below += __builtin_popcount(
                lanes_not_above(LOAD(Floats, values + i), (Floats)(middle + (Ints){0})));
        if (below < count) low = middle + 1;
        else high = middle, kept = below;
    }
    return LOAD(float, &high);
}
