/* Exact distances. Every level sums in the same 16 lanes and without fused multiply-adds, so ties
 * fall the same way on every processor. */

enum { SUM_LANES = 16, SUM_VECTORS = SUM_LANES / DOUBLE_LANES };
typedef enum { SQUARED_GAP, ABSOLUTE_GAP, CHI2_GAP, PRODUCT, PROBE_SQUARE, ROW_SQUARE } Term;

INLINE Doubles term_of(Term term, Doubles probe, Doubles row) {
    Doubles gap = probe - row;
    switch (term) {
    case SQUARED_GAP: return gap * gap;
    case ABSOLUTE_GAP: return magnitude(gap);
    case CHI2_GAP: return gap * gap / max_doubles(probe + row, splat(0x1p-1022));
    case PRODUCT: return probe * row;
    case PROBE_SQUARE: return probe * probe;
    default: return row * row;
    }
}

INLINE double sum_terms(Term term, const double *probe, const void *row, ElementType type,
                        ptrdiff_t size) {
    Doubles sums[SUM_VECTORS] = {0};
    ptrdiff_t i = 0;
    for (; i + SUM_LANES <= size; i += SUM_LANES)
        UNROLL for (int v = 0; v < SUM_VECTORS; v++) {
            const ptrdiff_t at = i + v * DOUBLE_LANES;
            sums[v] += term_of(term, LOAD(Doubles, probe + at),
                               type == FLOAT32 ? (Doubles)widen_floats((const float *)row + at)
                                               : LOAD(Doubles, (const double *)row + at));
        }
    UNROLL for (int half = SUM_VECTORS / 2; half; half /= 2)
        UNROLL for (int v = 0; v < half; v++) sums[v] += sums[v + half];
    double sum = sum_lanes(sums[0]);
    for (; i < size; i++) sum += term_of(term, splat(probe[i]), splat(element(row, type, i)))[0];
    return sum;
}

INLINE double cosine_distance(const double *probe, const void *row, ElementType type,
                              ptrdiff_t size) {
    double first = sum_terms(PROBE_SQUARE, probe, row, type, size);
    double second = sum_terms(ROW_SQUARE, probe, row, type, size);
    if (first == 0 || second == 0) return 1;
    /* Equal norms skip the roots, which makes a vector's distance from itself exactly 0. */
    double norms = first == second ? first : sqrt(first) * sqrt(second);
    double distance = 1 - sum_terms(PRODUCT, probe, row, type, size) / norms;
    return distance < 0 ? 0 : distance;
}

INLINE double distance_of(ElementType type, Metric metric, const double *probe, const void *row,
                          ptrdiff_t size) {
    switch (metric) {
    case EUCLIDEAN: return sum_terms(SQUARED_GAP, probe, row, type, size);
    case MANHATTAN: return sum_terms(ABSOLUTE_GAP, probe, row, type, size);
    case CHI2: return sum_terms(CHI2_GAP, probe, row, type, size);
    default: return cosine_distance(probe, row, type, size);
    }
}

static double distance(Metric metric, const double *probe, const void *row, ElementType type,
                       ptrdiff_t size) {
    return type == FLOAT32 ? distance_of(FLOAT32, metric, probe, row, size)
                           : distance_of(FLOAT64, metric, probe, row, size);
}
