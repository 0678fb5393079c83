/* The kernels that CUDA shares with OpenCL. */
#include "kernels/fdtd/gpu/general.cl"
