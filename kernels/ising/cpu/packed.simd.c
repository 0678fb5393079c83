/* Chequerboard updates of packed spins, four vectors of words at a time. */
#include "kernels/ising/cpu/random.h"
#include "kernels/ising/cpu/steps.h"
#include "kernels/ising/seams.h"
#include "kernels/ising/whole.h"

#define all_if(comparison) ((word)(comparison))
enum { WORDS_IN_REGISTERS = 1 };

KOSHI_ISING_INLINE bool any_set(word bits) {
#if defined(__AVX512F__)
    return _mm512_test_epi32_mask((__m512i)bits, (__m512i)bits);
#else
    uint64_t any = 0;
    for (int lane = 0; lane < WIDE_LANES; lane++)
        any |= ((wide)bits)[lane];
    return any;
#endif
}

typedef int32_t tally __attribute__((vector_size(KOSHI_VECTOR_BYTES)));

/* By a table of half bytes, or else by adding ever wider fields. */
KOSHI_ISING_INLINE tally count_set(word bits) {
#if defined(__AVX512F__)
    const __m512i table = _mm512_set4_epi32(0x04030302, 0x03020201, 0x03020201, 0x02010100);
    const word bytes = (word)_mm512_shuffle_epi8(table, (__m512i)(bits & 0x0f0f0f0f)) +
                       (word)_mm512_shuffle_epi8(table, (__m512i)(bits >> 4 & 0x0f0f0f0f));
    return (tally)_mm512_sad_epu8((__m512i)bytes, _mm512_setzero_si512());
#else
    bits -= bits >> 1 & 0x55555555;
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
    bits = (bits + (bits >> 4)) & 0x0f0f0f0f;
    bits += bits >> 8;
    return (tally)((bits + (bits >> 16)) & 0xff);
#endif
}

KOSHI_ISING_INLINE word load_words(const uint32_t *from) {
    word words;
    memcpy(&words, from, sizeof words);
    return words;
}

KOSHI_ISING_INLINE void store_words(uint32_t *to, word words) {
    memcpy(to, &words, sizeof words);
}

#include "kernels/ising/packed.h"

enum { BLOCK_WORDS = 4 * LANES, CHUNK_WORDS = 512 };
_Static_assert((int)BLOCK_WORDS <= (int)KOSHI_ISING_GUARD_WORDS, "planes are padded to whole blocks");

/* The surroundings of a run of words. Rows are looked at in whole vectors, and the next row writes over the excess. */
typedef struct {
    _Alignas(word) uint32_t valid[CHUNK_WORDS + BLOCK_WORDS], level[KOSHI_ISING_LEVEL_BITS][CHUNK_WORDS + BLOCK_WORDS];
} chunk;

KOSHI_ISING_INLINE void look_along_rows(koshi_ising_lattice lattice, const uint32_t *mine, const uint32_t *other,
                                        int colour, uint32_t first, uint32_t count, chunk *out) {
    word lane_index;
    for (int lane = 0; lane < LANES; lane++)
        lane_index[lane] = lane;
    uint32_t w = first % lattice.row_words, y = first / lattice.row_words % lattice.size[1];
    uint32_t z = first / lattice.row_words / lattice.size[1];
    for (uint32_t done = 0; done < count; w = 0) {
        const koshi_ising_row row = koshi_ising_row_at(&lattice, other, colour, y, z);
        const uint32_t end = done + lattice.row_words - w < count ? done + lattice.row_words - w : count;
        for (; done < end; done += LANES, w += LANES) {
            const koshi_ising_sites sites =
                koshi_ising_look_around(&row, load_words(mine + first + done), w, lane_index + w, lattice.row_words);
            store_words(out->valid + done, sites.valid);
            for (int bit = 0; bit < KOSHI_ISING_LEVEL_BITS; bit++)
                store_words(out->level[bit] + done, sites.level[bit]);
        }
        done = end;
        if (++y == (uint32_t)lattice.size[1]) {
            y = 0;
            z++;
        }
    }
}

