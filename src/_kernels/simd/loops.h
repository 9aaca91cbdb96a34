/* The innermost vector loops that BLAS lacks: one table of them for each instruction set.
 *
 * Integer operands are packed in groups. A group holds 16 lanes (rows of the source), one 32-bit
 * word a lane for each step along the depth: [step][lane][values of the word].
 */
#ifndef FACECORE_LOOPS_H
#define FACECORE_LOOPS_H

#include <stddef.h>
#include <stdint.h>

enum { GROUP_LANES = 16, STEP_BYTES = 64, FETCHED_STEPS = 32, PLANE_PADDING = 16 };
enum { EIGEN_PADDING = 8, BISECTION_BATCH = 24, SMO_PADDING = 8, SMO_MAX_SIZE = 1 << 16 };

#ifdef _WIN32 /* whose headers come in with Python's, and have a type of this name */
#define UINT8 FACECORE_UINT8
#endif
typedef enum { UINT8, FLOAT32, FLOAT64 } ElementType;
typedef enum { EUCLIDEAN, COSINE, MANHATTAN, CHI2 } Metric;
typedef enum { LINEAR, POLY, RBF, SIGMOID } KernelType;

/* The unsigned side of an integer product, packed or plain. Row r has the word of step s at
 * words + (r / 16) * group_stride + (r % 16) * lane_stride + s * step_stride. */
typedef struct {
    const uint8_t *words;
    ptrdiff_t rows, group_stride, lane_stride, step_stride;
} Left;

/* The signed side. Only floats may have a step_stride other than STEP_BYTES. */
typedef struct {
    const int8_t *words;
    ptrdiff_t groups, group_stride, step_stride;
} Right;

/* values = alpha * product, plus the old values if `keep`. The stride counts elements. */
typedef struct {
    void *values;
    ptrdiff_t stride, columns;
    double alpha;
    int keep;
} Target;

/* A lower bound on the distance of probe p from template t, given their integer score s, is
 *     p.floor + t.floor - 2 * (p.step * t.step * (s - offset * t.code_sum) + p.slack * t.slack),
 * where `offset` is what was added to the probe's codes to make them unsigned.
 * A template group stores its terms after its last step. A probe's `room` is the largest distance
 * still of interest, less its floor. neighbors/int8_bounds.pyx derives the bound. */
typedef struct {
    int32_t code_sum[GROUP_LANES];
    float step[GROUP_LANES], slack[GROUP_LANES], floor[GROUP_LANES];
} TemplateTerms;
typedef struct { float step, slack, room; } ProbeTerms;
typedef struct { int32_t probe, lane; float bound; } Hit;

typedef struct { float step, squared_norm, squared_error, sum; } Quantised;
/* Weighted sums of the codes, of what rounding changed, and of what clipping took off. */
typedef struct { float sum, error, excess; } Clipped;
typedef struct { KernelType type; double gamma, coef0; int degree; } KernelFunction;

/* The dual problem of one class pair, as svm/smo.pyx states it; `diagonal` is the kernel matrix's.
 * Arrays are padded to SMO_PADDING with low = high = 0. */
typedef struct {
    double *weight, *gradient, *low, *high, *diagonal;
    ptrdiff_t size;
} Dual;

/* Of norm at most 1. off_diagonal[i] is left of diagonal[i], and 0 at both ends; squares[i] is its
 * square, positive between the ends. */
typedef struct {
    const double *diagonal, *off_diagonal, *squares;
    ptrdiff_t size;
} Tridiagonal;

/* A banded matrix: row r has `taps` weights, from column starts[r] on. */
typedef struct {
    const float *weights;
    const ptrdiff_t *starts;
    ptrdiff_t rows, taps;
} Band;

