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

static void pack(const uint8_t *source, ptrdiff_t lane_stride, ptrdiff_t depth_stride,
                 ptrdiff_t lanes, ptrdiff_t depth, uint8_t *left, int8_t *right,
                 ptrdiff_t group_stride) {
    const ptrdiff_t steps = (depth + WORD_VALUES - 1) / WORD_VALUES;
    for (ptrdiff_t lane = 0; lane < lanes; lane += GROUP_LANES) {
        const ptrdiff_t group_lanes = lanes - lane < GROUP_LANES ? lanes - lane : GROUP_LANES;
        const ptrdiff_t start = lane / GROUP_LANES * group_stride;
        for (ptrdiff_t step = 0; step < steps; step++) {
            const uint8_t *from = source + lane * lane_stride + step * WORD_VALUES * depth_stride;
            const ptrdiff_t remaining = depth - step * WORD_VALUES;
            uint8_t *to = left + start + step * STEP_BYTES;
            if (remaining < WORD_VALUES)
                pack_step(from, lane_stride, depth_stride, group_lanes, remaining, to);
            else if (depth_stride == 1)
                pack_step(from, lane_stride, 1, group_lanes, WORD_VALUES, to);
            else if (group_lanes == GROUP_LANES)
                pack_step(from, 1, depth_stride, GROUP_LANES, WORD_VALUES, to);
            else
                pack_step(from, 1, depth_stride, group_lanes, WORD_VALUES, to);
        }
        for (ptrdiff_t at = start; right && at < start + steps * STEP_BYTES; at += VECTOR_BYTES) {
            if (WORD_VALUES == 2) STORE(right + at, LOAD(Shorts, left + at) - 128);
            else STORE(right + at, LOAD(Bytes, left + at) ^ INT8_MIN);
        }
    }
}

static Quantised quantise(const double *values, ptrdiff_t size, double step, int range,
                          int8_t *codes) {
    typedef int8_t Codes __attribute__((vector_size(DOUBLE_LANES)));
    if (step == 0) {
        Doubles largest = splat(1e-300);
        for (ptrdiff_t i = 0; i < size; i += DOUBLE_LANES)
            largest = max_doubles(largest, magnitude(LOAD(Doubles, values + i)));
        step = max_lane(largest) / range;
    }
    Doubles norm = {0}, squared_error = {0}, absolute_error = {0}, sum = {0};
    const double inverse = 1 / step;
    for (ptrdiff_t i = 0; i < size; i += DOUBLE_LANES) {
        Doubles value = LOAD(Doubles, values + i);
        Doubles scaled = -max_doubles(-max_doubles(value * inverse, splat(-range)), splat(-range));
        Doubles rounded = scaled + ROUNDER, code = rounded - ROUNDER, error = scaled - code;
        STORE(codes + i, __builtin_convertvector((Longs)rounded, Codes));
        norm = fma_doubles(value, value, norm);
        squared_error = fma_doubles(error, error, squared_error);
        absolute_error += magnitude(error);
        sum += code;
    }
    return (Quantised){step, sum_lanes(norm), sum_lanes(squared_error) * step * step,
                       sum_lanes(absolute_error) * step, sum_lanes(sum)};
}
