#define KOSHI_LANE_BITS 32
#define KOSHI_FIT_REDUCER koshi_fit_reduce_floats
#include "kernels/fit/vector_reduce.h"
