/* CUDA's build of the kernel that it shares with OpenCL. */
#include "kernels/fdtd/gpu/spans.cl"
