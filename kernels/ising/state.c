/* Lattices in host memory: their first state, their colouring, and reading a spin. */
#include "kernels/ising/plan.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "kernels/ising/places.h"
#include "kernels/ising/seam_list.h"
#include "kernels/ising/sites.h"

#include <math.h>
#include <string.h>

enum { SITES_PER_TASK = 1 << 20 };

typedef struct {
    const koshi_ising_chain *chain;
    bool cold;
    bool cold_spin[2]; /* by colour */
    void *spins;
    int64_t task_rows;
} start_state;

/* A hot start is a sequence of random words, of which this keeps the last four. */
typedef struct {
    koshi_ising_stream stream;
    koshi_philox_block block;
    int64_t group;
} word_source;

static uint32_t random_word(word_source *source, int64_t index, int colour) {
    if (source->group != index / 4) {
        source->group = index / 4;
        source->block = koshi_ising_draw(&source->stream, (uint32_t)source->group, colour);
    }
    return source->block.word[index % 4];
}

static void start_packed_row(const start_state *start, word_source *source, int64_t row, int colour) {
    const koshi_ising_lattice *lattice = &start->chain->lattice;
    uint32_t *plane = (uint32_t *)start->spins + KOSHI_ISING_GUARD_WORDS + colour * lattice->plane_words;
    const int first_x = (int)((colour + row % lattice->size[1] + row / lattice->size[1]) % 2);
    int left = (lattice->size[0] - first_x - 1) / 2 + 1;
    for (int64_t word = row * lattice->row_words; left > 0; word++, left -= 32) {
        const uint32_t bits = !start->cold ? random_word(source, word, colour) : start->cold_spin[colour] ? ~0U : 0;
        plane[word] = left < 32 ? bits & ((1U << left) - 1) : bits;
    }
}

static void start_byte_row(const start_state *start, word_source *source, int64_t row) {
    const koshi_ising_lattice *lattice = &start->chain->lattice;
    const bool helical = lattice->boundary == KOSHI_ISING_HELICAL;
    int at[3] = {0, (int)(row % lattice->size[1]), (int)(row / lattice->size[1])};
    for (int64_t site = row * lattice->size[0]; at[0] < lattice->size[0]; at[0]++, site++) {
        unsigned byte = start->cold ? start->cold_spin[(at[0] ^ at[1] ^ at[2]) & 1]
                                    : random_word(source, site / 32, 0) >> site % 32 & 1;
        for (int axis = 0; axis < 3 && lattice->size[axis] > 1; axis++) {
            if (helical ? site + lattice->stride[axis] >= lattice->sites : at[axis] == lattice->size[axis] - 1)
                byte |= KOSHI_ISING_FORWARD_EDGE << axis;
            if (helical ? site < lattice->stride[axis] : at[axis] == 0)
                byte |= KOSHI_ISING_BACKWARD_EDGE << axis;
        }
        ((uint8_t *)start->spins)[site] = (uint8_t)byte;
    }
}

static void start_rows(void *context, int64_t task, int thread) {
    (void)thread;
    const start_state *start = context;
    const koshi_ising_chain *chain = start->chain;
    for (int colour = 0; colour < (chain->packed ? 2 : 1); colour++) {
        word_source source = {koshi_ising_stream_of(chain, 0, KOSHI_ISING_FOR_START), .group = -1};
        for (int64_t row = task * start->task_rows; row < (task + 1) * start->task_rows && row < chain->lattice.rows;
             row++)
            if (chain->packed)
                start_packed_row(start, &source, row, colour);
            else
                start_byte_row(start, &source, row);
    }
}

/* A cold start is the ground state: along the field, or chequered where an antiferromagnet resists it. */
void koshi_ising_write_start(const koshi_ising_plan *plan, int chain, void *spins) {
    const koshi_ising_setting *setting = &plan->settings[chain];
    const koshi_ising_lattice *lattice = &plan->chains[chain].lattice;
    const bool up = setting->field >= 0,
               chequered = -2 * lattice->dimensions * setting->coupling > fabs(setting->field);
    start_state start = {&plan->chains[chain],
                         setting->cold,
                         {up, up != chequered},
                         spins,
                         koshi_divide_up(SITES_PER_TASK, lattice->size[0])};
    koshi_parallel_for(plan->threads, koshi_divide_up(lattice->rows, start.task_rows), start_rows, &start);
    for (int64_t site = 0; setting->saved && site < lattice->sites; site++)
        koshi_ising_set_spin(&plan->chains[chain], spins, site, setting->saved[site] > 0);
}