typedef struct {
    const char *name;
    /* Pixels in a word of `multiply`: 4 bytes, 2 shorts, or 0 where BLAS does better. */
    int values_per_word;
    /* Probe codes of `screen` lie within +-probe_range and are stored plus probe_range + 1. */
    int probe_range;

    /* Pack `lanes` x `depth` pixels, zero-padded, into `left`, and less 128 into `right` unless
     * that is NULL. One of the two source strides is 1. */
    void (*pack)(const uint8_t *source, ptrdiff_t lane_stride, ptrdiff_t depth_stride,
                 ptrdiff_t lanes, ptrdiff_t depth, uint8_t *left, int8_t *right,
                 ptrdiff_t group_stride);
    /* out[row][lane] += left . right, exactly while the depth is at most 65,536. */
    void (*multiply)(const Left *left, const Right *right, ptrdiff_t steps, int32_t *out,
                     ptrdiff_t out_stride);
    /* List the pairs whose lower bound, less the probe's floor, is not above its room. The score
     * is the dot product of the codes or, given `weights` under 128, that of those and the codes'
     * minima. */
    ptrdiff_t (*screen)(const Left *probes, const ProbeTerms *terms, const Right *templates,
                        ptrdiff_t steps, const uint8_t *weights, Hit *hits);

    /* out = (source * gain - origin) * scales, computed in float64. */
    void (*rescale)(const void *source, ElementType type, ptrdiff_t size, double gain,
                    const double *origin, const double *scales, float *out);
    /* One fixed rotation. Sixteen zeros follow `values`; `out` gets them up to a multiple of 16,
     * and has room for all. */
    void (*spread_out)(const float *values, ptrdiff_t size, float *out);
    /* codes = round(values / step), with the step that takes the largest to `range`. Here and in
     * `clip`, `size` is a multiple of 16. */
    void (*quantise)(const float *values, ptrdiff_t size, int range, int8_t *codes, Quantised *out);
    /* codes = round(values) within +-127. */
    Clipped (*clip)(const float *values, const float *weights, ptrdiff_t size, int8_t *codes);
    /* A number that at least `count` of the non-negative `values` do not exceed, and that few more
     * lie below. Overwrites 16 values past the end. */
    float (*cut_off)(float *values, ptrdiff_t size, ptrdiff_t count);

    double (*squared_norm)(const void *row, ElementType type, ptrdiff_t size);
    /* The distance in float64 (squared, for EUCLIDEAN), bit for bit the same at every level. */
    double (*distance)(Metric metric, const double *probe, const void *row, ElementType type,
                       ptrdiff_t size);

    /* out = source - mean for a block of rows, subtracted in float64. Strides count elements;
     * `mean` may be NULL. */
    void (*center)(const void *source, ElementType type, ptrdiff_t stride, ptrdiff_t rows,
                   ptrdiff_t columns, const double *mean, void *out, ElementType out_type,
                   ptrdiff_t out_stride);
    /* sums += the column sums of (source - origin), for at most 2^24 rows. */
    void (*sum_columns)(const void *source, ElementType type, ptrdiff_t stride, ptrdiff_t rows,
                        ptrdiff_t columns, const double *origin, double *sums);
    /* The largest magnitude among floats, or NaN if there is one. */
    double (*peak)(const void *source, ElementType type, ptrdiff_t size);

    /* As `pack` and `multiply`, for floats: only for products too thin for BLAS. A step of a group
     * is 16 float32 or 8 float64. */
    void (*pack_floats)(ElementType type, const void *source, ptrdiff_t lane_stride,
                        ptrdiff_t depth_stride, ptrdiff_t lanes, ptrdiff_t depth, char *out,
                        ptrdiff_t group_stride);
    void (*multiply_floats)(ElementType type, const Left *left, const Right *right, ptrdiff_t steps,
                            const Target *target);
    /* The product of plain rows with one vector, as a column of `target`. */
    void (*multiply_vector)(ElementType type, const void *values, ptrdiff_t stride, ptrdiff_t rows,
                            ptrdiff_t size, const void *vector, const Target *target);

    /* y += the part of (matrix u) that comes from the EIGEN_PADDING rows from `strip` and their
     * mirror image. Only the upper triangle is read, with whole 8 x 8 tiles on the diagonal. `size`
     * is a multiple of EIGEN_PADDING. */
    void (*multiply_strip)(const double *matrix, ptrdiff_t stride, ptrdiff_t size, ptrdiff_t strip,
                           const double *u, double *y);
    /* The eigenvalues from the `first` largest on. Any under 2^-64 come out as that. */
    void (*bisect)(const Tridiagonal *matrix, ptrdiff_t first, double values[BISECTION_BATCH]);
    /* The eigenvector of each value as a row of `out`, not normalised. `work` is aligned, and holds
     * twice as many numbers. */
    void (*twisted_vectors)(const Tridiagonal *matrix, const double values[EIGEN_PADDING],
                            double *work, double *out);

    /* Turn one sample's dot products into kernel values. The norms are squared. */
    void (*apply_kernel)(const KernelFunction *kernel, double *products, ptrdiff_t size,
                         double norm, const double *other_norms);
    /* sums += weight * the RBF kernel values, in float32. `size` is a multiple of 16. */
    void (*add_rough_rbf)(const float *products, ptrdiff_t size, float gamma, float norm,
                          const float *other_norms, float weight, float *sums);
    /* gradient -= step * (first - second); then the index of the largest gradient whose weight
     * can rise, or -1. */
    ptrdiff_t (*step_and_pick_rising)(const Dual *dual, const double *first, const double *second,
                                      double step);
    /* The partner of `rising` with the best second-order gain, or -1. A curvature that is not
     * positive counts as `flat`. `lowest` receives the smallest gradient whose weight can fall. */
    ptrdiff_t (*pick_falling)(const Dual *dual, ptrdiff_t rising, const double *row,
                              double flat, double *lowest);
    /* Tally the decisions own + other + intercept. Each tally is `size` votes, then as many
     * margins; a positive decision is for `first`. */
    void (*vote)(const double *own, const double *other, double intercept, ptrdiff_t size,
                 double *first, double *second);

    /* The image loops take sizes and strides that are multiples of PLANE_PADDING. */

    /* out = band x source. */
    void (*filter_rows)(const Band *band, const float *source, ptrdiff_t stride, float *out);
    /* May also write the rows of `out` up to the next multiple of 4. */
    void (*transpose)(const float *source, ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t stride,
                      float *out, ptrdiff_t out_stride);
    /* out = |source| ^ exponent. */
    void (*power)(const float *source, ptrdiff_t size, float exponent, float *out);
    /* values = limit * tanh(values * gain / limit). */
    void (*squash)(float *values, ptrdiff_t size, float gain, float limit);
    /* Bit b of a code says whether the pixel at offsets[b] reaches the centre less `tolerance`. */
    void (*local_patterns)(const float *centres, const ptrdiff_t offsets[8], ptrdiff_t size,
                           float tolerance, int32_t *codes);
    /* |(a + ib)(c + sign id) - constant_gain m|, from `parts` = ac, ad, bc, bd, m in turn. */
    void (*magnitudes)(const float *parts, ptrdiff_t size, float sign, float constant_gain,
                       float *out);
    /* Row d of `out` is max(0, g . units[d] - |g| units[1].x), for the central differences g at
     * `size` pixels of a row. `units` holds (x, y) pairs, evenly spaced from (1, 0). */
    void (*gradient_votes)(const float *pixels, ptrdiff_t stride, ptrdiff_t size,
                           const float *units, ptrdiff_t directions, float *out);
    /* Bilinear samples at frame[0:2] + across * frame[2:4] + down * frame[4:6], as (x, y), held
     * within the image. `size` may be any, but `across` and `down` are padded. */
    void (*sample_points)(const float *image, ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t stride,
                          const float frame[6], const float *across, const float *down,
                          ptrdiff_t size, float *out);
} Loops;

/* Lists the levels that were compiled in, slowest first, and whether this processor runs each. */
enum { MAX_LEVELS = 4 };
int list_levels(const Loops *levels[MAX_LEVELS], int supported[MAX_LEVELS]);

#endif
