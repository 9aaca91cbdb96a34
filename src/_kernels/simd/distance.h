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

/* Adds the terms of the 16 values from `start` on, but for the first `skipped`. */
INLINE void add_terms(Term term, int count, const double *probe, const void *row, ElementType type,
                      ptrdiff_t start, int64_t skipped, Doubles sums[][SUM_VECTORS]) {
    UNROLL for (int v = 0; v < SUM_VECTORS; v++) {
        const ptrdiff_t at = start + v * DOUBLE_LANES;
        const Doubles values = type == FLOAT32 ? (Doubles)widen_floats((const float *)row + at)
                                               : LOAD(Doubles, (const double *)row + at);
        const Longs counted = (Longs)(lane_numbers() + v * DOUBLE_LANES >= skipped);
        const Doubles own = term == ROW_SQUARE ? values : LOAD(Doubles, probe + at);
        UNROLL for (int t = 0; t < count; t++)
            sums[t][v] += (Doubles)((Longs)term_of(term + t, own, values) & counted);
    }
}

/* The sums of `count` terms, from `term` on, in one pass. */
INLINE void sum_terms(Term term, int count, const double *probe, const void *row, ElementType type,
                      ptrdiff_t size, double totals[]) {
    Doubles sums[3][SUM_VECTORS] = {0};
    ptrdiff_t i = 0;
    for (; i + SUM_LANES <= size; i += SUM_LANES)
        add_terms(term, count, probe, row, type, i, 0, sums);
    if (i && i < size) {
        add_terms(term, count, probe, row, type, size - SUM_LANES, i + SUM_LANES - size, sums);
        i = size;
    }
    UNROLL for (int t = 0; t < count; t++) {
        UNROLL for (int half = SUM_VECTORS / 2; half; half /= 2)
            UNROLL for (int v = 0; v < half; v++) sums[t][v] += sums[t][v + half];
        totals[t] = sum_lanes(sums[t][0]);
    }
    for (; i < size; i++)
        UNROLL for (int t = 0; t < count; t++)
            totals[t] += term_of(term + t, splat(term == ROW_SQUARE ? 0 : probe[i]),
                                 splat(element(row, type, i)))[0];
}

static double squared_norm(const void *row, ElementType type, ptrdiff_t size) {
    double total;
    if (type == FLOAT32) sum_terms(ROW_SQUARE, 1, NULL, row, FLOAT32, size, &total);
    else sum_terms(ROW_SQUARE, 1, NULL, row, FLOAT64, size, &total);
    return total;
}

INLINE double cosine_distance(double product, double first, double second) {
    if (first == 0 || second == 0) return 1;
    /* Equal norms skip the roots, which makes a vector's distance from itself exactly 0. */
    double norms = first == second ? first : sqrt(first) * sqrt(second);
    double distance = 1 - product / norms;
    return distance < 0 ? 0 : distance;
}

INLINE double distance_of(ElementType type, Metric metric, const double *probe, const void *row,
                          ptrdiff_t size) {
    double totals[3];
    if (metric == EUCLIDEAN) sum_terms(SQUARED_GAP, 1, probe, row, type, size, totals);
    else if (metric == MANHATTAN) sum_terms(ABSOLUTE_GAP, 1, probe, row, type, size, totals);
    else if (metric == CHI2) sum_terms(CHI2_GAP, 1, probe, row, type, size, totals);
    else sum_terms(PRODUCT, 3, probe, row, type, size, totals);
    return metric == COSINE ? cosine_distance(totals[0], totals[1], totals[2]) : totals[0];
}

static double distance(Metric metric, const double *probe, const void *row, ElementType type,
                       ptrdiff_t size) {
    return type == FLOAT32 ? distance_of(FLOAT32, metric, probe, row, size)
                           : distance_of(FLOAT64, metric, probe, row, size);
}
