/* The integer register tile, and the two loops over it: exact products and template screening. */

enum { GROUP_VECTORS = STEP_BYTES / VECTOR_BYTES, TILE_VECTORS = TILE_GROUPS * GROUP_VECTORS };
typedef enum { PIXEL_DOT, PROBE_DOT, PROBE_MINIMA } Score;

INLINE Ints broadcast_word(const uint8_t *word) { return LOAD(int32_t, word) + (Ints){0}; }

INLINE Ints add_score(Score score, Ints sum, Ints left, Ints right, Ints weights) {
    if (score == PIXEL_DOT) return dot(sum, left, right);
    if (score == PROBE_DOT) return dot_probe(sum, left, right);
    return dot_probe(sum, (Ints)((Bytes)weights ^ (int8_t)UNSIGNED_OFFSET), min_bytes(left, right));
}

/* Scores of `rows` rows from `row` with `groups` groups from `group`. The first three arguments
 * are constants, so the sums stay in registers. Rows past the end repeat the last one. */
INLINE void score_tile(Score score, int rows, int groups, const Left *left, ptrdiff_t row,
                       const Right *right, ptrdiff_t group, ptrdiff_t steps,
                       const uint8_t *weights, Ints sums[TILE_ROWS][TILE_VECTORS]) {
    const int vectors = groups * GROUP_VECTORS;
    const int has_offset = UNSIGNED_OFFSET && score != PROBE_MINIMA;
    const uint8_t *words[TILE_ROWS];
    Ints offsets[TILE_VECTORS] = {0};
    UNROLL for (int r = 0; r < rows; r++) {
        size_t source = row + r < left->rows ? row + r : left->rows - 1;
        words[r] = left->words + source / GROUP_LANES * left->group_stride +
                   source % GROUP_LANES * left->lane_stride;
        UNROLL for (int v = 0; v < vectors; v++) sums[r][v] = (Ints){0};
    }
    const ptrdiff_t step_stride = left->step_stride, group_stride = right->group_stride;
    const int8_t *lanes = right->words + group * group_stride;
    for (ptrdiff_t at = 0; at != steps * step_stride; at += step_stride, lanes += STEP_BYTES) {
        Ints loaded[TILE_VECTORS], weight = {0};
        if (score == PROBE_MINIMA) weight = broadcast_word(weights), weights += 4;
        UNROLL for (int v = 0; v < vectors; v++) {
            loaded[v] = LOAD(Ints, lanes + v / GROUP_VECTORS * group_stride +
                                       v % GROUP_VECTORS * VECTOR_BYTES);
            if (has_offset) offsets[v] = dot(offsets[v], (Ints){0}, loaded[v]);
        }
        UNROLL for (int r = 0; r < rows; r++) {
            Ints word = broadcast_word(words[r] + at);
            UNROLL for (int v = 0; v < vectors; v++)
                sums[r][v] = add_score(score, sums[r][v], word, loaded[v], weight);
        }
    }
    if (has_offset)
        UNROLL for (int r = 0; r < rows; r++)
            UNROLL for (int v = 0; v < vectors; v++) sums[r][v] -= offsets[v];
}

/* Calls visit(rows, groups, row, group, ...) on full tiles, then on what is left. */
#define EACH_ROW_TILE(visit, groups, left, ...)                                   \
    for (ptrdiff_t row = 0; row < (left)->rows;) {                                \
        int full = 4 * ((left)->rows - row) > TILE_ROWS && (left)->rows - row > 1; \
        if (full) visit(TILE_ROWS, groups, row, group, left, __VA_ARGS__);        \
        else visit(1, groups, row, group, left, __VA_ARGS__);                     \
        row += full ? TILE_ROWS : 1;                                              \
    }
#define EACH_TILE(visit, left, right, ...)                                        \
    do {                                                                          \
        ptrdiff_t group = 0;                                                      \
        for (; group + TILE_GROUPS <= (right)->groups; group += TILE_GROUPS)      \
            EACH_ROW_TILE(visit, TILE_GROUPS, left, right, __VA_ARGS__)           \
        if (TILE_GROUPS > 2 && group + 2 == (right)->groups)                      \
            EACH_ROW_TILE(visit, TILE_GROUPS > 2 ? 2 : 1, left, right, __VA_ARGS__) \
        else if (TILE_GROUPS > 1 && group < (right)->groups)                      \
            EACH_ROW_TILE(visit, 1, left, right, __VA_ARGS__)                     \
    } while (0)

