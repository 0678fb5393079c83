/* How much a block and a thread of the kernels that step in place take on. */
#ifndef KOSHI_KERNELS_FDTD_GPU_SIZES_H
#define KOSHI_KERNELS_FDTD_GPU_SIZES_H

enum { KOSHI_BLOCK_THREADS = 128, KOSHI_QUAD = 4 };

enum { KOSHI_MOST_HELD = 7 }; /* samples of a monitor that wait to be transformed */

#endif
