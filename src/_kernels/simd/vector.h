/* Vector helpers that are the same at every level, and plain forms of those a level leaves out. */
#include "level.h"

#define LOAD(Vector, source) \
    __extension__({ Vector loaded; memcpy(&loaded, source, sizeof loaded); loaded; })
#define STORE(target, vector) \
    do { __typeof__(vector) stored = (vector); memcpy(target, &stored, sizeof stored); } while (0)

INLINE Doubles splat(double value) { return value - (Doubles){0}; }
INLINE Floats splat_float(float value) { return value - (Floats){0}; }
INLINE Doubles magnitude(Doubles values) { return (Doubles)((Longs)values & INT64_MAX); }

INLINE Doubles choose(Longs mask, Doubles yes, Doubles no) {
    return (Doubles)((mask & (Longs)yes) | (~mask & (Longs)no));
}

/* Adding this to a double rounds it to a whole number, which then sits in the low bits. */
static const double ROUNDER = 0x1.8p52;

/* Adds halves together, so the order of the sum does not depend on the vector width. */
INLINE double sum_lanes(Doubles values) {
    UNROLL for (int half = DOUBLE_LANES / 2; half; half /= 2)
        UNROLL for (int lane = 0; lane < half; lane++) values[lane] += values[lane + half];
    return values[0];
}

INLINE double element(const void *source, ElementType type, ptrdiff_t index) {
    return type == UINT8     ? ((const uint8_t *)source)[index]
           : type == FLOAT32 ? ((const float *)source)[index]
                             : ((const double *)source)[index];
}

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
