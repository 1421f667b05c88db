/* The search's vector loop: one node a lane. */
#define LANES (VECTOR_BYTES / 4)
#define dot NAME(dot)
#define dot_bytes NAME(dot_bytes)
#define Words NAME(Words)
#define scale NAME(scale)
#define plus NAME(plus)
#define clamp NAME(clamp)
#define magnitude NAME(magnitude)
#define permute NAME(permute)
#define both NAME(both)
#define load NAME(load)
#define append NAME(append)

typedef uint16_t Words __attribute__((vector_size(VECTOR_BYTES)));

/* dot adds both 16-bit products of a lane to its sum, and dot_bytes all four of an unsigned byte
 * and one within ±64. scale is a·b / 2^15, and plus saturates. */
#if VECTOR_BYTES == 16
INLINE Lanes dot(Lanes sum, Shorts a, Shorts b) {
    Ints low = ((Ints)((Lanes)a << 16) >> 16) * ((Ints)((Lanes)b << 16) >> 16);
    return sum + (Lanes)low + (Lanes)(((Ints)a >> 16) * ((Ints)b >> 16));
}
INLINE Lanes dot_bytes(Lanes sum, Shorts a, Shorts b) {
    Shorts pairs = (a & 255) * ((Shorts)((Words)b << 8) >> 8) + (Shorts)((Words)a >> 8) * (b >> 8);
    return sum + (Lanes)((Ints)((Lanes)pairs << 16) >> 16) + (Lanes)((Ints)pairs >> 16);
}
INLINE Shorts scale(Shorts a, Shorts b) {
    for (int k = 0; k < 2 * LANES; k++) a[k] = ((a[k] * b[k] >> 14) + 1) >> 1;
    return a;
}
INLINE Shorts plus(Shorts a, Shorts b) {
    Shorts sum = (Shorts)((Words)a + (Words)b), overflow = ((a ^ sum) & (b ^ sum)) >> 15;
    return sum ^ (overflow & (sum ^ a >> 15 ^ INT16_MAX));
}
INLINE Shorts clamp(Shorts v, Shorts low, Shorts high) {
    v ^= (v ^ low) & (v < low);
    return v ^ ((v ^ high) & (v > high));
}
INLINE Lanes magnitude(Lanes v) { return (v ^ (Lanes)((Ints)v >> 31)) + (v >> 31); }
INLINE Lanes permute(Lanes v, Lanes at) { return (Lanes){v[at[0]], v[at[1]], v[at[2]], v[at[3]]}; }
#else
#if VECTOR_BYTES == 32
#define X86(name, a, b) _mm256_##name((__m256i)(a), (__m256i)(b))
INLINE Lanes dot(Lanes sum, Shorts a, Shorts b) { return sum + (Lanes)X86(madd_epi16, a, b); }
INLINE Lanes dot_bytes(Lanes sum, Shorts a, Shorts b) {
    return dot(sum, (Shorts)X86(maddubs_epi16, a, b), (Shorts){0} + 1);
}
INLINE Lanes magnitude(Lanes v) { return (Lanes)_mm256_abs_epi32((__m256i)v); }
INLINE Lanes permute(Lanes v, Lanes at) { return (Lanes)X86(permutevar8x32_epi32, v, at); }
#else
#define X86(name, a, b) _mm512_##name((__m512i)(a), (__m512i)(b))
/* Assembly, because around these two intrinsics GCC copies every sum twice. */
INLINE Lanes dot(Lanes sum, Shorts a, Shorts b) {
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}
INLINE Lanes dot_bytes(Lanes sum, Shorts a, Shorts b) {
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}
INLINE Lanes magnitude(Lanes v) { return (Lanes)_mm512_abs_epi32((__m512i)v); }
INLINE Lanes permute(Lanes v, Lanes at) { return (Lanes)X86(permutexvar_epi32, at, v); }
#endif
INLINE Shorts scale(Shorts a, Shorts b) { return (Shorts)X86(mulhrs_epi16, a, b); }
INLINE Shorts plus(Shorts a, Shorts b) { return (Shorts)X86(adds_epi16, a, b); }
INLINE Shorts clamp(Shorts v, Shorts low, Shorts high) {
    return (Shorts)X86(min_epi16, X86(max_epi16, v, low), high);
}
#undef X86
#endif

