/* The register tile for thin or shallow float products, and its packing. Included for Real = float
 * and double. The left side is a plain matrix, not packed. Larger products go to BLAS. */

INLINE void NAMED(tile)(int rows, int groups, const uint8_t *values, const Left left,
                        const int8_t *lanes, const Right right, ptrdiff_t steps, Real *out,
                        const Target target, ptrdiff_t bytes) {
    const int vectors = groups * GROUP_VECTORS;
    Reals sums[FLOAT_ROWS][TILE_VECTORS];
    UNROLL for (int r = 0; r < rows; r++)
        UNROLL for (int v = 0; v < vectors; v++) {
            sums[r][v] = (Reals){0};
            if (steps > FETCHED_STEPS)
                __builtin_prefetch((char *)(out + r * target.stride) + v * VECTOR_BYTES);
        }
    for (; steps; steps--, values += left.step_stride, lanes += right.step_stride) {
        Reals loaded[TILE_VECTORS];
        UNROLL for (int v = 0; v < vectors; v++) {
            const int8_t *group = lanes + v / GROUP_VECTORS * right.group_stride;
            if (v % GROUP_VECTORS == 0)
                __builtin_prefetch(group + FETCHED_STEPS * right.step_stride);
            loaded[v] = LOAD(Reals, group + v % GROUP_VECTORS * VECTOR_BYTES);
        }
        UNROLL for (int r = 0; r < rows; r++) {
            const Reals value = LOAD(Real, values + r * left.lane_stride) - (Reals){0};
            UNROLL for (int v = 0; v < vectors; v++)
                sums[r][v] = fma_reals(value, loaded[v], sums[r][v]);
        }
    }
    const Reals alpha = (Real)target.alpha - (Reals){0};
    UNROLL for (int r = 0; r < rows; r++, out += target.stride)
        UNROLL for (int v = 0; v < vectors; v++) {
            char *place = (char *)out + v * VECTOR_BYTES;
            const ptrdiff_t part =
                v / GROUP_VECTORS < groups - 1 ? VECTOR_BYTES : bytes - v * VECTOR_BYTES;
            const Reals old = target.keep ? (Reals)load_part(place, part) : (Reals){0};
            store_part(place, (Ints)fma_reals(sums[r][v], alpha, old), part);
        }
}

/* Kept out of line, so that each tile has every register to itself. */
#define ROW_OF_TILES(name, rows)                                                                   \
    static __attribute__((noinline)) void NAMED(name##_rows)(                                      \
        const uint8_t *values, const Left *left, const Right *right, ptrdiff_t steps, Real *out,   \
        const Target *target) {                                                                    \
        for (ptrdiff_t group = 0; group < right->groups; group += TILE_GROUPS) {                   \
            if (TILE_GROUPS == 1 || right->groups - group == 1) TILE(rows, 1);                     \
            else if (right->groups - group == 2) TILE(rows, TILE_GROUPS > 1 ? 2 : 1);              \
            else TILE(rows, TILE_GROUPS);                                                          \
        }                                                                                          \
    }
#define TILE(rows, groups)                                                                       \
    NAMED(tile)(rows, groups, values, *left, right->words + group * right->group_stride, *right, \
                steps, (Real *)((char *)out + group * STEP_BYTES), *target,                      \
                target->columns * sizeof(Real) - group * STEP_BYTES)
ROW_OF_TILES(full, FLOAT_ROWS)
ROW_OF_TILES(some, SOME_ROWS)
ROW_OF_TILES(single, 1)
#undef TILE
#undef ROW_OF_TILES

static void NAMED(multiply)(const Left *left, const Right *right, ptrdiff_t steps,
                            const Target *target) {
    for (size_t row = 0, rest = left->rows; rest; rest = left->rows - row) {
        const int rows = rest >= FLOAT_ROWS ? FLOAT_ROWS : rest >= SOME_ROWS ? SOME_ROWS : 1;
        (rows == FLOAT_ROWS ? NAMED(full_rows) : rows > 1 ? NAMED(some_rows) : NAMED(single_rows))(
            left->words + row * left->lane_stride, left, right, steps,
            (Real *)target->values + row * target->stride, target);
        row += rows;
    }
}

INLINE void NAMED(dots)(int rows, const Real *values, ptrdiff_t stride, ptrdiff_t size,
                        const Real *vector, Real *out, const Target *target) {
    enum { LANES = VECTOR_BYTES / sizeof(Real) };
    Reals sums[FLOAT_ROWS] = {0};
    ptrdiff_t i = 0;
    for (; i + LANES <= size; i += LANES) {
        const Reals part = LOAD(Reals, vector + i);
        UNROLL for (int r = 0; r < rows; r++)
            sums[r] = fma_reals(LOAD(Reals, values + r * stride + i), part, sums[r]);
    }
    const ptrdiff_t rest = (size - i) * sizeof(Real);
    const Reals last = (Reals)load_part(vector + i, rest);
    UNROLL for (int r = 0; r < rows; r++, out += target->stride) {
        const Reals sum = fma_reals((Reals)load_part(values + r * stride + i, rest), last, sums[r]);
        *out = target->alpha * sum_reals(sum) + (target->keep ? *out : 0);
    }
}

static void NAMED(multiply_vector)(const Real *values, ptrdiff_t stride, ptrdiff_t rows,
                                   ptrdiff_t size, const Real *vector, const Target *target) {
    Real *out = target->values;
    for (; rows >= FLOAT_ROWS; rows -= FLOAT_ROWS) {
        NAMED(dots)(FLOAT_ROWS, values, stride, size, vector, out, target);
        values += FLOAT_ROWS * stride, out += FLOAT_ROWS * target->stride;
    }
    for (; rows; rows--, values += stride, out += target->stride)
        NAMED(dots)(1, values, stride, size, vector, out, target);
}

static void NAMED(pack)(const Real *source, ptrdiff_t lane_stride, ptrdiff_t depth_stride,
                        ptrdiff_t lanes, ptrdiff_t depth, char *out, ptrdiff_t group_stride) {
    enum { LANES = STEP_BYTES / sizeof(Real), SQUARE = 16 / sizeof(Real) };
    for (ptrdiff_t step = 0; lane_stride == 1 && step < depth; step++)
        for (ptrdiff_t lane = 0; lane < lanes; lane += LANES)
            UNROLL for (int at = 0; at < STEP_BYTES; at += VECTOR_BYTES)
                STORE(out + lane / LANES * group_stride + step * STEP_BYTES + at,
                      load_part((const char *)(source + step * depth_stride + lane) + at,
                                (lanes - lane) * sizeof(Real) - at));
    for (; lane_stride != 1 && lanes > 0; lanes -= LANES) {
        Real *group = (Real *)out;
        ptrdiff_t step = 0;
        for (; lanes >= LANES && step + SQUARE <= depth; step += SQUARE)
            UNROLL for (int lane = 0; lane < LANES; lane += SQUARE)
                transpose_square(source + lane * lane_stride + step, lane_stride * sizeof(Real),
                                 group + step * LANES + lane, STEP_BYTES);
        memset(group + step * LANES, 0, (depth - step) * STEP_BYTES);
        for (ptrdiff_t lane = 0; lane < smaller(lanes, LANES); lane++)
            for (ptrdiff_t rest = step; rest < depth; rest++)
                group[rest * LANES + lane] = source[lane * lane_stride + rest];
        source += LANES * lane_stride, out += group_stride;
    }
}

#undef Real
#undef Reals
#undef fma_reals
#undef sum_reals
#undef transpose_square
#undef NAMED