static void look_around(const koshi_ising_lattice *shared, const uint32_t *mine, const uint32_t *other, int colour,
                        uint32_t first, uint32_t count, chunk *out) {
    /* With these tests inlined, the usual lattices skip the work that only others need. */
    const koshi_ising_lattice lattice = *shared;
    const bool is_torus = lattice.boundary == KOSHI_ISING_PERIODIC && lattice.size[1] > 1;
    if (!lattice.has_two_colours && is_torus && lattice.size[2] == 1)
        look_along_rows(lattice, mine, other, colour, first, count, out); // NOLINT(bugprone-branch-clone)
    else if (!lattice.has_two_colours && is_torus && lattice.size[2] > 1)
        look_along_rows(lattice, mine, other, colour, first, count, out);
    else if (!lattice.has_two_colours)
        look_along_rows(lattice, mine, other, colour, first, count, out);
    else if (is_torus && lattice.size[2] == 1)
        look_along_rows(lattice, mine, other, colour, first, count, out);
    else if (is_torus && lattice.size[2] > 1)
        look_along_rows(lattice, mine, other, colour, first, count, out);
    else
        look_along_rows(lattice, mine, other, colour, first, count, out);
    for (uint32_t at = count; count % BLOCK_WORDS != 0 && at < count + BLOCK_WORDS; at += LANES) {
        store_words(out->valid + at, (word){0});
        for (int bit = 0; bit < KOSHI_ISING_LEVEL_BITS; bit++)
            store_words(out->level[bit] + at, (word){0});
    }
}

static void update_chunk(const koshi_ising_chain *chain, koshi_ising_stream stream, uint32_t *mine,
                         const uint32_t *other, uint32_t first, uint32_t count, const chunk *around,
                         koshi_ising_sample *sample) {
    tally bond_sum = {0}, even_ups = {0}, odd_ups = {0};
    for (uint32_t block = 0; block < count; block += BLOCK_WORDS) {
        koshi_ising_sites sites[4];
        word flip[4];
        for (int v = 0; v < 4; v++) {
            const uint32_t at = block + v * LANES;
            sites[v].spin = load_words(mine + first + at);
            sites[v].valid = load_words(around->valid + at);
            for (int bit = 0; bit < KOSHI_ISING_LEVEL_BITS; bit++)
                sites[v].level[bit] = load_words(around->level[bit] + at);
        }
        koshi_ising_decide(chain, &stream, (first + block) / 4, sites, flip);
        for (int v = 0; v < 4; v++)
            store_words(mine + first + block + v * LANES, sites[v].spin ^ flip[v]);
        for (int v = 0; sample && v < 4 && block + v * LANES < count; v++) {
            bond_sum += koshi_ising_bond_sum_change(&sites[v], flip[v], chain->lattice.dimensions);
            odd_ups += count_set(sites[v].spin ^ flip[v]);
            even_ups += count_set(load_words(other + first + block + v * LANES));
        }
    }
    for (int lane = 0; sample && lane < LANES; lane++) {
        sample->bond_sum += bond_sum[lane];
        sample->ups += even_ups[lane] + odd_ups[lane];
        sample->odd_ups += chain->antiferromagnetic ? odd_ups[lane] : 0;
    }
}

/* Sites of one colour may share a word, which a team must therefore change atomically. */
KOSHI_ISING_INLINE int update_seam_chunk(const koshi_ising_worker *worker, int dimensions,
                                         const koshi_ising_seam_site *sites, int count, const uint32_t *random) {
    const koshi_ising_chain *chain = worker->chain;
    uint32_t *words = (uint32_t *)(worker->pool + chain->spins_at), flips[CHUNK_WORDS];
    int bond_sum = 0;
    for (int k = 0; k < count; k++)
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the caller has drawn `count` numbers
        flips[k] = (uint32_t)koshi_ising_seam_flips(chain, dimensions, words, &sites[k], random[k], &bond_sum)
                   << sites[k].bit[KOSHI_ISING_SEAM_SELF];
    for (int k = 0; k < count; k++)
        if (worker->team == 1)
            words[sites[k].word[KOSHI_ISING_SEAM_SELF]] ^= flips[k];
        else if (flips[k])
            __atomic_fetch_xor(&words[sites[k].word[KOSHI_ISING_SEAM_SELF]], flips[k], __ATOMIC_RELAXED);
    return bond_sum;
}

