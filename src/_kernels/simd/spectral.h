/* The inner loops of the dense eigensolver: eigen/householder.pyx and eigen/tridiagonal.pyx. */

static void multiply_strip(const double *matrix, ptrdiff_t stride, ptrdiff_t size, ptrdiff_t strip,
                           const double *u, double *y) {
    for (ptrdiff_t top = strip; top < strip + EIGEN_PADDING; top += DOUBLE_LANES) {
        Doubles dots[DOUBLE_LANES] = {0}, weights[DOUBLE_LANES];
        UNROLL for (int r = 0; r < DOUBLE_LANES; r++) weights[r] = splat(u[top + r]);
        for (ptrdiff_t j = top; j < size; j += DOUBLE_LANES) {
            /* A diagonal tile is stored whole, so its columns alone give its part of y. */
            const Doubles u_j = j == top ? splat(0) : LOAD(Doubles, u + j);
            Doubles sums[2] = {LOAD(Doubles, y + j), {0}};
            UNROLL for (int r = 0; r < DOUBLE_LANES; r++) {
                const Doubles entries = LOAD(Doubles, matrix + (top + r) * stride + j);
                sums[r % 2] = fma_doubles(weights[r], entries, sums[r % 2]);
                dots[r] = fma_doubles(entries, u_j, dots[r]);
            }
            STORE(y + j, sums[0] + sums[1]);
        }
        Doubles totals;
        UNROLL for (int r = 0; r < DOUBLE_LANES; r++) totals[r] = sum_lanes(dots[r]);
        STORE(y + top, LOAD(Doubles, y + top) + totals);
    }
}

/* A lane for each eigenvalue. The negative pivots of T - x count the eigenvalues below x. Halving
 * the range of x's bits finds small eigenvalues to as many digits as large ones. */
static void bisect(const Tridiagonal *t, ptrdiff_t first, double values[BISECTION_BATCH]) {
    enum { VECTORS = BISECTION_BATCH / DOUBLE_LANES };
    Doubles middle[VECTORS], pivots[VECTORS];
    Longs below[VECTORS];
    UNROLL for (int v = 0; v < VECTORS; v++) middle[v] = splat(0x1p-32);
    for (int64_t reach = (int64_t)16 << 52; reach; reach /= 2) {
        UNROLL for (int v = 0; v < VECTORS; v++) {
            pivots[v] = splat(INFINITY);
            below[v] = lane_numbers() + (int64_t)(first + v * DOUBLE_LANES);
        }
        for (ptrdiff_t i = 0; i < t->size; i++)
            UNROLL for (int v = 0; v < VECTORS; v++) {
                pivots[v] = t->diagonal[i] - middle[v] - t->squares[i] / pivots[v];
                below[v] -= (Longs)(pivots[v] < 0);
            }
        UNROLL for (int v = 0; v < VECTORS; v++)
            middle[v] = (Doubles)((Longs)middle[v] - reach +
                                  ((Longs)(below[v] < (int64_t)t->size) & 2 * reach));
    }
    memcpy(values, middle, sizeof middle);
}

INLINE Doubles nonzero(Doubles pivots) {
    return choose((Longs)(pivots == 0), splat(1e-100), pivots);
}

/* Far tails would turn subnormal, and slow every product. */
INLINE Doubles flushed(Doubles values) {
    return choose((Longs)(magnitude(values) < 1e-140), splat(0), values);
}

/* Eliminates from both ends, and solves outwards from where the two meet most singularly. */
static void twisted_vectors(const Tridiagonal *t, const double values[EIGEN_PADDING], double *work,
                            double *out) {
    const ptrdiff_t size = t->size;
    for (int first = 0; first < EIGEN_PADDING; first += DOUBLE_LANES) {
        const Doubles value = LOAD(Doubles, values + first);
        Doubles *down = (Doubles *)work, *up = down + size;
        Doubles from_top = splat(INFINITY), from_bottom = from_top, least = from_top, twist = {0};
        for (ptrdiff_t i = 0, j = size - 1; i < size; i++, j--) {
            down[i] = from_top = nonzero(t->diagonal[i] - value - t->squares[i] / from_top);
            up[j] = from_bottom = nonzero(t->diagonal[j] - value - t->squares[j + 1] / from_bottom);
        }
        for (ptrdiff_t i = 0; i < size; i++) {
            const Doubles gap = magnitude(down[i] + up[i] - (t->diagonal[i] - value));
            twist = choose((Longs)(gap < least), splat(i), twist);
            least = choose((Longs)(gap < least), gap, least);
        }
        Doubles entry = {0};
        for (ptrdiff_t i = size - 1; i >= 0; i--) {
            entry = flushed(-t->off_diagonal[i + 1] / down[i] * entry);
            down[i] = entry = choose((Longs)(twist == (double)i), splat(1), entry);
        }
        for (ptrdiff_t i = 0; i < size; i++) {
            entry = flushed(-t->off_diagonal[i] / up[i] * entry);
            entry = choose((Longs)(twist < (double)i), entry, down[i]);
            UNROLL for (int lane = 0; lane < DOUBLE_LANES; lane++)
                out[(first + lane) * size + i] = entry[lane];
        }
    }
}
