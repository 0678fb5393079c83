#include "tests/emulator/cuda_on_cpu.h"

/* In a namespace, so that they hide any that the emulator has. */
namespace ising {

inline int __ffs(unsigned bits) {
    return __builtin_ffs(static_cast<int>(bits));
}
inline int __clz(unsigned bits) {
    return bits ? __builtin_clz(bits) : 32;
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return static_cast<unsigned>((uint64_t{high} << 32 | low) >> (shift & 31));
}
inline unsigned atomicOr(unsigned *address, unsigned bits) {
    return std::exchange(*address, *address | bits);
}
inline unsigned atomicXor(unsigned *address, unsigned bits) {
    return std::exchange(*address, *address ^ bits);
}
inline int atomicCAS(int *address, int expected, int value) {
    return std::exchange(*address, *address == expected ? value : *address);
}

#include "kernels/ising/cuda/ising_clusters.cu"
#include "kernels/ising/cuda/ising_local.cu"

EMULATE_KERNEL(ising_packed_colour);
EMULATE_KERNEL(ising_packed_resident);
EMULATE_KERNEL(ising_seamed_colour);
EMULATE_KERNEL(ising_seamed_resident);
EMULATE_KERNEL(ising_seam_colour);
EMULATE_KERNEL(ising_turn_over);
EMULATE_KERNEL(ising_correlate);
EMULATE_KERNEL(ising_square_colour);
EMULATE_KERNEL(ising_sites_colour);
EMULATE_KERNEL(ising_sites_resident);
EMULATE_KERNEL(ising_tick);
EMULATE_KERNEL(ising_label_tiles);
EMULATE_KERNEL(ising_join_tiles);
EMULATE_KERNEL(ising_pin_clusters);
EMULATE_KERNEL(ising_flip_clusters);
EMULATE_KERNEL(ising_measure_sites);
EMULATE_KERNEL(ising_wolff_grow);

} // namespace ising
