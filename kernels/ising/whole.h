/* What ends a step, for any stretch of a lattice: the Fourier mode of its order, and turning it over. Shared by C and
 * CUDA. A stretch is of words in both planes, or of bytes, and may run past the end. */
#ifndef KOSHI_KERNELS_ISING_WHOLE_H
#define KOSHI_KERNELS_ISING_WHOLE_H

#include "kernels/ising/philox.h"

/* A word of a packed lattice, or a site of one of bytes. */
typedef struct {
    uint32_t at, y, z;
} koshi_ising_cursor;

KOSHI_ISING_INLINE koshi_ising_cursor koshi_ising_cursor_at(const koshi_ising_lattice *lattice, uint32_t row_length,
                                                            uint32_t index) {
    const uint32_t row = index / row_length, z = lattice->dimensions > 2 ? row / lattice->size[1] : 0;
    const koshi_ising_cursor cursor = {index - row * row_length, row - z * lattice->size[1], z};
    return cursor;
}

KOSHI_ISING_INLINE void koshi_ising_next_row(const koshi_ising_lattice *lattice, koshi_ising_cursor *cursor) {
    cursor->at = 0;
    if (++cursor->y == (uint32_t)lattice->size[1]) {
        cursor->y = 0;
        cursor->z++;
    }
}

