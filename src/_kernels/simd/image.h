/* Per-pixel float32 loops. Sizes and strides are multiples of PLANE_PADDING. */

INLINE void filter_span(int vectors, const float *weights, ptrdiff_t taps, const float *source,
                        ptrdiff_t stride, float *out) {
    Floats sums[4] = {0};
    for (ptrdiff_t tap = 0; tap < taps; tap++, source += stride)
        UNROLL for (int v = 0; v < vectors; v++)
            sums[v] = fma_floats(splat_float(weights[tap]), LOAD(Floats, source + v * FLOAT_LANES),
                                 sums[v]);
    UNROLL for (int v = 0; v < vectors; v++) STORE(out + v * FLOAT_LANES, sums[v]);
}

static void filter_rows(const Band *band, const float *source, ptrdiff_t stride, float *out) {
    for (ptrdiff_t row = 0; row < band->rows; row++, out += stride) {
        const float *weights = band->weights + row * band->taps;
        const float *first = source + band->starts[row] * stride;
        for (ptrdiff_t at = 0; at < stride; at += 4 * FLOAT_LANES) {
            switch ((stride - at) / FLOAT_LANES) {
            case 1: filter_span(1, weights, band->taps, first + at, stride, out + at); break;
            case 2: filter_span(2, weights, band->taps, first + at, stride, out + at); break;
            case 3: filter_span(3, weights, band->taps, first + at, stride, out + at); break;
            default: filter_span(4, weights, band->taps, first + at, stride, out + at);
            }
        }
    }
}

INLINE Floats choose_floats(Ints mask, Floats yes, Floats no) {
    return (Floats)((mask & (Ints)yes) | (~mask & (Ints)no));
}

INLINE Floats series_floats(Floats x, const float *coefficients, int count) {
    Floats sum = splat_float(coefficients[0]);
    UNROLL for (int i = 1; i < count; i++) sum = fma_floats(sum, x, splat_float(coefficients[i]));
    return sum;
}

/* For x = 2^n m with m near 1, n ln 2 + 2 atanh((m - 1) / (m + 1)). */
INLINE Floats log_floats(Floats x) {
    static const float series[] = {2.f / 9, 2.f / 7, 2.f / 5, 2.f / 3, 2.f};
    Ints n = ((Ints)x - 0x3F3504F3) >> 23;
    Floats m = (Floats)((Ints)x - n * (1 << 23)), ratio = (m - 1) / (m + 1);
    return fma_floats(__builtin_convertvector(n, Floats), splat_float(0.69314718f),
                      ratio * series_floats(ratio * ratio, series, 5));
}

/* For |x| <= 80. */
INLINE Floats exp_moderate(Floats x) {
    static const float series[] = {1.f / 720, 1.f / 120, 1.f / 24, 1.f / 6, 1.f / 2, 1.f, 1.f};
    Floats shifted = fma_floats(x, splat_float(1.44269504f), splat_float(0x1.8p23f));
    Floats rest = fma_floats(shifted - 0x1.8p23f, splat_float(-0.69314718f), x);
    return series_floats(rest, series, 7) * (Floats)((((Ints)shifted + 127) & 0xFF) << 23);
}

INLINE Floats exp_floats(Floats x) {
    return exp_moderate(
        choose_floats(x < -80, splat_float(-80), choose_floats(x > 80, splat_float(80), x)));
}

static void power(const float *source, ptrdiff_t size, float exponent, float *out) {
    for (ptrdiff_t i = 0; i < size; i += FLOAT_LANES) {
        Floats x = magnitude_floats(LOAD(Floats, source + i));
        STORE(out + i, choose_floats(x > 0, exp_floats(exponent * log_floats(x)), splat_float(0)));
    }
}

static void squash(float *values, ptrdiff_t size, float gain, float limit) {
    for (ptrdiff_t i = 0; i < size; i += FLOAT_LANES) {
        Floats growth = exp_floats(2 * gain / limit * LOAD(Floats, values + i));
        STORE(values + i, limit * ((growth - 1) / (growth + 1)));
    }
}

static void local_patterns(const float *centres, const ptrdiff_t offsets[8], ptrdiff_t size,
                           float tolerance, int32_t *codes) {
    for (ptrdiff_t i = 0; i < size; i += FLOAT_LANES) {
        Floats level = LOAD(Floats, centres + i) - tolerance;
        Ints code = {0};
        UNROLL for (int bit = 0; bit < 8; bit++)
            code |= (LOAD(Floats, centres + offsets[bit] + i) >= level) & (1 << bit);
        STORE(codes + i, code);
    }
}

