#define KOSHI_LANE_BITS 64
#define KOSHI_FIT_REDUCER koshi_fit_reduce_doubles
#include "kernels/fit/vector_reduce.h"
