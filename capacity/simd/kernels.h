/* The innermost loops of both engines, compiled once for each instruction set.
 *
 * sieve.h and expand.h each define a few operations for each instruction set, and write one loop
 * in them. All arithmetic is on integers, so every kernel computes the same values. */
#pragma once
#include <stdint.h>
#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "layout.h"

typedef struct {
    const char *name;
    int lanes;
    void (*fill_table)(Table *, const int64_t *, int);
    void (*sieve)(const Table *, int32_t, Block *);
    void (*expand)(const Relaxation *, Level *, Level *);
} Kernel;

#define UNROLL _Pragma("GCC unroll 16")
#define UNROLL4 _Pragma("GCC unroll 4")
#define LOOPS(isa, lanes) {#isa, lanes, fill_table_##isa, sieve_##isa, expand_##isa}

#define VECTOR_BYTES 16
#define NAME(name) name##_portable
#define TARGET
#include "loops.h"

#ifdef __x86_64__
#define VECTOR_BYTES 32
#define NAME(name) name##_avx2
#define TARGET __attribute__((target("avx2,bmi2,popcnt")))
#include "loops.h"

#define VECTOR_BYTES 64
#define NAME(name) name##_avx512
#define TARGET __attribute__((target("avx512bw,avx512dq,avx512vnni,avx512vpopcntdq,bmi2,popcnt")))
#include "loops.h"

static const Kernel KERNELS[] = {LOOPS(portable, 4), LOOPS(avx2, 8), LOOPS(avx512, 16)};

/* The builtin also checks that the operating system saves the wide registers. */
#define HAS __builtin_cpu_supports
static inline int kernel_runs_here(int kernel) {
    int avx2 = HAS("avx2") && HAS("bmi2") && HAS("popcnt");
    int avx512 = HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vnni") && HAS("avx512vpopcntdq");
    return kernel <= (avx2 ? 1 + avx512 : 0);
}
#else
static const Kernel KERNELS[] = {LOOPS(portable, 4)};
static inline int kernel_runs_here(int kernel) { return kernel == 0; }
#endif

enum { KERNEL_COUNT = sizeof KERNELS / sizeof *KERNELS };
