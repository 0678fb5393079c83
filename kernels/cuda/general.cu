/* The kernels that CUDA shares with OpenCL. */
#include "kernels/gpu/general.cl"
