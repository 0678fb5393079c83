/* Local updates of packed spins, 32 to a word, written once for the GPU and for the CPU's vectors. Before including
 * this, define:
 *   word                                      uint32_t, or a vector of them
 *   word all_if(comparison of words)          all ones in the lanes where it holds
 *   WORDS_IN_REGISTERS                        1, 2 or 4: for how many words the thresholds are built at once
 *   bool any_set(word)
 *   tally count_set(word)                     an int, or a vector of partial counts
 *   word load_words(const uint32_t *)
 *   void draw_words(stream, group, draw, word out[4])    the numbers of the groups from `group` on, in order */
#ifndef KOSHI_KERNELS_ISING_PACKED_H
#define KOSHI_KERNELS_ISING_PACKED_H

#include "kernels/ising/philox.h"
#include "kernels/ising/places.h"

/* What the sites of one colour in one row have around them. */
typedef struct {
    const uint32_t *beside;           /* the same row of the other colour */
    const uint32_t *near[4];          /* the rows before and after along y and z */
    uint32_t has_near[4];             /* all ones, or zero where there is no such row */
    uint32_t lacks_y, lacks_z;        /* all ones at an open edge */
    bool starts_odd;                  /* the first site is x = 1 */
    uint32_t last_word, last_bit;     /* of the last site, whose bit is given as a mask */
    uint32_t wrap_left, wrap_right;   /* neighbours across the x edges, at the bit of the site that has them */
    uint32_t lacks_left, lacks_right; /* likewise, at open edges */
    uint32_t seam_row, seam_right;    /* all ones if the whole row is on a seam; the last bit if that site is */
} koshi_ising_row;

KOSHI_ISING_INLINE uint32_t koshi_ising_wrap_row(const koshi_ising_lattice *lattice, uint32_t row, uint32_t distance) {
    return row + distance < lattice->rows ? row + distance : row + distance - lattice->rows;
}

/* Whether the row that follows or precedes (y, z) along an axis starts with the same colour. */
KOSHI_ISING_INLINE bool koshi_ising_keeps_colour(const koshi_ising_lattice *lattice, uint32_t y, uint32_t z, int axis,
                                                 bool forward) {
    koshi_ising_place near = {{0, (int32_t)y, (int32_t)z}};
    koshi_ising_walk(lattice, &near, axis, forward);
    return (uint32_t)koshi_ising_colour_at(near) == ((y + z) & 1);
}

/* Across a seam, a neighbour lies in the row's own plane, `own` words from the other. Either it is a seam site, which
 * this pass leaves as it is, or the row's site is one. */
KOSHI_ISING_INLINE void koshi_ising_cross_seams(const koshi_ising_lattice *lattice, int64_t own, uint32_t y, uint32_t z,
                                                uint32_t right_edge, koshi_ising_row *view) {
    const bool helical = lattice->boundary == KOSHI_ISING_HELICAL;
    const uint32_t last_x = lattice->size[0] - 1;
    bool keeps[4];
    KOSHI_ISING_UNROLL
    for (int n = 0; n < 4; n++)
        keeps[n] = koshi_ising_keeps_colour(lattice, y, z, 1 + n / 2, n % 2);
    const bool left_is_own = (last_x + (helical && !keeps[0])) % 2 == 0,
               right_is_own = (last_x + (helical && !keeps[1])) % 2 == 0;
    const uint32_t *before = (helical ? view->near[0] : view->beside) + (left_is_own ? own : 0),
                   *after = (helical ? view->near[1] : view->beside) + (right_is_own ? own : 0);
    view->wrap_left = before[last_x / 64] >> (last_x / 2 % 32) & 1;
    view->wrap_right = after[0] & 1 ? right_edge : 0;
    view->seam_right = right_is_own ? right_edge : 0;
    view->seam_row = (keeps[1] ? view->has_near[1] : 0) | (keeps[3] ? view->has_near[3] : 0);
    KOSHI_ISING_UNROLL
    for (int n = 0; n < 4; n++)
        view->near[n] += keeps[n] ? own : 0;
}