/* Greedy, in the order of the sites: a chequerboard, with further colours along the seams that break it. */
static koshi_status list_bytes(koshi_arena *arena, koshi_ising_chain *owner, const uint8_t *spins, int32_t *order) {
    const koshi_ising_lattice *lattice = &owner->lattice;
    uint8_t *colour_bit; /* zero until the site has a colour */
    KOSHI_NEW(arena, colour_bit, lattice->sites);
    int32_t start[KOSHI_ISING_MAX_COLOURS + 1] = {0}, colours = 0;
    for (int32_t site = 0; site < lattice->sites; site++) {
        unsigned taken = 0;
        for (int direction = 0; direction < 2 * lattice->dimensions; direction++)
            taken |= colour_bit[koshi_ising_neighbour(lattice, site, spins[site], direction / 2, direction % 2)];
        const int colour = __builtin_ctz(~taken);
        colour_bit[site] = (uint8_t)(1U << colour);
        start[colour + 1]++;
        colours = koshi_max(colours, colour + 1);
    }
    for (int colour = 0; colour < KOSHI_ISING_MAX_COLOURS; colour++)
        start[colour + 1] += start[colour];
    owner->colours = colours;
    memcpy(owner->colour_start, start, sizeof start);
    for (int32_t site = 0; site < lattice->sites; site++)
        order[start[__builtin_ctz(colour_bit[site])]++] = site;
    koshi_free(arena, colour_bit);
    return KOSHI_OK;
}

koshi_status koshi_ising_write_order(koshi_arena *arena, koshi_ising_plan *plan, int chain, const uint8_t *spins,
                                     void *order) {
    koshi_ising_chain *owner = &plan->chains[chain];
    KOSHI_TRY(owner->packed ? koshi_ising_list_seams(arena, owner, order) : list_bytes(arena, owner, spins, order));
    for (koshi_ising_chain *sharer = owner + 1;
         sharer < plan->chains + plan->chain_count && sharer->order_at == owner->order_at; sharer++) {
        sharer->colours = owner->colours;
        sharer->bond_sum_base = owner->bond_sum_base;
        memcpy(sharer->colour_start, owner->colour_start, sizeof owner->colour_start);
    }
    return KOSHI_OK;
}

koshi_status koshi_ising_make_pool(koshi_arena *arena, koshi_ising_plan *plan, char **pool) {
    KOSHI_NEW(arena, *pool, plan->pool_bytes);
    for (int c = 0; c < plan->chain_count; c++) {
        uint8_t *spins = (uint8_t *)*pool + plan->chains[c].spins_at;
        koshi_ising_write_start(plan, c, spins);
        koshi_ising_write_phases(plan, c, (koshi_ising_phase *)(*pool + plan->chains[c].phases_at));
        if (koshi_ising_owns_order(plan, c))
            KOSHI_TRY(koshi_ising_write_order(arena, plan, c, spins, *pool + plan->chains[c].order_at));
    }
    return KOSHI_OK;
}

bool koshi_ising_is_up(const koshi_ising_state *state, int64_t site) {
    if (!state->packed)
        return ((const uint8_t *)state->spins)[site] & KOSHI_ISING_UP;
    return koshi_ising_spin_at(state->lattice, true, state->spins, koshi_ising_place_of(state->lattice, site));
}

void koshi_ising_set_spin(const koshi_ising_chain *chain, void *spins, int64_t site, bool up) {
    const koshi_ising_place place = koshi_ising_place_of(&chain->lattice, site);
    if (koshi_ising_spin_at(&chain->lattice, chain->packed, spins, place) == up)
        return;
    if (chain->packed)
        ((uint32_t *)spins)[koshi_ising_word_at(&chain->lattice, place)] ^= 1U << koshi_ising_bit_at(place);
    else
        ((uint8_t *)spins)[site] ^= KOSHI_ISING_UP;
}
