/* Which levels this processor and its operating system can run. */
#include "loops.h"

#if defined(HAVE_avx2)
#include <cpuid.h>

typedef struct { unsigned eax, ebx, ecx, edx; } Registers;

static Registers cpuid(unsigned leaf, unsigned subleaf) {
    Registers r = {0, 0, 0, 0};
    __get_cpuid_count(leaf, subleaf, &r.eax, &r.ebx, &r.ecx, &r.edx);
    return r;
}

static int has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

/* A register file is usable only if the operating system saves it, which XCR0 tells. */
static int system_saves(unsigned state) {
    unsigned low, high;
    if (!has_all(cpuid(1, 0).ecx, bit_OSXSAVE)) return 0;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return has_all(low, state);
}

static int runs_avx2(void) {
    return system_saves(0x6) && has_all(cpuid(1, 0).ecx, bit_AVX | bit_FMA) &&
           has_all(cpuid(7, 0).ebx, bit_AVX2);
}
#endif

#if defined(HAVE_avxvnni)
static int runs_avxvnni(void) {
    enum { AVX_VNNI = 1 << 4 }; /* as in Intel's manual; Clang 13's cpuid.h has another bit */
    return runs_avx2() && cpuid(7, 0).eax >= 1 && has_all(cpuid(7, 1).eax, AVX_VNNI);
}
#endif

#if defined(HAVE_avx512vnni)
static int runs_avx512vnni(void) {
    return runs_avx2() && system_saves(0xE6) && has_all(cpuid(7, 0).ecx, bit_AVX512VNNI) &&
           has_all(cpuid(7, 0).ebx, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL);
}
#endif

#if defined(HAVE_neondot) && defined(__linux__)
#include <asm/hwcap.h>
#include <sys/auxv.h>
static int runs_neondot(void) { return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0; }
#elif defined(HAVE_neondot) && defined(__APPLE__)
static int runs_neondot(void) { return 1; } /* every Arm Mac has it */
#elif defined(HAVE_neondot)
static int runs_neondot(void) { return 0; }
#endif

static int runs_portable(void) { return 1; }

#define LIST(level)                        \
    do {                                   \
        extern const Loops loops_##level;  \
        levels[count] = &loops_##level;    \
        supported[count++] = runs_##level(); \
    } while (0)

int list_levels(const Loops *levels[MAX_LEVELS], int supported[MAX_LEVELS]) {
    int count = 0;
    LIST(portable);
#if defined(HAVE_avx2)
    LIST(avx2);
#endif
#if defined(HAVE_avxvnni)
    LIST(avxvnni);
#endif
#if defined(HAVE_avx512vnni)
    LIST(avx512vnni);
#endif
#if defined(HAVE_neondot)
    LIST(neondot);
#endif
    return count;
}
