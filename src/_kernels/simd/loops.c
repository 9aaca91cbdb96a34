/* Compiled once for each level, with LEVEL and LEVEL_<name> defined. */
#include "vector.h"

#include "distance.h"
#include "image.h"
#include "pack.h"
#include "rows.h"
#include "spectral.h"
#include "svm.h"
#include "tile.h"

#include "codes.h"

enum { FLOAT_ROWS = VECTOR_BYTES == 64 ? 8 : VECTOR_BYTES == 32 ? 6 : 2 };
enum { SOME_ROWS = FLOAT_ROWS < 4 ? FLOAT_ROWS : 4 };

#define Real float
#define Reals Floats
#define fma_reals fma_floats
#define sum_reals sum_float_lanes
#define transpose_square transpose_words
#define NAMED(name) name##_singles
#include "float_tile.h"

#define Real double
#define Reals Doubles
#define fma_reals fma_doubles
#define sum_reals sum_lanes
#define transpose_square transpose_doubles
#define NAMED(name) name##_doubles
#include "float_tile.h"

static void pack_floats(ElementType type, const void *source, ptrdiff_t lane_stride,
                        ptrdiff_t depth_stride, ptrdiff_t lanes, ptrdiff_t depth, char *out,
                        ptrdiff_t group_stride) {
    if (type == FLOAT32)
        pack_singles(source, lane_stride, depth_stride, lanes, depth, out, group_stride);
    else pack_doubles(source, lane_stride, depth_stride, lanes, depth, out, group_stride);
}

static void multiply_floats(ElementType type, const Left *left, const Right *right, ptrdiff_t steps,
                            const Target *target) {
    (type == FLOAT32 ? multiply_singles : multiply_doubles)(left, right, steps, target);
}

static void multiply_vector(ElementType type, const void *values, ptrdiff_t stride, ptrdiff_t rows,
                            ptrdiff_t size, const void *vector, const Target *target) {
    if (type == FLOAT32) multiply_vector_singles(values, stride, rows, size, vector, target);
    else multiply_vector_doubles(values, stride, rows, size, vector, target);
}

#define PASTE(a, b) a##b
#define TABLE(level) PASTE(loops_, level)
#define QUOTE(text) #text
#define NAME(level) QUOTE(level)

const Loops TABLE(LEVEL) = {
    .name = NAME(LEVEL),
    .values_per_word = VALUES_PER_WORD,
    .probe_range = PROBE_RANGE,
    .pack = pack,
    .multiply = multiply,
    .screen = screen,
    .rescale = rescale,
    .spread_out = spread_out,
    .quantise = quantise,
    .clip = clip,
    .cut_off = cut_off,
    .squared_norm = squared_norm,
    .distance = distance,
    .center = center,
    .sum_columns = sum_columns,
    .peak = peak,
    .pack_floats = pack_floats,
    .multiply_floats = multiply_floats,
    .multiply_vector = multiply_vector,
    .multiply_strip = multiply_strip,
    .bisect = bisect,
    .twisted_vectors = twisted_vectors,
    .apply_kernel = apply_kernel,
    .step_and_pick_rising = step_and_pick_rising,
    .pick_falling = pick_falling,
    .vote = vote,
    .add_rough_rbf = add_rough_rbf,
    .filter_rows = filter_rows,
    .transpose = transpose,
    .power = power,
    .squash = squash,
    .local_patterns = local_patterns,
    .magnitudes = magnitudes,
    .gradient_votes = gradient_votes,
    .sample_points = sample_points,
};
