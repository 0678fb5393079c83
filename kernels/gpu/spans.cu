/* CUDA's build of the kernel that it shares with OpenCL. */
#include "kernels/gpu/spans.cl"
