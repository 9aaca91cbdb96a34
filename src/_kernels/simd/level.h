/* All that differs between instruction sets. The loops are written once over these few operations
 * and the vector extensions of GCC and Clang.
 *
 *   dot(sum, u, s)         adds to each lane the products of its unsigned and signed values
 *   dot_probe(sum, u, s)   the same on four bytes, with u at most 2 * PROBE_RANGE + 1
 *   UNSIGNED_OFFSET        both dots take this much off each u; the tile adds it back
 *   TILE_ROWS, TILE_GROUPS the register tile
 */
#include <math.h>
#include <string.h>

#include "loops.h"

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

#if defined(LEVEL_avx512vnni)
#define VECTOR_BYTES 64
#elif defined(LEVEL_avx2) || defined(LEVEL_avxvnni)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

enum { FLOAT_LANES = VECTOR_BYTES / 4, DOUBLE_LANES = VECTOR_BYTES / 8 };
typedef int8_t Bytes __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t Shorts __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t Ints __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t Longs __attribute__((vector_size(VECTOR_BYTES)));
typedef float Floats __attribute__((vector_size(VECTOR_BYTES)));
typedef double Doubles __attribute__((vector_size(VECTOR_BYTES)));

#if defined(LEVEL_avx512vnni)
#include <immintrin.h>
enum { VALUES_PER_WORD = 4, PROBE_RANGE = 127, UNSIGNED_OFFSET = 0 };
enum { TILE_ROWS = 8, TILE_GROUPS = 3 };
#define dot(sum, u, s) (Ints) _mm512_dpbusd_epi32((__m512i)(sum), (__m512i)(u), (__m512i)(s))
#define dot_probe dot
#define min_bytes(a, b) (Ints) _mm512_min_epi8((__m512i)(a), (__m512i)(b))
#define fma_floats _mm512_fmadd_ps
#define fma_doubles _mm512_fmadd_pd
#define max_doubles _mm512_max_pd
#define part_mask(bytes) (__mmask16)((bytes) >= 64 ? 0xFFFF : (1u << (bytes) / 4) - 1)
#define load_part(source, bytes) (Ints) _mm512_maskz_loadu_epi32(part_mask(bytes), source)
#define store_part(target, words, bytes) \
    _mm512_mask_storeu_epi32(target, part_mask(bytes), (__m512i)(words))
#define max_lane _mm512_reduce_max_pd
#define widen_floats(source) _mm512_cvtps_pd(_mm256_loadu_ps(source))
#define lanes_not_above(a, b) _mm512_cmp_ps_mask(a, b, _CMP_NGT_UQ)

#elif defined(LEVEL_avx2) || defined(LEVEL_avxvnni)
#include <immintrin.h>
#if defined(LEVEL_avxvnni)
enum { VALUES_PER_WORD = 4, PROBE_RANGE = 127, UNSIGNED_OFFSET = 0 };
enum { TILE_ROWS = 6, TILE_GROUPS = 1 };
#define dot(sum, u, s) (Ints) _mm256_dpbusd_avx_epi32((__m256i)(sum), (__m256i)(u), (__m256i)(s))
#define dot_probe dot
#else
/* vpmaddubsw saturates on full-range bytes, so pixels go as shorts and probes keep 7 bits. */
enum { VALUES_PER_WORD = 2, PROBE_RANGE = 63, UNSIGNED_OFFSET = 0 };
enum { TILE_ROWS = 4, TILE_GROUPS = 1 };
#define dot(sum, u, s) ((sum) + (Ints)_mm256_madd_epi16((__m256i)(u), (__m256i)(s)))
#define dot_probe(sum, u, s) \
    dot(sum, _mm256_set1_epi16(1), _mm256_maddubs_epi16((__m256i)(u), (__m256i)(s)))
#endif
#define min_bytes(a, b) (Ints) _mm256_min_epi8((__m256i)(a), (__m256i)(b))
#define fma_floats _mm256_fmadd_ps
#define fma_doubles _mm256_fmadd_pd
#define max_doubles _mm256_max_pd
#define widen_floats(source) _mm256_cvtps_pd(_mm_loadu_ps(source))
#define lanes_not_above(a, b) _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_NGT_UQ))

#elif defined(LEVEL_neondot)
#include <arm_neon.h>
/* sdot is signed times signed. */
enum { VALUES_PER_WORD = 4, PROBE_RANGE = 127, UNSIGNED_OFFSET = 128 };
enum { TILE_ROWS = 5, TILE_GROUPS = 1 };
#define dot(sum, u, s) \
    (Ints) vdotq_s32((int32x4_t)(sum), (int8x16_t)((Bytes)(u) ^ INT8_MIN), (int8x16_t)(s))
#define dot_probe dot
#define min_bytes(a, b) (Ints) vminq_s8((int8x16_t)(a), (int8x16_t)(b))
#define fma_floats(a, b, c) (Floats) vfmaq_f32((float32x4_t)(c), (float32x4_t)(a), (float32x4_t)(b))
#define fma_doubles(a, b, c) \
    (Doubles) vfmaq_f64((float64x2_t)(c), (float64x2_t)(a), (float64x2_t)(b))

#else
enum { VALUES_PER_WORD = 0, PROBE_RANGE = 63, UNSIGNED_OFFSET = 0 };
enum { TILE_ROWS = 2, TILE_GROUPS = 1 };
INLINE Ints dot_probe(Ints sum, Ints u, Ints s) {
    typedef uint16_t UnsignedShorts __attribute__((vector_size(VECTOR_BYTES)));
    typedef uint32_t UnsignedInts __attribute__((vector_size(VECTOR_BYTES)));
    Shorts even = ((Shorts)u & 0xFF) * ((Shorts)((UnsignedShorts)s << 8) >> 8);
    Ints pairs = (Ints)(even + ((Shorts)u >> 8) * ((Shorts)s >> 8));
    return sum + (pairs >> 16) + ((Ints)((UnsignedInts)pairs << 16) >> 16);
}
#define dot dot_probe
INLINE Ints min_bytes(Ints a, Ints b) {
    Ints smaller = (Ints)((Bytes)a < (Bytes)b);
    return (a & smaller) | (b & ~smaller);
}
#define fma_floats(a, b, c) ((a) * (b) + (c))
#define fma_doubles fma_floats
#endif
