/* The data that _frontier.pyx hands to its vector loop. */
#include <stdint.h>

/* A 32-bit lane holds one node's values for two rows or two spins. */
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

#define LOOPS "search/expand.h"
#include "core/kernels.h"

static void (*const EXPAND[])(const Relaxation *, Level *, Level *) = EACH_KERNEL(expand);