/* `other` is the plane of the other colour, and the row is y + Ly z. */
KOSHI_ISING_INLINE koshi_ising_row koshi_ising_row_at(const koshi_ising_lattice *lattice, const uint32_t *other,
                                                      int colour, uint32_t y, uint32_t z) {
    const bool open = lattice->boundary == KOSHI_ISING_OPEN, helical = lattice->boundary == KOSHI_ISING_HELICAL;
    const uint32_t row = y + lattice->size[1] * z, last_x = lattice->size[0] - 1;
    koshi_ising_row view;
    view.beside = other + row * lattice->row_words;
    KOSHI_ISING_UNROLL
    for (int n = 0; n < 4; n++) {
        const int axis = 1 + n / 2;
        const bool forward = n % 2;
        const uint32_t at = axis == 1 ? y : z, length = lattice->size[axis], stride = axis == 1 ? 1 : lattice->size[1];
        const bool at_edge = at == (forward ? length - 1 : 0);
        const uint32_t distance = at_edge && !helical ? (length - 1) * stride : stride;
        const bool ahead = forward != (at_edge && !helical);
        view.near[n] = other + koshi_ising_wrap_row(lattice, row, ahead ? distance : lattice->rows - distance) *
                                   lattice->row_words;
        view.has_near[n] = length > 1 && !(open && at_edge) ? ~0U : 0;
    }
    view.lacks_y = view.has_near[0] ^ view.has_near[1];
    view.lacks_z = view.has_near[2] ^ view.has_near[3];
    view.starts_odd = (colour + y + z) & 1;
    const uint32_t last_slot = (last_x - view.starts_odd) / 2;
    view.last_word = last_slot / 32;
    view.last_bit = 1U << last_slot % 32;
    const uint32_t left_edge = !view.starts_odd, right_edge = (last_x & 1) == view.starts_odd ? view.last_bit : 0;
    const uint32_t *before = helical ? view.near[0] : view.beside, *after = helical ? view.near[1] : view.beside;
    view.wrap_left = before[last_x / 64] >> (last_x / 2 % 32) & 1;
    view.wrap_right = after[0] & 1 ? right_edge : 0;
    view.lacks_left = open ? left_edge : 0;
    view.lacks_right = open ? right_edge : 0;
    view.seam_row = view.seam_right = 0;
    if (!lattice->has_two_colours)
        koshi_ising_cross_seams(lattice, (2 * colour - 1) * (int64_t)lattice->plane_words, y, z, right_edge, &view);
    return view;
}

typedef struct {
    word spin, valid, level[KOSHI_ISING_LEVEL_BITS];
} koshi_ising_sites;

KOSHI_ISING_INLINE word koshi_ising_majority(word a, word b, word c) {
    return (a & b) | (c & (a | b));
}

/* The sites in the words from `first` on; `index` holds each lane's own place in the row. */
KOSHI_ISING_INLINE koshi_ising_sites koshi_ising_look_around(const koshi_ising_row *row, word spin, uint32_t first,
                                                             word index, uint32_t row_words) {
    const word is_first = all_if(index == 0), is_last = all_if(index == row->last_word);
    const word beside = load_words(row->beside + first);
    word left = beside, right = beside;
    if (row->starts_odd)
        right = beside >> 1 | (load_words(row->beside + first + 1) << 31 & all_if(index + 1 < row_words));
    else
        left = beside << 1 | (load_words(row->beside + first - 1) >> 31 & ~is_first) | (is_first & row->wrap_left);
    right |= is_last & row->wrap_right;

    const word no_left = is_first & row->lacks_left, no_right = is_last & row->lacks_right;
    word unlike[6];
    KOSHI_ISING_UNROLL
    for (int n = 0; n < 4; n++)
        unlike[n] = (spin ^ load_words(row->near[n] + first)) & row->has_near[n];
    unlike[4] = (spin ^ left) & ~no_left;
    unlike[5] = (spin ^ right) & ~no_right;

    const word lacks_x = no_left | no_right;
    const word lacks_two = (lacks_x & (row->lacks_y | row->lacks_z)) | (row->lacks_y & row->lacks_z);
    const word sum_a = unlike[0] ^ unlike[1] ^ unlike[2],
               carry_a = koshi_ising_majority(unlike[0], unlike[1], unlike[2]);
    const word sum_b = unlike[3] ^ unlike[4] ^ unlike[5],
               carry_b = koshi_ising_majority(unlike[3], unlike[4], unlike[5]);
    const word carry_c = koshi_ising_majority(sum_a, sum_b, lacks_two);
    const koshi_ising_sites sites = {
        spin,
        (all_if(index < row->last_word) | (is_last & ((2 * row->last_bit - 1) ^ row->seam_right))) & ~row->seam_row,
        {lacks_x ^ row->lacks_y ^ row->lacks_z, sum_a ^ sum_b ^ lacks_two, carry_a ^ carry_b ^ carry_c,
         koshi_ising_majority(carry_a, carry_b, carry_c)}};
    return sites;
}

