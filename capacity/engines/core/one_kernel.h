/* One kernel. kernels.h sets VECTOR_BYTES, NAME and TARGET before each inclusion. */
#define INLINE static inline __attribute__((always_inline)) TARGET
#define Longs NAME(Longs)
#define Ints NAME(Ints)
#define Lanes NAME(Lanes)
#define Shorts NAME(Shorts)
typedef uint64_t Longs __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef int32_t Ints __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef uint32_t Lanes __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef int16_t Shorts __attribute__((vector_size(VECTOR_BYTES), may_alias));

#include LOOPS

#undef VECTOR_BYTES
#undef NAME
#undef TARGET
