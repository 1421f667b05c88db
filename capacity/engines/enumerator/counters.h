/* Bit-sliced counters: plane k of a setting holds bit k of the count of each configuration. */

/* Adds a and b to the plane `sum`, and returns the carry. */
INLINE Longs NAME(full_add)(Longs *sum, Longs a, Longs b) {
    Longs odd = *sum ^ a, carry = (*sum & a) | (odd & b);
    *sum = odd ^ b;
    return carry;
}

/* Adds the group's sets to the counts. A tree of adders takes about one for each set. */
static TARGET void NAME(add_group)(Counters *counters) {
    const int depth = counters->depth, settings = counters->settings;
    for (int setting = 0; setting < settings; setting++)
        for (int part = 0; part < PARTS; part++) {
            Longs *plane = (Longs *)(counters->planes + setting * depth) + part, in[GROUP];
            UNROLL for (int k = 0; k < GROUP; k++)
                in[k] = ((const Longs *)(counters->sets[k] + counters->picks[k][setting]))[part];
            UNROLL for (int bit = 0; bit < GROUP_BITS; bit++, plane += PARTS) {
                Longs sum = *plane;
                UNROLL for (int k = 0; k < GROUP / 2 >> bit; k++)
                    in[k] = NAME(full_add)(&sum, in[2 * k], in[2 * k + 1]);
                *plane = sum;
            }
            for (int bit = GROUP_BITS; bit < depth; bit++, plane += PARTS)
                in[0] = NAME(full_add)(plane, in[0], (Longs){0});
        }
}

/* For each count, adds to its lanes how many of the `among` configurations have it. */
static TARGET void NAME(tally)(Counters *counters, const Bitset *among) {
    const int depth = counters->depth, settings = counters->settings, most = counters->most;
    for (int setting = 0; setting < settings; setting++) {
        const Longs *planes = (const Longs *)(counters->planes + setting * depth);
        for (int eight = 0; eight <= most; eight += 8) {
            Longs within[PARTS], all = {0};
            UNROLL for (int part = 0; part < PARTS; part++) {
                within[part] = ((const Longs *)among)[part];
                for (int bit = 3; bit < depth; bit++)
                    within[part] &= planes[bit * PARTS + part] ^ ((uint64_t)(eight >> bit & 1) - 1);
                all |= within[part];
            }
            if (!NAME(any)(all)) continue;
            UNROLL for (int low = 0; low < 8; low++) {
                Longs set[PARTS];
                UNROLL for (int part = 0; part < PARTS; part++) {
                    set[part] = within[part];
                    UNROLL for (int bit = 0; bit < 3; bit++)
                        set[part] &= planes[bit * PARTS + part] ^ ((uint64_t)(low >> bit & 1) - 1);
                }
                *(Longs *)(counters->lanes + eight + low) += NAME(count_bits)(set);
            }
        }
    }
}