INLINE void multiply_tile(int rows, int groups, ptrdiff_t row, ptrdiff_t group, const Left *left,
                          const Right *right, ptrdiff_t steps, int32_t *out, ptrdiff_t out_stride) {
    Ints sums[TILE_ROWS][TILE_VECTORS];
    score_tile(PIXEL_DOT, rows, groups, left, row, right, group, steps, NULL, sums);
    const ptrdiff_t remaining = left->rows - row;
    out += row * out_stride + group * GROUP_LANES;
    UNROLL for (int r = 0; r < rows; r++)
        UNROLL for (int v = 0; v < groups * GROUP_VECTORS; v++)
            if (r < remaining) {
                int32_t *target = out + r * out_stride + v * FLOAT_LANES;
                STORE(target, LOAD(Ints, target) + sums[r][v]);
            }
}

static void multiply(const Left *left, const Right *right, ptrdiff_t steps, int32_t *out,
                     ptrdiff_t out_stride) {
    EACH_TILE(multiply_tile, left, right, steps, out, out_stride);
}

INLINE void screen_tile(int rows, int groups, ptrdiff_t row, ptrdiff_t group, const Left *probes,
                        const Right *templates, ptrdiff_t steps, Score score,
                        const uint8_t *weights, const ProbeTerms *probe_terms, Hit **hits) {
    Ints sums[TILE_ROWS][TILE_VECTORS];
    Floats bounds[TILE_ROWS][TILE_VECTORS];
    score_tile(score, rows, groups, probes, row, templates, group, steps, weights, sums);
    const int vectors = groups * GROUP_VECTORS;
    const ptrdiff_t remaining = probes->rows - row;
    const int8_t *first_terms =
        templates->words + group * templates->group_stride + steps * STEP_BYTES;
    unsigned rows_hit = 0;
    UNROLL for (int r = 0; r < rows; r++) {
        const ProbeTerms *probe = probe_terms + row + (r < remaining ? r : 0);
        unsigned any = 0;
        UNROLL for (int v = 0; v < vectors; v++) {
            const TemplateTerms *terms = (const TemplateTerms *)(
                first_terms + v / GROUP_VECTORS * templates->group_stride);
            const int lane = v % GROUP_VECTORS * FLOAT_LANES;
            Ints exact = sums[r][v] - (PROBE_RANGE + 1) * LOAD(Ints, terms->code_sum + lane);
            Floats product = __builtin_convertvector(exact, Floats) *
                             LOAD(Floats, terms->step + lane);
            Floats bound = fma_floats(LOAD(Floats, terms->slack + lane),
                                      splat_float(-2 * probe->slack),
                                      LOAD(Floats, terms->floor + lane));
            bounds[r][v] = bound = fma_floats(product, splat_float(-2 * probe->step), bound);
            any |= lanes_not_above(bound, splat_float(probe->room));
        }
        rows_hit |= (any && r < remaining) << r;
    }
    for (; rows_hit; rows_hit &= rows_hit - 1) {
        const int r = __builtin_ctz(rows_hit);
        uint64_t lanes = 0;
        UNROLL for (int v = 0; v < vectors; v++)
            lanes |= (uint64_t)lanes_not_above(bounds[r][v], splat_float(probe_terms[row + r].room))
                     << v * FLOAT_LANES;
        for (; lanes; lanes &= lanes - 1) {
            const int lane = __builtin_ctzll(lanes);
            *(*hits)++ = (Hit){row + r, group * GROUP_LANES + lane,
                               LOAD(float, (const char *)bounds[r] + lane * sizeof(float))};
        }
    }
}

static ptrdiff_t screen(const Left *probes, const ProbeTerms *terms, const Right *templates,
                        ptrdiff_t steps, const uint8_t *weights, Hit *hits) {
    Hit *end = hits;
    if (weights)
        EACH_TILE(screen_tile, probes, templates, steps, PROBE_MINIMA, weights, terms, &end);
    else EACH_TILE(screen_tile, probes, templates, steps, PROBE_DOT, NULL, terms, &end);
    return end - hits;
}
