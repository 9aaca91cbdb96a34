/* Checks every level of the vector loops against plain references, with no Python, so that it can
 * run under an emulator. Prints a digest of the exact distances for each level that passes. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "loops.h"

#define CHECK(condition) \
    if (!(condition)) printf("%s: line %d fails\n", loops->name, __LINE__), exit(1)
#define EACH(index, count) for (int index = 0; index < (count); index++)

enum { ROWS = 37, DEPTH = 203, GROUPS = 3, LANES = GROUPS * GROUP_LANES, SIZE = 48 };
enum { GROUP_STRIDE = DEPTH * STEP_BYTES };

static uint32_t state;
static uint8_t random_byte(void) { return (state = state * 1664525 + 1013904223) >> 24; }
static double random_real(void) { return random_byte() / 85.1 - 1.5; }

static void check_multiply(const Loops *loops) {
    static uint8_t pixels[ROWS][DEPTH], columns[DEPTH][ROWS], words[GROUPS * GROUP_STRIDE];
    static int8_t signed_words[GROUPS * GROUP_STRIDE];
    EACH(i, ROWS) EACH(k, DEPTH) pixels[i][k] = columns[k][i] = i < 2 ? 255 * i : random_byte();
    EACH(transposed, 2) for (int rows = 1; rows <= ROWS; rows += 4) {
        int32_t sums[ROWS][LANES] = {{0}};
        loops->pack(transposed ? *columns : *pixels, transposed ? 1 : DEPTH, transposed ? ROWS : 1,
                    ROWS, DEPTH, words, signed_words, GROUP_STRIDE);
        loops->multiply(&(Left){words, rows, GROUP_STRIDE, 4, STEP_BYTES},
                        &(Right){signed_words, GROUPS, GROUP_STRIDE, STEP_BYTES},
                        (DEPTH - 1) / loops->values_per_word + 1, *sums, LANES);
        EACH(i, rows) EACH(j, ROWS) {
            EACH(k, DEPTH) sums[i][j] -= pixels[i][k] * (pixels[j][k] - 128);
            CHECK(sums[i][j] == 0);
        }
    }
}

static void check_screen(const Loops *loops, int manhattan) {
    static struct { int8_t words[SIZE / 4][GROUP_LANES][4]; TemplateTerms terms; } groups[GROUPS];
    int8_t templates[LANES][SIZE], probes[ROWS][SIZE];
    uint8_t stored[ROWS][SIZE];
    ProbeTerms terms[ROWS];
    uint8_t weights[SIZE];
    float values[SIZE];
    EACH(k, SIZE) weights[k] = k ? random_byte() / 2 : 127;
    EACH(j, LANES) {
        Quantised q;
        EACH(k, SIZE) values[k] = random_real();
        loops->quantise(values, SIZE, 127, templates[j], &q);
        EACH(k, SIZE) {
            CHECK(fabs(values[k] - q.step * templates[j][k]) <= q.step * 0.5001);
            groups[j / 16].words[k / 4][j % 16][k % 4] = templates[j][k];
        }
        TemplateTerms *own = &groups[j / 16].terms;
        own->code_sum[j % 16] = manhattan ? 0 : q.sum;
        own->step[j % 16] = 1, own->slack[j % 16] = 2, own->floor[j % 16] = j;
    }
    EACH(i, ROWS) {
        terms[i] = (ProbeTerms){0.5f, 3, manhattan ? 100000 : 0};
        EACH(k, SIZE) {
            probes[i][k] = random_byte() % (2 * loops->probe_range + 1) - loops->probe_range;
            stored[i][k] = probes[i][k] + (manhattan ? 0 : loops->probe_range + 1);
        }
    }
    static Hit hits[ROWS * LANES];
    const Right right = {(int8_t *)groups, GROUPS, sizeof *groups, STEP_BYTES};
    ptrdiff_t count = loops->screen(&(Left){*stored, ROWS, 16 * SIZE, SIZE, 4}, terms, &right,
                                    SIZE / 4, manhattan ? weights : NULL, hits);
    ptrdiff_t matched = 0;
    EACH(i, ROWS) EACH(j, LANES) {
        int bound = j - 12, listed = 0;
        EACH(k, SIZE) bound -= manhattan ? weights[k] * fmin(probes[i][k], templates[j][k])
                                         : probes[i][k] * templates[j][k];
        EACH(h, count) listed += hits[h].probe == i && hits[h].lane == j && hits[h].bound == bound;
        CHECK(listed == (bound <= terms[i].room));
        matched += listed;
    }
    CHECK(matched == count && count > 0);
}

static void check_codes(const Loops *loops) {
    enum { LENGTH = 99, PADDED = 112 };
    float values[PADDED + 16] = {0}, turned[PADDED + 16], weights[PADDED];
    int8_t codes[PADDED];
    double norm = 0, excess = 0;
    EACH(k, LENGTH) values[k] = fabs(100 * random_real()), norm += values[k] * values[k];
    loops->spread_out(values, LENGTH, turned);
    CHECK(fabs(loops->squared_norm(turned, FLOAT32, PADDED) / norm - 1) < 1e-6);
    EACH(k, PADDED) weights[k] = k, excess += k * fmax(values[k] - 127, 0);
    CHECK(fabs(loops->clip(values, weights, PADDED, codes).excess / excess - 1) < 1e-6);
    EACH(k, PADDED) CHECK(codes[k] == rint(fmin(values[k], 127)));
    EACH(wanted, LENGTH) {
        int below = 0, within = 0;
        float limit = loops->cut_off(values, LENGTH, wanted + 1);
        EACH(k, LENGTH) below += values[k] < limit, within += values[k] <= limit;
        CHECK(within > wanted && below <= wanted + 1 + (wanted + 1) / 8);
    }
}

static void check_floats(const Loops *loops) {
    double left[ROWS][SIZE], right[SIZE][16], out[ROWS][16] = {{0}}, norms[SIZE], values[SIZE];
    float pixels[SIZE], results[SIZE];
    EACH(k, SIZE) {
        EACH(i, ROWS) left[i][k] = random_real();
        EACH(j, 16) right[k][j] = random_real();
        norms[k] = 4, pixels[k] = results[k] = 9 * random_real();
    }
    static char packed[2][SIZE * STEP_BYTES];
    loops->pack_floats(FLOAT64, *right, 1, 16, 13, SIZE, *packed, sizeof *packed);
    loops->multiply_floats(FLOAT64,
                           &(Left){(uint8_t *)left, ROWS, 0, sizeof *left, 8},
                           &(Right){(int8_t *)packed, 2, sizeof *packed, STEP_BYTES}, SIZE,
                           &(Target){*out, 16, 13, 2, 0});
    EACH(i, ROWS) EACH(j, 16) {
        EACH(k, SIZE) out[i][j] -= j < 13 ? 2 * left[i][k] * right[k][j] : 0;
        CHECK(fabs(out[i][j]) < 1e-12);
    }
    for (KernelType type = POLY; type <= SIGMOID; type++) {
        memcpy(values, left, sizeof values);
        loops->apply_kernel(&(KernelFunction){type, 0.7, 0.1, 3}, values, SIZE - 1, 1, norms);
        EACH(k, SIZE - 1) {
            double x = left[0][k], base = 0.7 * x + 0.1;
            double exact = type == RBF ? exp(-0.7 * (5 - 2 * x))
                           : type == POLY ? pow(base, 3) : tanh(base);
            CHECK(fabs(values[k] - exact) < 1e-14);
        }
    }
    loops->squash(results, SIZE, 2, 10);
    EACH(k, SIZE) CHECK(fabs(results[k] - 10 * tanh(pixels[k] / 5)) < 1e-5);
    loops->power(pixels, SIZE, 0.2f, results);
    EACH(k, SIZE) CHECK(fabs(results[k] - pow(fabs(pixels[k]), 0.2)) < 1e-5);
}

static void check_selection(const Loops *loops) {
    double weight[SIZE] = {0}, gradient[SIZE], low[SIZE], high[SIZE], ones[SIZE], zeros[SIZE] = {0};
    int rising = 0, falling = 1;
    EACH(k, SIZE) {
        gradient[k] = random_real(), high[k] = k % 2 == 0, low[k] = high[k] - 1, ones[k] = 1;
        if (k % 2 == 0 && gradient[k] >= gradient[rising]) rising = k;
        if (k % 2 == 1 && gradient[k] <= gradient[falling]) falling = k;
    }
    double lowest;
    Dual dual = {weight, gradient, low, high, ones, SIZE};
    CHECK(loops->step_and_pick_rising(&dual, zeros, zeros, 0) == rising);
    CHECK(loops->pick_falling(&dual, rising, zeros, 1e-12, &lowest) == falling);
    CHECK(lowest == gradient[falling]);
}

static uint64_t distance_digest(const Loops *loops) {
    double probe[DEPTH];
    float row[DEPTH];
    uint64_t digest = 0, bits;
    state = 1;
    EACH(k, DEPTH) probe[k] = fabs(random_real()), row[k] = fabs(random_real());
    for (Metric metric = EUCLIDEAN; metric <= CHI2; metric++) EACH(size, DEPTH) {
        double distance = loops->distance(metric, probe, row, FLOAT32, size + 1);
        memcpy(&bits, &distance, sizeof bits);
        digest = digest * 1099511628211 ^ bits;
    }
    return digest;
}

int main(void) {
    const Loops *levels[MAX_LEVELS];
    int supported[MAX_LEVELS], count = list_levels(levels, supported);
    EACH(index, count) if (supported[index]) {
        const Loops *loops = levels[index];
        if (loops->values_per_word) check_multiply(loops);
        EACH(manhattan, 2) check_screen(loops, manhattan);
        check_codes(loops);
        check_floats(loops);
        check_selection(loops);
        printf("%s %016llx\n", loops->name, (unsigned long long)distance_digest(loops));
    }
}