/* Lists the first `count` lanes whose sign bit is clear, and says how many they are. */
INLINE int NAME(survivors)(Lanes verdict, int count, Lanes *lanes) {
#if VECTOR_BYTES == 64
    __mmask16 alive = ~_mm512_movepi32_mask((__m512i)verdict) & ((1 << count) - 1);
    Lanes all = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    *lanes = (Lanes)_mm512_mask_compress_epi32((__m512i)all, alive, (__m512i)all);
    return __builtin_popcount(alive);
#elif VECTOR_BYTES == 32
    uint32_t alive = ~_mm256_movemask_ps((__m256)verdict) & ((1 << count) - 1);
    uint32_t list = _pext_u32(0x76543210, _pdep_u32(alive, 0x11111111) * 15);
    *lanes = ((Lanes){0} + list) >> (Lanes){0, 4, 8, 12, 16, 20, 24, 28}; /* permute reads 3 bits */
    return __builtin_popcount(alive);
#else
    uint32_t list[LANES] = {0};
    int kept = 0;
    UNROLL for (int lane = 0; lane < LANES; lane++) {
        list[kept] = lane;
        kept += (lane < count) & ~verdict[lane] >> 31;
    }
    memcpy(lanes, list, sizeof list);
    return kept;
#endif
}

INLINE Shorts both(const void *lane) {
    uint32_t word;
    memcpy(&word, lane, sizeof word);
    return (Shorts)((Lanes){0} + word);
}

INLINE Shorts load(const uint32_t *nodes, size_t field) {
    Shorts v;
    memcpy(&v, nodes + field * NODE_ROOM, sizeof v);
    return v;
}

INLINE void append(uint32_t *nodes, size_t field, Shorts v, Lanes survivors) {
    Lanes packed = permute((Lanes)v, survivors);
    memcpy(nodes + field * NODE_ROOM, &packed, sizeof packed);
}

INLINE Shorts NAME(narrow)(Lanes low, Lanes high, const int shift) {
    return (Shorts)((low >> shift & 0xffff) | (high << (16 - shift) & 0xffff0000));
}

/* pushed = q y, for `width` rows from `first`. `excess` takes off the coarse matrix's 128. */
INLINE void NAME(row_sums)(
    const Relaxation *q, const Shorts *y, int fours, Lanes excess, int first, const int width,
    Shorts *pushed
) {
    Lanes sums[8];
    UNROLL for (int i = 0; i < width; i++) sums[i] = -excess;
    for (int four = 0; four < fours; four++)
        UNROLL for (int i = 0; i < width; i++)
            sums[i] = dot_bytes(sums[i], both(q->coarse[four][first + i]), y[four]);
    UNROLL for (int i = 0; i < width; i += 2)
        pushed[(first + i) / 2] = NAME(narrow)(sums[i], sums[i + 1], Y_BITS - COARSE_BITS);
}

/* c = q^T lambda for both children and `width` spins from `first`; adds |c|_1 to their norms. */
INLINE void NAME(column_sums)(
    const Relaxation *q, Shorts lambda[][2], int first, const int width, Shorts c[][2], Lanes *norm
) {
    Lanes sums[2][4] = {0};
    for (int pair = 0; pair < q->pairs; pair++)
        UNROLL for (int j = 0; j < width; j++)
            UNROLL for (int up = 0; up < 2; up++)
                sums[up][j] = dot(sums[up][j], lambda[pair][up], both(q->by_rows[pair][first + j]));
    UNROLL for (int up = 0; up < 2; up++)
        UNROLL for (int j = 0; j < width; j += 2) {
            norm[up] += magnitude(sums[up][j]) + magnitude(sums[up][j + 1]);
            c[(first + j) / 2][up] = NAME(narrow)(sums[up][j], sums[up][j + 1], C_SHIFT);
        }
}

/* Takes the last vector of nodes from `parents`, sets their next spin both ways, and appends to
 * `children` those that their lambda does not refute. */
