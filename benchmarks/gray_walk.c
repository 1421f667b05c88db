/* The classical count: walk the cube in Gray-code order with every field in an AVX2 register. */
#include <immintrin.h>
#include <stdint.h>

enum { MOST_VECTORS = 8 };

static inline __attribute__((always_inline)) void walk(
    int N, const int vectors, const int in_order, const int32_t *columns, int64_t *tally
) {
    __m256i fields[MOST_VECTORS], steps[64][2][MOST_VECTORS];
    for (int v = 0; v < vectors; v++) {
        fields[v] = _mm256_setzero_si256();
        for (int j = 0; j < N; j++) {
            __m256i column = _mm256_loadu_si256((const __m256i *)columns + j * vectors + v);
            fields[v] = _mm256_add_epi32(fields[v], column);
            steps[j][1][v] = _mm256_add_epi32(column, column);
            steps[j][0][v] = _mm256_sub_epi32(_mm256_setzero_si256(), steps[j][1][v]);
        }
    }
    for (uint64_t k = 1;; k++) {
        uint64_t failed = 0;
        for (int v = 0; v < vectors; v++)
            failed |= (uint64_t)_mm256_movemask_ps((__m256)fields[v]) << 8 * v;
        tally[in_order ? _tzcnt_u64(failed) : __builtin_popcountll(failed)]++;
        if (k >> N) return;
        int spin = _tzcnt_u64(k);
        const __m256i *step = steps[spin][k >> (spin + 1) & 1];
        for (int v = 0; v < vectors; v++) fields[v] = _mm256_add_epi32(fields[v], step[v]);
    }
}

/* `columns` is N by 8·vectors. depths[M] counts the x that satisfy just the first M rows. */
void gray_walk(int N, int vectors, const int32_t *columns, int64_t *depths) {
    _Pragma("GCC unroll 8") for (int v = 1; v <= MOST_VECTORS; v++)
        if (v == vectors) walk(N, v, 1, columns, depths);
}

/* counts[e] counts the x that violate just e rows. */
void gray_violations(int N, int vectors, const int32_t *columns, int64_t *counts) {
    _Pragma("GCC unroll 8") for (int v = 1; v <= MOST_VECTORS; v++)
        if (v == vectors) walk(N, v, 0, columns, counts);
}