static void magnitudes(const float *restrict parts, ptrdiff_t size, float sign, float constant_gain,
                       float *restrict out) {
    for (ptrdiff_t i = 0; i < size; i++) {
        float real = parts[i] - sign * parts[3 * size + i] - constant_gain * parts[4 * size + i];
        float imaginary = parts[2 * size + i] + sign * parts[size + i];
        out[i] = sqrtf(real * real + imaginary * imaginary);
    }
}

static void gradient_votes(const float *restrict pixels, ptrdiff_t stride, ptrdiff_t size,
                           const float *units, ptrdiff_t directions, float *restrict out) {
    for (ptrdiff_t at = 0; at < size; at += FLOAT_LANES, pixels += FLOAT_LANES) {
        Floats right = LOAD(Floats, pixels + 1) - LOAD(Floats, pixels - 1);
        Floats down = LOAD(Floats, pixels + stride) - LOAD(Floats, pixels - stride);
        float lengths[FLOAT_LANES];
        STORE(lengths, right * right + down * down);
        for (int lane = 0; lane < FLOAT_LANES; lane++) lengths[lane] = sqrtf(lengths[lane]);
        Floats level = -units[2] * LOAD(Floats, lengths);
        for (ptrdiff_t d = 0; d < directions; d++) {
            Floats vote = fma_floats(right, splat_float(units[2 * d]),
                                     fma_floats(down, splat_float(units[2 * d + 1]), level));
            STORE(out + d * size + at, (Floats)((vote > 0) & (Ints)vote));
        }
    }
}

/* Takes NaN to 0 too. */
INLINE Floats within(Floats values, float last) {
    values = (Floats)((values > 0) & (Ints)values);
    return choose_floats(values < last, values, splat_float(last));
}

/* In three passes, so that only the loads are done a pixel at a time. */
static void sample_points(const float *image, ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t stride,
                          const float frame[6], const float *across, const float *down,
                          ptrdiff_t size, float *restrict out) {
    enum { RUN = 128 };
    int32_t corners[RUN];
    float x_shares[RUN], y_shares[RUN], upper[2 * RUN], lower[2 * RUN];
    for (ptrdiff_t start = 0; start < size; start += RUN, out += RUN) {
        const int count = size - start < RUN ? size - start : RUN;
        for (int i = 0; i < count; i += FLOAT_LANES) {
            Floats u = LOAD(Floats, across + start + i), v = LOAD(Floats, down + start + i);
            /* Just short of the last pixel, so that its neighbour exists. */
            Floats x = within(frame[0] + u * frame[2] + v * frame[4], columns - 1.001f);
            Floats y = within(frame[1] + u * frame[3] + v * frame[5], rows - 1.001f);
            Ints column = __builtin_convertvector(x, Ints), row = __builtin_convertvector(y, Ints);
            STORE(corners + i, row * (int32_t)stride + column);
            STORE(x_shares + i, x - __builtin_convertvector(column, Floats));
            STORE(y_shares + i, y - __builtin_convertvector(row, Floats));
        }
        for (int i = 0; i < count; i++) {
            memcpy(upper + 2 * i, image + corners[i], 8);
            memcpy(lower + 2 * i, image + corners[i] + stride, 8);
        }
        for (int i = 0; i < count; i++) {
            float above = upper[2 * i] + x_shares[i] * (upper[2 * i + 1] - upper[2 * i]);
            float below = lower[2 * i] + x_shares[i] * (lower[2 * i + 1] - lower[2 * i]);
            out[i] = above + y_shares[i] * (below - above);
        }
    }
}

static void transpose(const float *source, ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t stride,
                      float *out, ptrdiff_t out_stride) {
    const ptrdiff_t whole_rows = rows / 4 * 4;
    for (ptrdiff_t row = 0; row < whole_rows; row += 4)
        for (ptrdiff_t column = 0; column < columns; column += 4)
            transpose_words(source + row * stride + column, 4 * stride,
                            out + column * out_stride + row, 4 * out_stride);
    for (ptrdiff_t row = whole_rows; row < rows; row++)
        for (ptrdiff_t column = 0; column < columns; column++)
            out[column * out_stride + row] = source[row * stride + column];
}
