/* A float product whose right side is only a few vectors wide. BLAS would spend longer packing the
 * large left side than multiplying it. Included once for each of Real = float and double. */

INLINE void NAMED(thin_tile)(int rows, int vectors, const Real *left, ptrdiff_t row_stride,
                             ptrdiff_t depth_stride, ptrdiff_t depth, const Real *right,
                             ptrdiff_t width, Real *out) {
    const int lanes = VECTOR_BYTES / sizeof(Real);
    Reals sums[THIN_ROWS][2];
    UNROLL for (int r = 0; r < rows; r++)
        UNROLL for (int v = 0; v < vectors; v++)
            sums[r][v] = LOAD(Reals, out + r * width + v * lanes);
    for (ptrdiff_t k = 0; k < depth; k++, left += depth_stride, right += width) {
        if (depth_stride != 1) __builtin_prefetch(left + THIN_DEPTH * depth_stride);
        UNROLL for (int r = 0; r < rows; r++)
            UNROLL for (int v = 0; v < vectors; v++)
                sums[r][v] = fma_reals(left[r * row_stride] - (Reals){0},
                                       LOAD(Reals, right + v * lanes), sums[r][v]);
    }
    UNROLL for (int r = 0; r < rows; r++)
        UNROLL for (int v = 0; v < vectors; v++) STORE(out + r * width + v * lanes, sums[r][v]);
}

static void NAMED(thin_product)(const Real *left, ptrdiff_t row_stride, ptrdiff_t depth_stride,
                                ptrdiff_t rows, ptrdiff_t depth, const Real *right, ptrdiff_t width,
                                Real *out) {
#define THIN_TILE(rows, vectors)                                                                 \
    NAMED(thin_tile)(rows, vectors, left + row * row_stride + start * depth_stride, row_stride,  \
                     depth_stride, part, right + start * width + lane, width,                    \
                     out + row * width + lane)
    /* A transposed left side is walked a few stored rows at a time, which can be fetched ahead. */
    const ptrdiff_t lanes = VECTOR_BYTES / sizeof(Real);
    const ptrdiff_t deepest = depth_stride == 1 ? depth : THIN_DEPTH;
    for (ptrdiff_t start = 0; start < depth; start += deepest) {
        const ptrdiff_t part = depth - start < deepest ? depth - start : deepest;
        for (ptrdiff_t row = 0; row < rows; row += rows - row >= THIN_ROWS ? THIN_ROWS : 1)
            for (ptrdiff_t lane = 0; lane < width; lane += 2 * lanes) {
                const int wide = width - lane > lanes;
                if (rows - row >= THIN_ROWS)
                    wide ? THIN_TILE(THIN_ROWS, 2) : THIN_TILE(THIN_ROWS, 1);
                else wide ? THIN_TILE(1, 2) : THIN_TILE(1, 1);
            }
    }
#undef THIN_TILE
}

#undef Real
#undef Reals
#undef fma_reals
#undef NAMED
