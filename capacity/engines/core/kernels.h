/* Compiles the header named by LOOPS once for each instruction set.
 *
 * Such a header defines a few operations for each set, and writes its loops in them.
 * EACH_KERNEL(name) then lists one loop's versions, in the order of _kernels.pxd. */
#include <stdint.h>
#include <string.h>

#define UNROLL _Pragma("GCC unroll 16")
#define UNROLL4 _Pragma("GCC unroll 4")

#define VECTOR_BYTES 16
#define NAME(name) name##_portable
#define TARGET
#include "one_kernel.h"

#ifdef __x86_64__
#include <immintrin.h>

#define VECTOR_BYTES 32
#define NAME(name) name##_avx2
#define TARGET __attribute__((target("avx2,bmi2,popcnt")))
#include "one_kernel.h"

#define VECTOR_BYTES 64
#define NAME(name) name##_avx512
#define TARGET __attribute__((target("avx512bw,avx512dq,avx512vnni,avx512vpopcntdq,bmi2,popcnt")))
#include "one_kernel.h"

#define EACH_KERNEL(name) {name##_portable, name##_avx2, name##_avx512}
#else
#define EACH_KERNEL(name) {name##_portable}
#endif
