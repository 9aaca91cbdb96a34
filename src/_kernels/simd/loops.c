/* Compiled once for each level, with LEVEL and LEVEL_<name> defined. */
#include "vector.h"

#include "distance.h"
#include "image.h"
#include "pack.h"
#include "rows.h"
#include "svm.h"
#include "tile.h"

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
    .quantise = quantise,
    .distance = distance,
    .center = center,
    .sum_columns = sum_columns,
    .peak = peak,
    .apply_kernel = apply_kernel,
    .step_and_pick_rising = step_and_pick_rising,
    .pick_falling = pick_falling,
    .vote = vote,
    .filter_rows = filter_rows,
    .transpose = transpose,
    .power = power,
    .squash = squash,
    .local_patterns = local_patterns,
    .magnitudes = magnitudes,
};