static TARGET void NAME(expand)(const Relaxation *q, Level *parents, Level *children) {
    const int count = parents->size < LANES ? parents->size : LANES;
    const int pairs = q->pairs, spin = parents->free - 1, fours = (spin + 3) / 4;
    const int row_field = SPIN_FIELDS + spin / 4 + 1, child_row_field = SPIN_FIELDS + fours;
    const Shorts zero = {0};
    Shorts y[MAX_FREE / 4], c[MAX_FREE / 2][2];
    Shorts pushed[MAX_CONSTRAINTS / 2], h[MAX_CONSTRAINTS / 2][2], lambda[MAX_CONSTRAINTS / 2][2];
    parents->size -= count;
    const uint32_t *from = parents->nodes[0] + parents->size;

    /* The two children have the same free spins, so they share the product q y. */
    const uint32_t still_free[] = {0xffffffff, 0x000000ff, 0x00ff00ff, 0x00ffffff};
    Lanes excess = {0};
    for (int four = 0; four < fours; four++) {
        y[four] = load(from, SPIN_FIELDS + four) & both(still_free + (four == spin / 4) * (spin % 4));
        excess = dot_bytes(excess, zero + (int16_t)0x8080, y[four]);
    }
    int first = 0;
    for (; first + 8 <= 2 * pairs; first += 8) NAME(row_sums)(q, y, fours, excess, first, 8, pushed);
    if (2 * pairs - first == 6) NAME(row_sums)(q, y, fours, excess, first, 6, pushed);
    if (2 * pairs - first == 4) NAME(row_sums)(q, y, fours, excess, first, 4, pushed);
    if (2 * pairs - first == 2) NAME(row_sums)(q, y, fours, excess, first, 2, pushed);

    Lanes value[2] = {0}, norm[2] = {0};
    const Shorts most_lambda = zero + q->most_lambda;
    for (int pair = 0; pair < pairs; pair++) {
        const PairStep *step = parents->steps + pair;
        const Shorts parent_h = load(from, row_field + 2 * pair), column = both(step->column);
        const Shorts lifted = plus(load(from, row_field + 2 * pair + 1), both(step->lift));
        UNROLL for (int up = 0; up < 2; up++) {
            Shorts child_h = (Shorts)(up ? (Words)parent_h + (Words)column : (Words)parent_h - (Words)column);
            Shorts moved = plus(lifted, scale(plus(child_h, pushed[pair]), both(step->gain)));
            h[pair][up] = child_h;
            lambda[pair][up] = clamp(moved, zero, most_lambda);
            value[up] = dot(value[up], lambda[pair][up], child_h);
        }
    }

    if (fours) c[2 * fours - 1][0] = c[2 * fours - 1][1] = zero;
    for (first = 0; first + 4 <= spin; first += 4) NAME(column_sums)(q, lambda, first, 4, c, norm);
    if (spin - first == 3) NAME(column_sums)(q, lambda, first, 3, c, norm);
    if (spin - first == 2) NAME(column_sums)(q, lambda, first, 2, c, norm);
    if (spin - first == 1) NAME(column_sums)(q, lambda, first, 1, c, norm);

    Lanes survivors[2];
    uint32_t *to[2];
    UNROLL for (int up = 0; up < 2; up++) {
        const Lanes bound = value[up] + norm[up] - (norm[up] >> 8) * parents->looseness;
        to[up] = children->nodes[0] + children->size;
        children->size += NAME(survivors)(bound, count, survivors + up);
        UNROLL for (int field = 0; field < SPIN_FIELDS; field++) {
            uint32_t bit = field == spin / 32 ? (uint32_t)up << spin % 32 : 0;
            append(to[up], field, (Shorts)((Lanes)load(from, field) | bit), survivors[up]);
        }
    }
    for (int pair = 0; pair < pairs; pair++)
        UNROLL for (int up = 0; up < 2; up++) {
            append(to[up], child_row_field + 2 * pair, h[pair][up], survivors[up]);
            append(to[up], child_row_field + 2 * pair + 1, lambda[pair][up], survivors[up]);
        }
    const Shorts keep = zero + parents->keep, pull = zero + parents->pull;
    const Shorts most_y = zero + (1 << Y_BITS), least_y = -most_y;
    for (int four = 0; four < fours; four++) {
        const Shorts kept[] = {scale((Shorts)((Words)y[four] << 8), keep), scale(y[four], keep)};
        UNROLL for (int up = 0; up < 2; up++) {
            Words next[2];
            UNROLL for (int k = 0; k < 2; k++)
                next[k] = (Words)clamp(plus(kept[k], scale(c[2 * four + k][up], pull)), least_y, most_y);
            append(to[up], SPIN_FIELDS + four, (Shorts)((next[0] & 255) | next[1] << 8), survivors[up]);
        }
    }
}

#undef LANES
#undef dot
#undef dot_bytes
#undef Words
#undef scale
#undef plus
#undef clamp
#undef magnitude
#undef permute
#undef both
#undef load
#undef append
