/* Vector helpers that are the same at every level, and plain forms of those a level leaves out. */
#include "level.h"

#define LOAD(Vector, source) \
    __extension__({ Vector loaded; memcpy(&loaded, source, sizeof loaded); loaded; })
#define STORE(target, vector) \
    do { __typeof__(vector) stored = (vector); memcpy(target, &stored, sizeof stored); } while (0)

#ifdef __clang__
#define SHUFFLE __builtin_shufflevector
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (__typeof__(a)){__VA_ARGS__})
#endif

INLINE Doubles splat(double value) { return value - (Doubles){0}; }
INLINE Floats splat_float(float value) { return value - (Floats){0}; }
INLINE Doubles magnitude(Doubles values) { return (Doubles)((Longs)values & INT64_MAX); }

INLINE Doubles choose(Longs mask, Doubles yes, Doubles no) {
    return (Doubles)((mask & (Longs)yes) | (~mask & (Longs)no));
}

INLINE Longs lane_numbers(void) {
    static const int64_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return LOAD(Longs, numbers);
}

/* Adding this to a double rounds it to a whole number, which then sits in the low bits. */
static const double ROUNDER = 0x1.8p52;

/* Adds halves together, so the order of the sum does not depend on the vector width. */
INLINE double sum_lanes(Doubles values) {
    typedef double Pair __attribute__((vector_size(16)));
    Pair pairs[DOUBLE_LANES / 2];
    memcpy(pairs, &values, sizeof values);
    UNROLL for (int half = DOUBLE_LANES / 4; half; half /= 2)
        UNROLL for (int pair = 0; pair < half; pair++) pairs[pair] += pairs[pair + half];
    return pairs[0][0] + pairs[0][1];
}

INLINE double element(const void *source, ElementType type, ptrdiff_t index) {
    return type == UINT8     ? ((const uint8_t *)source)[index]
           : type == FLOAT32 ? ((const float *)source)[index]
                             : ((const double *)source)[index];
}

/* Four rows of four 32-bit words. The strides are in bytes. */
INLINE void transpose_words(const void *source, ptrdiff_t stride, void *out, ptrdiff_t out_stride) {
    typedef int32_t Four __attribute__((vector_size(16)));
    const char *from = source;
    char *to = out;
    Four a = LOAD(Four, from), b = LOAD(Four, from + stride);
    Four c = LOAD(Four, from + 2 * stride), d = LOAD(Four, from + 3 * stride);
    Four ab_low = SHUFFLE(a, b, 0, 4, 1, 5), ab_high = SHUFFLE(a, b, 2, 6, 3, 7);
    Four cd_low = SHUFFLE(c, d, 0, 4, 1, 5), cd_high = SHUFFLE(c, d, 2, 6, 3, 7);
    STORE(to, SHUFFLE(ab_low, cd_low, 0, 1, 4, 5));
    STORE(to + out_stride, SHUFFLE(ab_low, cd_low, 2, 3, 6, 7));
    STORE(to + 2 * out_stride, SHUFFLE(ab_high, cd_high, 0, 1, 4, 5));
    STORE(to + 3 * out_stride, SHUFFLE(ab_high, cd_high, 2, 3, 6, 7));
}

INLINE void transpose_doubles(const void *source, ptrdiff_t stride, void *out,
                              ptrdiff_t out_stride) {
    typedef int64_t Two __attribute__((vector_size(16)));
    Two a = LOAD(Two, source), b = LOAD(Two, (const char *)source + stride);
    STORE(out, SHUFFLE(a, b, 0, 2));
    STORE((char *)out + out_stride, SHUFFLE(a, b, 1, 3));
}

#ifndef load_part
/* The first `bytes` of a vector, which may be none or more than all of it. */
INLINE Ints load_part(const void *source, ptrdiff_t bytes) {
    if (bytes >= VECTOR_BYTES) return LOAD(Ints, source);
    Ints words = {0};
    if (bytes > 0) memcpy(&words, source, bytes);
    return words;
}

INLINE void store_part(void *target, Ints words, ptrdiff_t bytes) {
    if (bytes >= VECTOR_BYTES) STORE(target, words);
    else if (bytes > 0) memcpy(target, &words, bytes);
}
#endif

#ifndef max_doubles
INLINE Doubles max_doubles(Doubles a, Doubles b) { return choose((Longs)(a > b), a, b); }
#endif

#ifndef max_lane
INLINE double max_lane(Doubles values) {
    double largest = values[0];
    UNROLL for (int lane = 1; lane < DOUBLE_LANES; lane++)
        largest = values[lane] > largest ? values[lane] : largest;
    return largest;
}
#endif

#ifndef widen_floats
INLINE Doubles widen_floats(const float *source) { return (Doubles){source[0], source[1]}; }
#endif

#ifndef lanes_not_above
INLINE unsigned lanes_not_above(Floats a, Floats b) {
    Ints bits = ~(a > b) & (Ints){1, 2, 4, 8};
    return bits[0] | bits[1] | bits[2] | bits[3];
}
#endif

INLINE Floats magnitude_floats(Floats values) { return (Floats)((Ints)values & INT32_MAX); }

INLINE Doubles widened(Floats values, int half) {
    return (Doubles)widen_floats((const float *)&values + half * DOUBLE_LANES);
}

INLINE float sum_float_lanes(Floats values) {
    return sum_lanes(widened(values, 0) + widened(values, 1));
}
