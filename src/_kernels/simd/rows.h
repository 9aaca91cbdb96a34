/* Streaming passes over rows of any element type. The compiler vectorises these. */

/* Calls `function` with its first argument as a constant, so that each type gets its own loop. */
#define FOR_TYPE(function, type, ...)                      \
    ((type) == UINT8     ? function(UINT8, __VA_ARGS__)    \
     : (type) == FLOAT32 ? function(FLOAT32, __VA_ARGS__)  \
                         : function(FLOAT64, __VA_ARGS__))

/* Visits 0 .. size - 1 in whole blocks, the last of which overlaps, since a scalar tail would take
 * as long as the rest of a short row. So `statement` must not mind running twice. */
#define EACH_IN_BLOCKS(i, size, statement)                                         \
    do {                                                                           \
        enum { BLOCK = 16 };                                                       \
        const ptrdiff_t whole = size < BLOCK ? size : size / BLOCK * BLOCK;        \
        for (ptrdiff_t i = 0; i < whole; i++) statement;                           \
        if (whole < size)                                                          \
            for (ptrdiff_t lane = 0, i = size - BLOCK; lane < BLOCK; lane++, i++)  \
                statement;                                                         \
    } while (0)

INLINE void center_row(ElementType type, const void *restrict source, ptrdiff_t start,
                       ptrdiff_t size, const double *restrict mean, void *restrict out,
                       ElementType out_type, ptrdiff_t out_start) {
#define CENTERED (element(source, type, start + i) - (mean ? mean[i] : 0))
    if (out_type == FLOAT32) EACH_IN_BLOCKS(i, size, ((float *)out)[out_start + i] = CENTERED);
    else EACH_IN_BLOCKS(i, size, ((double *)out)[out_start + i] = CENTERED);
#undef CENTERED
}

static void center(const void *source, ElementType type, ptrdiff_t stride, ptrdiff_t rows,
                   ptrdiff_t columns, const double *mean, void *out, ElementType out_type,
                   ptrdiff_t out_stride) {
#define CENTER(mean, out_type) \
    FOR_TYPE(center_row, type, source, row * stride, columns, mean, out, out_type, row * out_stride)
    const ptrdiff_t item = type == UINT8 ? 1 : type == FLOAT32 ? 4 : 8;
    if (!mean && stride == columns && out_stride == columns) columns *= rows, rows = 1;
    for (ptrdiff_t row = 0; row < rows; row++) {
        /* The processor takes a few lines to notice each new run, and a panel's are short. */
        for (ptrdiff_t at = 0; row + 4 < rows && at < columns * item + 64 && at < 1024; at += 64)
            __builtin_prefetch((const char *)source + (row + 4) * stride * item + at);
        if (out_type == FLOAT32) mean ? CENTER(mean, FLOAT32) : CENTER(NULL, FLOAT32);
        else mean ? CENTER(mean, FLOAT64) : CENTER(NULL, FLOAT64);
    }
#undef CENTER
}

INLINE void sum_float_columns(ElementType type, const void *restrict source, ptrdiff_t stride,
                              ptrdiff_t rows, ptrdiff_t columns, const double *restrict origin,
                              double *restrict sums) {
    for (ptrdiff_t row = 0; row < rows; row++)
        for (ptrdiff_t i = 0; i < columns; i++)
            sums[i] += element(source, type, row * stride + i) - origin[i];
}

static void sum_columns(const void *source, ElementType type, ptrdiff_t stride, ptrdiff_t rows,
                        ptrdiff_t columns, const double *origin, double *sums) {
    enum { STRIP = 2048 };
    if (type == FLOAT32) sum_float_columns(FLOAT32, source, stride, rows, columns, origin, sums);
    if (type == FLOAT64) sum_float_columns(FLOAT64, source, stride, rows, columns, origin, sums);
    for (ptrdiff_t start = 0; type == UINT8 && start < columns; start += STRIP) {
        const ptrdiff_t width = columns - start < STRIP ? columns - start : STRIP;
        uint32_t counts[STRIP] = {0};
        for (ptrdiff_t row = 0; row < rows; row++)
            for (ptrdiff_t i = 0; i < width; i++)
                counts[i] += ((const uint8_t *)source)[row * stride + start + i];
        for (ptrdiff_t i = 0; i < width; i++)
            sums[start + i] += counts[i] - rows * origin[start + i];
    }
}

/* Without its sign, a float's bits order as its magnitude does, with NaN above infinity. */
#define PEAK(Float, Bits, sign_mask)                                                     \
    __extension__({                                                                      \
        Bits largest = 0;                                                                \
        for (ptrdiff_t i = 0; i < size; i++) {                                           \
            Bits bits = LOAD(Bits, (const Float *)source + i) & sign_mask;               \
            largest = bits > largest ? bits : largest;                                   \
        }                                                                                \
        LOAD(Float, &largest);                                                           \
    })

static double peak(const void *source, ElementType type, ptrdiff_t size) {
    return type == FLOAT32 ? PEAK(float, int32_t, INT32_MAX) : PEAK(double, int64_t, INT64_MAX);
}
