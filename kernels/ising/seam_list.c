#include "kernels/ising/seam_list.h"

#include "common/numbers.h"
#include "kernels/ising/places.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t site;
    int colour; /* -1 until it has one */
} coloured_site;

static koshi_ising_place moved(const koshi_ising_lattice *lattice, koshi_ising_place place, int direction) {
    koshi_ising_walk(lattice, &place, direction / 2, direction % 2);
    return place;
}

static bool is_on_seam(const koshi_ising_lattice *lattice, koshi_ising_place place) {
    bool on_seam = false;
    for (int axis = 0; axis < lattice->dimensions; axis++)
        on_seam = on_seam || koshi_ising_colour_at(moved(lattice, place, 2 * axis + 1)) == koshi_ising_colour_at(place);
    return on_seam;
}

/* In rising order. Only the last site of a row can be on a seam without the rest. */
static koshi_status find_sites(koshi_arena *arena, const koshi_ising_lattice *lattice, coloured_site **sites,
                               int *count) {
    const int32_t width = lattice->size[0];
    for (int64_t first = 0; first < lattice->sites; first += width) {
        const bool whole = is_on_seam(lattice, koshi_ising_place_of(lattice, first));
        for (int64_t site = whole ? first : first + width - 1; site < first + width; site++)
            if (whole || is_on_seam(lattice, koshi_ising_place_of(lattice, site)))
                KOSHI_APPEND(arena, *sites, *count, (coloured_site){site, -1});
    }
    return KOSHI_OK;
}

static int by_site(const void *left, const void *right) {
    const coloured_site *a = left, *b = right;
    return (a->site > b->site) - (a->site < b->site);
}

/* NULL if the site at `place` is on no seam. */
static const coloured_site *look_up(const koshi_ising_lattice *lattice, const coloured_site *sites, int count,
                                    koshi_ising_place place) {
    return bsearch(&(coloured_site){koshi_ising_site_at(lattice, place)}, sites, (size_t)count, sizeof *sites, by_site);
}

static koshi_ising_seam_site describe(const koshi_ising_lattice *lattice, const coloured_site *sites, int count,
                                      const coloured_site *own) {
    koshi_ising_seam_site entry = {own->site};
    const koshi_ising_place place = koshi_ising_place_of(lattice, own->site);
    for (int n = 0; n <= KOSHI_ISING_SEAM_SELF; n++) {
        const bool is_neighbour = n < 2 * lattice->dimensions;
        const koshi_ising_place other = is_neighbour ? moved(lattice, place, n) : place;
        const coloured_site *on_seam = look_up(lattice, sites, count, other);
        entry.word[n] = koshi_ising_word_at(lattice, other);
        entry.bit[n] = (uint8_t)koshi_ising_bit_at(other);
        if (is_neighbour && (on_seam ? on_seam->colour < own->colour : koshi_ising_colour_at(other) == 0))
            entry.settled |= (uint8_t)(1U << n);
    }
    return entry;
}

koshi_status koshi_ising_list_seams(koshi_arena *arena, koshi_ising_chain *chain, koshi_ising_seam_site *list) {
    const koshi_ising_lattice *lattice = &chain->lattice;
    coloured_site *sites = NULL;
    int count = 0;
    KOSHI_TRY(find_sites(arena, lattice, &sites, &count));
    int32_t next[KOSHI_ISING_MAX_COLOURS + 1] = {0};
    for (int s = 0; s < count; s++) { /* greedy */
        const koshi_ising_place place = koshi_ising_place_of(lattice, sites[s].site);
        unsigned taken = 0;
        for (int direction = 0; direction < 2 * lattice->dimensions; direction++) {
            const coloured_site *other = look_up(lattice, sites, count, moved(lattice, place, direction));
            taken |= other && other->colour >= 0 ? 1U << other->colour : 0;
        }
        sites[s].colour = __builtin_ctz(~taken);
        next[sites[s].colour + 1]++;
        chain->colours = koshi_max(chain->colours, sites[s].colour + 1);
        chain->bond_sum_base -= 2 * lattice->dimensions * koshi_ising_colour_at(place);
    }
    for (int colour = 0; colour < KOSHI_ISING_MAX_COLOURS; colour++)
        next[colour + 1] += next[colour];
    memcpy(chain->colour_start, next, sizeof next);
    for (int s = 0; s < count; s++)
        list[next[sites[s].colour]++] = describe(lattice, sites, count, &sites[s]);
    koshi_free(arena, sites);
    return KOSHI_OK;
}
