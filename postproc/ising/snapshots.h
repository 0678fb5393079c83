/* Lattices as pictures, arrays and text. */
#ifndef KOSHI_POSTPROC_ISING_SNAPSHOTS_H
#define KOSHI_POSTPROC_ISING_SNAPSHOTS_H

#include "kernels/ising/plan.h"
#include "postproc/files/folder.h"

/* Frames of the middle x-y slice, one bit a pixel. A side of over 512 sites is sampled at even intervals. */
typedef struct {
    int width, height, frames;
    size_t frame_bytes;
    uint8_t *bits;
} koshi_ising_film;

koshi_ising_film koshi_ising_make_film(const koshi_ising_lattice *lattice, int frames); /* without its bits */
void koshi_ising_take_frame(koshi_ising_film *film, int frame, const koshi_ising_state *state);

/* "snapshot_0001", for the first temperature. */
koshi_label koshi_ising_file_stem(const char *kind, int temperature);

/* STEM.png, animated if there are several frames. */
koshi_status koshi_ising_write_film(koshi_folder *folder, const char *stem, const koshi_ising_film *film);

/* Every spin as 1 or -1, in the order of the sites. */
void koshi_ising_unpack(const koshi_ising_state *state, int8_t *spins);

/* STEM.npy and STEM.txt, indexed [z][y][x] in the shape `size`, without z if that is 1. The array has a first axis for
 * its `frames`, unless that is 0, which stands for one lattice. */
koshi_status koshi_ising_write_array(koshi_folder *folder, const char *stem, const int size[3], int64_t frames,
                                     const int8_t *spins);
koshi_status koshi_ising_write_text(koshi_folder *folder, const char *stem, const int size[3],
                                    const koshi_ising_state *state);

#endif
