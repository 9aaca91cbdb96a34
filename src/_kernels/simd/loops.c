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

enum { THIN_ROWS = VECTOR_BYTES == 64 ? 8 : 4, THIN_DEPTH = 16 };

#define Real float
#define Reals Floats
#define fma_reals fma_floats
#define NAMED(name) name##_floats
#include "thin.h"

#define Real double
#define Reals Doubles
#define fma_reals fma_doubles
#define NAMED(name) name##_doubles
#include "thin.h"

static void thin_product(ElementType type, const void *left, ptrdiff_t row_stride,
                         ptrdiff_t depth_stride, ptrdiff_t rows, ptrdiff_t depth, const void *right,
                         ptrdiff_t width, void *out) {
    if (type == FLOAT32)
        thin_product_floats(left, row_stride, depth_stride, rows, depth, right, width, out);
    else thin_product_doubles(left, row_stride, depth_stride, rows, depth, right, width, out);
}

#define PASTE(a, b) a##b
#define TABLE(level) PASTE(loops_, level)
#define QUOTE(text) #text
#define NAME(level) QUOTE(level)

const Loops TABLE(LEVEL) = {
    .name = NAME(LEVEL),
    .vector_bytes = VECTOR_BYTES,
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
    .thin_product = thin_product,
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
};
