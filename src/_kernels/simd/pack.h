/* Conversions into the operands of the integer tile. */

enum { WORD_VALUES = VALUES_PER_WORD ? VALUES_PER_WORD : 4 };

/* One step of one group. Constant counts and a constant unit stride let the compiler vectorise. */
INLINE void pack_step(const uint8_t *restrict source, ptrdiff_t lane_stride, ptrdiff_t depth_stride,
                      ptrdiff_t lanes, ptrdiff_t values, uint8_t *restrict out) {
    if (lanes < GROUP_LANES || values < WORD_VALUES) memset(out, 0, STEP_BYTES);
    for (ptrdiff_t lane = 0; lane < lanes; lane++) {
        uint32_t word = 0;
        UNROLL for (ptrdiff_t value = 0; value < values; value++)
            word |= (uint32_t)source[lane * lane_stride + value * depth_stride]
                    << value * (32 / WORD_VALUES);
        STORE(out + 4 * lane, word);
    }
}

INLINE ptrdiff_t smaller(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }

/* Each lane is a stored row, so a group is 16 streams to be read side by side. */
INLINE void pack_rows(const uint8_t *source, ptrdiff_t stride, ptrdiff_t lanes, ptrdiff_t depth,
                      uint8_t *out) {
    ptrdiff_t at = 0;
    for (; WORD_VALUES == 4 && lanes == GROUP_LANES && at + 16 <= depth; at += 16)
        UNROLL for (int lane = 0; lane < GROUP_LANES; lane += 4) {
            __builtin_prefetch(source + (lane + at / 16 % 4) * stride + at + 256);
            transpose_words(source + lane * stride + at, stride, out + at * GROUP_LANES + 4 * lane,
                            STEP_BYTES);
        }
    for (out += at * GROUP_LANES; at + WORD_VALUES <= depth; at += WORD_VALUES, out += STEP_BYTES)
        pack_step(source + at, stride, 1, lanes, WORD_VALUES, out);
    if (at < depth) pack_step(source + at, stride, 1, lanes, depth - at, out);
}

/* Each lane is a stored column, so one step of every group comes from a few stored rows. */
INLINE void pack_columns(const uint8_t *source, ptrdiff_t stride, ptrdiff_t lanes, ptrdiff_t values,
                         uint8_t *out, ptrdiff_t group_stride) {
    for (ptrdiff_t lane = 0; lane < lanes; lane += GROUP_LANES, out += group_stride) {
        __builtin_prefetch(source + (24 + lane / GROUP_LANES % WORD_VALUES) * stride + lane);
        if (values == WORD_VALUES && lane + GROUP_LANES <= lanes)
            pack_step(source + lane, 1, stride, GROUP_LANES, WORD_VALUES, out);
        else pack_step(source + lane, 1, stride, smaller(lanes - lane, GROUP_LANES), values, out);
    }
}

static void pack(const uint8_t *source, ptrdiff_t lane_stride, ptrdiff_t depth_stride,
                 ptrdiff_t lanes, ptrdiff_t depth, uint8_t *left, int8_t *right,
                 ptrdiff_t group_stride) {
    const ptrdiff_t steps = (depth + WORD_VALUES - 1) / WORD_VALUES;
    for (ptrdiff_t step = 0; depth_stride != 1 && step < steps; step++)
        pack_columns(source + step * WORD_VALUES * depth_stride, depth_stride, lanes,
                     smaller(depth - step * WORD_VALUES, WORD_VALUES), left + step * STEP_BYTES,
                     group_stride);
    for (ptrdiff_t lane = 0, start = 0; lane < lanes; lane += GROUP_LANES, start += group_stride) {
        if (depth_stride == 1)
            pack_rows(source + lane * lane_stride, lane_stride, smaller(lanes - lane, GROUP_LANES),
                      depth, left + start);
        for (ptrdiff_t at = start; right && at < start + steps * STEP_BYTES; at += VECTOR_BYTES) {
            if (WORD_VALUES == 2) STORE(right + at, LOAD(Shorts, left + at) - 128);
            else STORE(right + at, LOAD(Bytes, left + at) ^ INT8_MIN);
        }
    }
}