KOSHI_ISING_INLINE word koshi_ising_members(const koshi_ising_class *kind, const koshi_ising_sites *sites) {
    word differs = (sites->spin ^ kind->spin) & ~kind->any_spin;
    KOSHI_ISING_UNROLL
    for (int bit = 0; bit < KOSHI_ISING_LEVEL_BITS; bit++)
        differs |= sites->level[bit] ^ kind->level[bit];
    return ~differs;
}

/* The sites that are not sure to flip, and the top bits of their thresholds. */
KOSHI_ISING_INLINE void koshi_ising_thresholds(const koshi_ising_chain *chain, const koshi_ising_sites *sites,
                                               word *unsure, word top[][KOSHI_ISING_PLANES]) {
    const word none = {0};
    word any[WORDS_IN_REGISTERS] = {none}, bits[WORDS_IN_REGISTERS][KOSHI_ISING_PLANES];
    KOSHI_ISING_UNROLL
    for (int k = 0; k < WORDS_IN_REGISTERS * KOSHI_ISING_PLANES; k++)
        bits[k / KOSHI_ISING_PLANES][k % KOSHI_ISING_PLANES] = none;
    for (const koshi_ising_class *kind = chain->classes; kind < chain->classes + chain->class_count; kind++) {
        KOSHI_ISING_UNROLL
        for (int w = 0; w < WORDS_IN_REGISTERS; w++) {
            const word members = koshi_ising_members(kind, &sites[w]);
            any[w] |= members;
            KOSHI_ISING_UNROLL
            for (int plane = 0; plane < KOSHI_ISING_PLANES; plane++)
                bits[w][plane] |= members & kind->top[plane];
        }
    }
    KOSHI_ISING_UNROLL
    for (int w = 0; w < WORDS_IN_REGISTERS; w++) {
        unsure[w] = any[w] & sites[w].valid;
        KOSHI_ISING_UNROLL
        for (int plane = 0; plane < KOSHI_ISING_PLANES; plane++)
            top[w][plane] = bits[w][plane];
    }
}

/* Which sites of four words flip. */
KOSHI_ISING_INLINE void koshi_ising_decide(const koshi_ising_chain *chain, const koshi_ising_stream *stream,
                                           uint32_t group, const koshi_ising_sites sites[4], word flip[4]) {
    word tied[4], top[4][KOSHI_ISING_PLANES], random[4];
    KOSHI_ISING_UNROLL
    for (int w = 0; w < 4; w += WORDS_IN_REGISTERS)
        koshi_ising_thresholds(chain, &sites[w], &tied[w], &top[w]);
    KOSHI_ISING_UNROLL
    for (int w = 0; w < 4; w++)
        flip[w] = sites[w].valid & ~tied[w];

    KOSHI_ISING_UNROLL
    for (int plane = 0; plane < KOSHI_ISING_PLANES; plane++) {
        draw_words(stream, group, plane, random);
        KOSHI_ISING_UNROLL
        for (int w = 0; w < 4; w++) {
            flip[w] |= tied[w] & top[w][plane] & ~random[w];
            tied[w] &= ~(top[w][plane] ^ random[w]);
        }
    }
    for (uint32_t draw = KOSHI_ISING_PLANES; any_set(tied[0] | tied[1] | tied[2] | tied[3]); draw++) {
        draw_words(stream, group, draw, random);
        word next[4];
        KOSHI_ISING_UNROLL
        for (int w = 0; w < 4; w++) {
            next[w] = tied[w] & -tied[w];
            tied[w] ^= next[w];
        }
        for (const koshi_ising_class *kind = chain->classes; kind < chain->classes + chain->class_count; kind++) {
            KOSHI_ISING_UNROLL
            for (int w = 0; w < 4; w++)
                flip[w] |= next[w] & koshi_ising_members(kind, &sites[w]) &
                           all_if((random[w] & KOSHI_ISING_LOW_BITS) < kind->low);
        }
    }
}

/* Away from seams every bond has one end of each colour, so the last pass of a step can measure the lattice as it
 * leaves it. A site adds 2 dimensions - level to the bond sum, or the opposite if it flips. This gives that less 2
 * dimensions a site, which the chain's `bond_sum_base` supplies for the whole plane. */
KOSHI_ISING_INLINE tally koshi_ising_bond_sum_change(const koshi_ising_sites *sites, word flip, int dimensions) {
    tally sum = ((1 << KOSHI_ISING_LEVEL_BITS) - 1 - 4 * dimensions) * count_set(flip);
    KOSHI_ISING_UNROLL
    for (int bit = 0; bit < KOSHI_ISING_LEVEL_BITS; bit++)
        sum -= count_set((sites->level[bit] ^ flip) & sites->valid) << bit;
    return sum;
}

#endif
