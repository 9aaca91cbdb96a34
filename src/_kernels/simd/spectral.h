/* The two inner loops of the dense eigensolver. */

/* One pass does both halves of a Householder step, so the matrix is read once, not twice. */
static void update_and_multiply(double *matrix, ptrdiff_t size, ptrdiff_t first, const double *v,
                                const double *w, const double *u, double *y) {
    for (ptrdiff_t top = first / DOUBLE_LANES * DOUBLE_LANES; top < size; top += DOUBLE_LANES) {
        Doubles dots[DOUBLE_LANES] = {0};
        for (ptrdiff_t j = top; j < size; j += DOUBLE_LANES) {
            const Doubles v_j = -LOAD(Doubles, v + j), w_j = -LOAD(Doubles, w + j);
            /* A diagonal tile is stored whole, so its columns alone give its part of y. */
            const Doubles u_j = j == top ? splat(0) : LOAD(Doubles, u + j);
            Doubles sums[2] = {LOAD(Doubles, y + j), {0}};
            UNROLL for (int r = 0; r < DOUBLE_LANES; r++) {
                double *place = matrix + (top + r) * (size + EIGEN_PADDING) + j;
                Doubles entries = fma_doubles(splat(v[top + r]), w_j, LOAD(Doubles, place));
                entries = fma_doubles(splat(w[top + r]), v_j, entries);
                STORE(place, entries);
                sums[r % 2] = fma_doubles(splat(u[top + r]), entries, sums[r % 2]);
                dots[r] = fma_doubles(entries, u_j, dots[r]);
            }
            STORE(y + j, sums[0] + sums[1]);
        }
        UNROLL for (int r = 0; r < DOUBLE_LANES; r++) y[top + r] += sum_lanes(dots[r]);
    }
}

/* A lane for each eigenvalue. The negative pivots of T - x count the eigenvalues below x. */
static void bisect(const double *diagonal, const double *squares, ptrdiff_t size, ptrdiff_t first,
                   double values[BISECTION_BATCH]) {
    enum { VECTORS = BISECTION_BATCH / DOUBLE_LANES };
    Doubles middle[VECTORS] = {0}, pivots[VECTORS];
    Longs below[VECTORS] = {0};
    for (double reach = 0.5; reach > 0x1p-55; reach /= 2) {
        UNROLL for (int v = 0; v < VECTORS; v++) {
            pivots[v] = splat(INFINITY);
            UNROLL for (int lane = 0; lane < DOUBLE_LANES; lane++)
                below[v][lane] = first + v * DOUBLE_LANES + lane;
        }
        for (ptrdiff_t i = 0; i < size; i++)
            UNROLL for (int v = 0; v < VECTORS; v++) {
                pivots[v] = diagonal[i] - middle[v] - squares[i] / pivots[v];
                below[v] -= (Longs)(pivots[v] < 0);
            }
        UNROLL for (int v = 0; v < VECTORS; v++)
            middle[v] += choose((Longs)(below[v] < (int64_t)size), splat(reach), splat(-reach));
    }
    memcpy(values, middle, sizeof middle);
}
