/* CUDA's build of the kernels that it shares with OpenCL. */
#include "kernels/fdtd/gpu/bloch.cl"
