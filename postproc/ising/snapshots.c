#include "postproc/ising/snapshots.h"

#include "common/numbers.h"
#include "kernels/ising/places.h"
#include "postproc/files/npy.h"
#include "postproc/files/png.h"

enum { MOST_PIXELS = 512, WANTED_PIXELS = 320, FRAME_MS = 100 };

koshi_ising_film koshi_ising_make_film(const koshi_ising_lattice *lattice, int frames) {
    const int64_t interval = koshi_divide_up(koshi_max(lattice->size[0], lattice->size[1]), MOST_PIXELS);
    koshi_ising_film film = {(int)koshi_divide_up(lattice->size[0], interval),
                             (int)koshi_divide_up(lattice->size[1], interval), frames};
    film.frame_bytes = (size_t)koshi_divide_up((int64_t)film.width * film.height, 8);
    return film;
}

void koshi_ising_take_frame(koshi_ising_film *film, int frame, const koshi_ising_state *state) {
    const int32_t *size = state->lattice->size;
    const int64_t interval = koshi_divide_up(koshi_max(size[0], size[1]), MOST_PIXELS), middle = size[2] / 2;
    uint8_t *bits = film->bits + frame * film->frame_bytes;
    for (int y = 0, pixel = 0; y < film->height; y++)
        for (int x = 0; x < film->width; x++, pixel++)
            bits[pixel / 8] |= koshi_ising_is_up(state, x * interval + size[0] * (y * interval + size[1] * middle))
                               << pixel % 8;
}

koshi_label koshi_ising_file_stem(const char *kind, int temperature) {
    koshi_label stem;
    snprintf(stem.text, sizeof stem.text, "%s_%04d", kind, temperature + 1);
    return stem;
}

koshi_status koshi_ising_write_film(koshi_folder *folder, const char *stem, const koshi_ising_film *film) {
    const int zoom = koshi_max(1, WANTED_PIXELS / koshi_max(film->width, film->height));
    koshi_picture picture = {film->width * zoom, film->height * zoom, film->frames, FRAME_MS,
                             .palette = {{0x16, 0x32, 0x4f}, {0xf5, 0xd9, 0x8b}}};
    uint8_t *pixels;
    KOSHI_NEW(folder->arena, pixels, (size_t)picture.width * picture.height * picture.frames);
    picture.pixels = pixels;
    uint8_t *next = pixels;
    for (int frame = 0; frame < film->frames; frame++)
        for (int y = 0; y < picture.height; y++)
            for (int x = 0; x < picture.width; x++) {
                const int pixel = y / zoom * film->width + x / zoom;
                *next++ = film->bits[frame * film->frame_bytes + pixel / 8] >> pixel % 8 & 1;
            }
    const char *name = koshi_format(folder->arena, "%s.png", stem);
    KOSHI_NEED(name);
    KOSHI_TRY(koshi_write_png(folder, name, &picture));
    koshi_free(folder->arena, pixels);
    return KOSHI_OK;
}

void koshi_ising_unpack(const koshi_ising_state *state, int8_t *spins) {
    const koshi_ising_lattice lattice = *state->lattice;
    for (int64_t first = 0; first < lattice.sites; first += lattice.size[0])
        for (koshi_ising_place place = koshi_ising_place_of(&lattice, first); place.at[0] < lattice.size[0];
             place.at[0]++)
            *spins++ = (int8_t)(2 * koshi_ising_spin_at(&lattice, state->packed, state->spins, place) - 1);
}

koshi_status koshi_ising_write_array(koshi_folder *folder, const char *stem, const int size[3], int64_t frames,
                                     const int8_t *spins) {
    size_t shape[4] = {(size_t)frames};
    int rank = frames > 0;
    for (int axis = size[2] > 1 ? 2 : 1; axis >= 0; axis--)
        shape[rank++] = (size_t)size[axis];
    const char *name = koshi_format(folder->arena, "%s.npy", stem);
    KOSHI_NEED(name);
    return koshi_write_npy(folder, name, "|i1", rank, shape, spins);
}

koshi_status koshi_ising_write_text(koshi_folder *folder, const char *stem, const int size[3],
                                    const koshi_ising_state *state) {
    const char *name = koshi_format(folder->arena, "%s.txt", stem);
    KOSHI_NEED(name);
    koshi_file file;
    KOSHI_TRY(koshi_folder_create(folder, name, &file));
    for (int64_t site = 0; site < state->lattice->sites; site++) {
        if (site > 0 && site % ((int64_t)size[0] * size[1]) == 0)
            fputc('\n', file.stream);
        fputs(koshi_ising_is_up(state, site) ? " 1" : "-1", file.stream);
        fputc((site + 1) % size[0] ? ' ' : '\n', file.stream);
    }
    return koshi_file_commit(&file, folder->arena->diag);
}
