/* The matrix loops of the Gaussian belief. Vectors hold `width` floats, a multiple of LANES, and
 * start on a multiple of LANES floats. A matrix holds N such rows. */
#pragma once

enum { LANES = 16 };

#define LOOPS "variate/loops.h"
#include "core/kernels.h"

static float (*const DOT[])(const float *, const float *, int) = EACH_KERNEL(dot);
static void (*const MULTIPLY[])(float *, const float *, const float *, int, int) =
    EACH_KERNEL(multiply);
static void (*const MOVE_ALONG[])(float *, float *, const float *, float, float, int, int) =
    EACH_KERNEL(move_along);