/* Returns the sum of the bonds that this thread's seam sites measure. */
static int64_t update_seams(const koshi_ising_worker *worker, int64_t step) {
    const koshi_ising_chain *chain = worker->chain;
    int64_t bond_sum = 0;
    for (int colour = 0; colour < chain->colours; colour++) {
        const koshi_ising_stream stream = koshi_ising_stream_of(chain, step, KOSHI_ISING_FOR_SEAMS + colour);
        const koshi_ising_seam_site *sites =
            (const koshi_ising_seam_site *)(worker->pool + chain->order_at) + chain->colour_start[colour];
        const int32_t all = chain->colour_start[colour + 1] - chain->colour_start[colour];
        const int64_t end = koshi_ising_part_start(worker, worker->thread + 1, all, BLOCK_WORDS);
        for (int64_t first = koshi_ising_part_start(worker, worker->thread, all, BLOCK_WORDS); first < end;
             first += CHUNK_WORDS) {
            uint32_t random[CHUNK_WORDS];
            const int count = (int)(end - first < CHUNK_WORDS ? end - first : CHUNK_WORDS);
            draw_groups(&stream, (uint32_t)(first / 4), (count + 3) / 4, random);
            bond_sum += chain->lattice.dimensions == 3   ? update_seam_chunk(worker, 3, sites + first, count, random)
                        : chain->lattice.dimensions == 2 ? update_seam_chunk(worker, 2, sites + first, count, random)
                                                         : update_seam_chunk(worker, 1, sites + first, count, random);
        }
        koshi_ising_meet(worker);
    }
    return bond_sum;
}

koshi_ising_sample KOSHI_SIMD_NAME(koshi_ising_step_packed)(const koshi_ising_worker *worker, int64_t step) {
    const koshi_ising_chain *chain = worker->chain;
    const koshi_ising_lattice *lattice = &chain->lattice;
    uint32_t *planes = (uint32_t *)(worker->pool + chain->spins_at) + KOSHI_ISING_GUARD_WORDS;
    const int64_t words = (int64_t)lattice->rows * lattice->row_words;
    const int64_t begin = koshi_ising_part_start(worker, worker->thread, words, BLOCK_WORDS);
    const int64_t end = koshi_ising_part_start(worker, worker->thread + 1, words, BLOCK_WORDS);
    koshi_ising_sample sample = {worker->thread == 0 ? chain->bond_sum_base : 0};
    for (int colour = 0; colour < 2; colour++) {
        uint32_t *mine = planes + colour * lattice->plane_words;
        const uint32_t *other = planes + !colour * lattice->plane_words;
        for (int64_t first = begin; first < end; first += CHUNK_WORDS) {
            chunk around;
            const uint32_t count = (uint32_t)(end - first < CHUNK_WORDS ? end - first : CHUNK_WORDS);
            look_around(lattice, mine, other, colour, (uint32_t)first, count, &around);
            update_chunk(chain, koshi_ising_stream_of(chain, step, colour), mine, other, (uint32_t)first, count,
                         &around, colour ? &sample : NULL);
        }
        koshi_ising_meet(worker);
        if (colour == 0)
            sample.bond_sum += update_seams(worker, step);
    }
    if (koshi_ising_mode_is_due(chain, step))
        koshi_ising_survey_words(chain, lattice, planes, (const koshi_ising_phase *)(worker->pool + chain->phases_at),
                                 (uint32_t)begin, (uint32_t)(end - begin), sample.mode);
    return sample;
}
