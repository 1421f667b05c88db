/* The data that the Cython engines hand to the vector loops. */
#pragma once

/* Counting: see _enumerate.pyx. */
enum {
    INNER_SPINS = 9,
    BITS = 1 << INNER_SPINS,
    WORDS = BITS / 64,
    BLOCK_SPINS = 8,
    SETTINGS = 1 << BLOCK_SPINS,
    MAX_OUTER_SPINS = 62 - INNER_SPINS - BLOCK_SPINS, /* a configuration's number has 63 bits */
    BUCKET_BITS = INNER_SPINS + 3,
};

typedef struct {
    uint64_t words[WORDS];
} __attribute__((aligned(64))) Bitset;

/* One constraint, rounded to 32-bit integers. */
typedef struct {
    Bitset at_least[BITS + 1];  /* the inner configurations whose sum is levels[k] or more */
    int32_t levels[BITS + 2];   /* the distinct inner sums less the lowest, rising; then a stop */
    int32_t middle[SETTINGS];   /* the sum over the block's spins, for each setting */
    uint16_t first_level[(1 << BUCKET_BITS) + 64]; /* by bucket: the first level not below it */
    int32_t outer[MAX_OUTER_SPINS];
    int32_t bound;
    int32_t doubt;              /* a level less than this above a threshold may still fail */
    int32_t bucket_shift;
    int32_t top;                /* the highest level, plus one */
    int64_t constraint;         /* which one the table holds */
} Table;

typedef struct {
    int32_t setting, level, threshold;
} Doubt;

/* A bitset for each setting of the block's spins, and a list of those that are not empty. */
typedef struct {
    Bitset alive[SETTINGS];
    uint8_t setting[SETTINGS];
    Doubt doubts[SETTINGS];
    int32_t settings, size, doubt_count, fresh;
    int64_t solutions;
} Block;

/* Search: see _search.pyx. A 32-bit lane holds one node's values for two rows or two spins. */
enum {
    MAX_FREE = 64,
    MAX_CONSTRAINTS = 512,
    NODE_ROOM = 48,  /* under one vector of nodes, and one vector's children */
    SPIN_FIELDS = 2, /* a node is its spins' bits, then y, then h and lambda in turn */
    FIELDS = SPIN_FIELDS + MAX_CONSTRAINTS + MAX_FREE / 2,
    Y_BITS = 11,     /* y = 1 is 1 << Y_BITS */
    C_SHIFT = 8,     /* brings the column sums c to 16 bits */
};

/* The rounded matrix q, laid out once for each of the two products. */
typedef struct {
    int16_t by_rows[MAX_CONSTRAINTS / 2][MAX_FREE][2];
    int16_t by_columns[MAX_FREE / 2][MAX_CONSTRAINTS + 48][2]; /* padded to spread over the cache */
    int32_t pairs;     /* of rows; even */
    int16_t most_lambda;
} __attribute__((aligned(64))) Relaxation;

typedef struct {
    int16_t column[2]; /* of the spin to branch on */
    int16_t gain[2], lift[2], kick[2];
} PairStep;

/* The nodes that wait with `free` spins unset, and the constants of their next step. */
typedef struct {
    uint32_t nodes[FIELDS][NODE_ROOM];
    PairStep steps[MAX_CONSTRAINTS / 2];
    int32_t size, free;
    uint32_t looseness; /* the 256ths of |c|_1 that a guess leaves out; 0 in a proof */
    int16_t keep, pull, last_weights[2];
} __attribute__((aligned(64))) Level;