KOSHI_ISING_INLINE uint32_t koshi_ising_lesser(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

KOSHI_ISING_INLINE bool koshi_ising_mode_is_due(const koshi_ising_chain *chain, int64_t step) {
    return (step & (chain->mode_interval - 1)) == 0;
}

KOSHI_ISING_INLINE void koshi_ising_add_mode(const koshi_ising_phase *phases, uint32_t coordinate, int64_t spin_sum,
                                             int64_t mode[2]) {
    const koshi_ising_phase phase = phases[coordinate % KOSHI_ISING_MOST_PHASES];
    mode[0] += spin_sum * phase.cosine;
    mode[1] += spin_sum * phase.sine;
}

/* How many sites of one colour the words of a row from `at` on hold, up to `words` of them. */
KOSHI_ISING_INLINE uint32_t koshi_ising_sites_in_words(const koshi_ising_lattice *lattice, uint32_t starts_odd,
                                                       uint32_t at, uint32_t words) {
    return koshi_ising_lesser((lattice->size[0] + 1 - starts_odd) / 2 - 32 * at, 32 * words);
}

KOSHI_ISING_INLINE void koshi_ising_survey_words(const koshi_ising_chain *chain, const koshi_ising_lattice *lattice,
                                                 const uint32_t *planes, const koshi_ising_phase *phases,
                                                 uint32_t first, uint32_t count, int64_t mode[2]) {
    const uint32_t end = koshi_ising_lesser(first + count, lattice->rows * lattice->row_words);
    koshi_ising_cursor cursor = koshi_ising_cursor_at(lattice, lattice->row_words, first);
    for (uint32_t words; first < end; first += words, koshi_ising_next_row(lattice, &cursor)) {
        words = koshi_ising_lesser(end - first, lattice->row_words - cursor.at);
        int64_t row_sum = 0;
        for (uint32_t colour = 0; colour < 2; colour++) {
            const uint32_t *plane = planes + colour * lattice->plane_words + first;
            const uint32_t starts_odd = (colour + cursor.y + cursor.z) & 1;
            const uint32_t sites = koshi_ising_sites_in_words(lattice, starts_odd, cursor.at, words);
            const int sign = colour & chain->antiferromagnetic ? -1 : 1;
            for (uint32_t k = 0; lattice->longest_axis == 0 && k < sites; k++)
                koshi_ising_add_mode(phases, 64 * cursor.at + 2 * k + starts_odd,
                                     sign * (2 * (int)(plane[k / 32] >> k % 32 & 1) - 1), mode);
            int64_t ups = 0;
            for (uint32_t w = 0; w < words; w++)
                ups += KOSHI_ISING_COUNT_BITS(plane[w]);
            row_sum += sign * (2 * ups - sites);
        }
        if (lattice->longest_axis > 0)
            koshi_ising_add_mode(phases, lattice->longest_axis == 1 ? cursor.y : cursor.z, row_sum, mode);
    }
}

/* Adds to `odd_ups` for an antiferromagnet, and to `mode` if `with_mode`. */
KOSHI_ISING_INLINE void koshi_ising_survey_bytes(const koshi_ising_chain *chain, const koshi_ising_lattice *lattice,
                                                 const uint8_t *spins, const koshi_ising_phase *phases, uint32_t first,
                                                 uint32_t count, bool with_mode, koshi_ising_sample *sample) {
    const uint32_t end = koshi_ising_lesser(first + count, (uint32_t)lattice->sites),
                   staggered = chain->antiferromagnetic;
    koshi_ising_cursor cursor = koshi_ising_cursor_at(lattice, lattice->size[0], first);
    for (uint32_t sites; first < end; first += sites, koshi_ising_next_row(lattice, &cursor)) {
        sites = koshi_ising_lesser(end - first, lattice->size[0] - cursor.at);
        const uint8_t *row = spins + first;
        const uint32_t colour = cursor.at + cursor.y + cursor.z;
        uint32_t ordered = 0, odd_ups = 0;
        for (uint32_t k = 0; k < sites; k++) {
            ordered += (row[k] ^ ((colour + k) & staggered)) & 1;
            odd_ups += row[k] & (colour + k) & staggered;
        }
        sample->odd_ups += odd_ups;
        for (uint32_t k = 0; with_mode && lattice->longest_axis == 0 && k < sites; k++)
            koshi_ising_add_mode(phases, cursor.at + k, 2 * (int)((row[k] ^ ((colour + k) & staggered)) & 1) - 1,
                                 sample->mode);
        if (with_mode && lattice->longest_axis > 0)
            koshi_ising_add_mode(phases, lattice->longest_axis == 1 ? cursor.y : cursor.z, 2 * (int64_t)ordered - sites,
                                 sample->mode);
    }
}

/* A heat-bath choice between the lattice and its reverse, which differ only in the field's energy: it ends against the
 * field with the odds exp(-2 beta |h M|) to 1. The power is taken by squaring, since products round alike everywhere.
 */
KOSHI_ISING_INLINE bool koshi_ising_turns_over(const koshi_ising_chain *chain, int64_t step, int64_t ups) {
    const int64_t sum = 2 * ups - chain->lattice.sites, along_field = chain->favoured_spin ? sum : -sum;
    double odds = 1, power = chain->turn_odds;
    for (int64_t left = sum < 0 ? -sum : sum; left > 0; left /= 2) {
        odds = left % 2 ? odds * power : odds;
        power *= power;
    }
    const koshi_ising_stream stream = koshi_ising_stream_of(chain, step, KOSHI_ISING_FOR_TURN);
    const double uniform = koshi_ising_uniform(&stream);
    return (uniform < odds * (1 - uniform)) != (along_field < 0);
}

KOSHI_ISING_INLINE void koshi_ising_turn_stretch(const koshi_ising_chain *chain, char *spins, uint32_t first,
                                                 uint32_t count) {
    const koshi_ising_lattice *lattice = &chain->lattice;
    if (!chain->packed) {
        for (uint32_t end = koshi_ising_lesser(first + count, (uint32_t)lattice->sites); first < end; first++)
            spins[first] ^= 1;
        return;
    }
    uint32_t *planes = (uint32_t *)spins + KOSHI_ISING_GUARD_WORDS;
    koshi_ising_cursor cursor = koshi_ising_cursor_at(lattice, lattice->row_words, first);
    for (uint32_t end = koshi_ising_lesser(first + count, lattice->rows * lattice->row_words); first < end; first++) {
        for (uint32_t colour = 0; colour < 2; colour++) {
            const uint32_t sites =
                koshi_ising_sites_in_words(lattice, (colour + cursor.y + cursor.z) & 1, cursor.at, 1);
            planes[colour * lattice->plane_words + first] ^= (uint32_t)(((uint64_t)1 << sites) - 1);
        }
        if (++cursor.at == lattice->row_words)
            koshi_ising_next_row(lattice, &cursor);
    }
}

#endif
