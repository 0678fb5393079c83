/* Metropolis and heat bath. A large lattice takes a launch for each colour; a small one stays with one block for a
 * whole batch of steps. */
#include "kernels/ising/cuda/measure.cuh"
#include "kernels/ising/seams.h"

typedef uint32_t word;
typedef int tally;
enum { WORDS_IN_REGISTERS = 4 };

KOSHI_ISING_INLINE word all_if(bool holds) {
    return holds ? ~0U : 0;
}

KOSHI_ISING_INLINE bool any_set(word bits) {
    return bits;
}

KOSHI_ISING_INLINE int count_set(word bits) {
    return __popc(bits);
}

KOSHI_ISING_INLINE word load_words(const uint32_t *from) {
    return *from;
}

KOSHI_ISING_INLINE void draw_words(const koshi_ising_stream *stream, uint32_t group, uint32_t draw, word out[4]) {
    const koshi_philox_block block = koshi_ising_draw(stream, group, draw);
#pragma unroll
    for (int w = 0; w < 4; w++)
        out[w] = block.word[w];
}

#include "kernels/ising/packed.h"

KOSHI_ISING_INLINE uint32_t *plane_of(const koshi_ising_launch &launch, const koshi_ising_chain &chain, int colour) {
    return reinterpret_cast<uint32_t *>(launch.pool + chain.spins_at) + KOSHI_ISING_GUARD_WORDS +
           colour * chain.lattice.plane_words;
}

KOSHI_ISING_INLINE int count_set(uint4 words) {
    return __popc(words.x) + __popc(words.y) + __popc(words.z) + __popc(words.w);
}

/* The words of a group may lie in up to four rows, and the last group may run past the last row. */
KOSHI_ISING_INLINE void look_around_group(const koshi_ising_lattice &lattice, const uint32_t *other, int colour,
                                          uint32_t group, uint4 spins, koshi_ising_sites sites[4]) {
    const uint32_t spin[4] = {spins.x, spins.y, spins.z, spins.w}, first_row = 4 * group / lattice.row_words;
    uint32_t at = 4 * group - first_row * lattice.row_words;
    uint32_t z = lattice.dimensions > 2 ? first_row / lattice.size[1] : 0, y = first_row - z * lattice.size[1];
    koshi_ising_row row = koshi_ising_row_at(&lattice, other, colour, y, z);
    word within = ~0U;
#pragma unroll
    for (int w = 0; w < 4; w++, at++) {
        if (w > 0 && at == lattice.row_words) {
            at = 0;
            if (++y == static_cast<uint32_t>(lattice.size[1]))
                y = 0, z++;
            if (z == static_cast<uint32_t>(lattice.size[2]))
                z = 0, within = 0;
            row = koshi_ising_row_at(&lattice, other, colour, y, z);
        }
        sites[w] = koshi_ising_look_around(&row, spin[w], at, at, lattice.row_words);
        sites[w].valid &= within;
    }
}

/* Ends the last pass. Each thread reads the groups that it has just written, so it need not wait for others. Whether
 * it is due is found before the pass, where the wait for that load is hidden. */
KOSHI_ISING_INLINE void survey_packed(const koshi_ising_launch &launch, const koshi_ising_chain &chain, int64_t step) {
    const koshi_ising_lattice lattice = chain.lattice;
    int64_t mode[2] = {};
    for (uint32_t group = thread_in_chain(); group < lattice.groups; group += threads_in_chain())
        koshi_ising_survey_words(&chain, &lattice, plane_of(launch, chain, 0), phases_of(launch, chain), 4 * group, 4,
                                 mode);
    record_mode(sample_of(launch, chain, step), mode);
}

/* Once the step's sample is complete. The host corrects that. */
KOSHI_ISING_INLINE void offer_turn(const koshi_ising_launch &launch, const koshi_ising_chain &chain, int64_t step) {
    const volatile int64_t &ups = sample_of(launch, chain, step).ups;
    if (!koshi_ising_turns_over(&chain, step, ups))
        return;
    const uint32_t fours = chain.packed ? chain.lattice.groups : static_cast<uint32_t>((chain.lattice.sites + 3) / 4);
    for (uint32_t four = thread_in_chain(); four < fours; four += threads_in_chain())
        koshi_ising_turn_stretch(&chain, launch.pool + chain.spins_at, 4 * four, 4);
}

KOSHI_ISING_INLINE void turn_resident(const koshi_ising_launch &launch, const koshi_ising_chain &chain, int64_t step) {
    if (!chain.turns)
        return;
    __syncthreads();
    offer_turn(launch, chain, step);
    __syncthreads();
}

extern "C" __global__ void __launch_bounds__(KOSHI_ISING_BLOCK) ising_turn_over(koshi_ising_launch launch) {
    const koshi_ising_chain &chain = launch.chains[blockIdx.y];
    const int64_t step = launch.clock->step + launch.offset;
    if (chain.turns && step < chain.steps)
        offer_turn(launch, chain, step);
}

/* A thread to a site, as there are few. Returns the sum of the bonds that this thread's sites measure. */
KOSHI_ISING_INLINE int update_seam(const koshi_ising_launch &launch, const koshi_ising_chain &chain, int64_t step,
                                   int colour) {
    uint32_t *words = reinterpret_cast<uint32_t *>(launch.pool + chain.spins_at);
    const koshi_ising_seam_site *sites =
        reinterpret_cast<const koshi_ising_seam_site *>(launch.pool + chain.order_at) + chain.colour_start[colour];
    const unsigned count = chain.colour_start[colour + 1] - chain.colour_start[colour];
    const koshi_ising_stream stream = koshi_ising_stream_of(&chain, step, KOSHI_ISING_FOR_SEAMS + colour);
    int bond_sum = 0;
    for (unsigned k = thread_in_chain(); k < count; k += threads_in_chain()) {
        const koshi_ising_seam_site site = sites[k];
        const koshi_philox_block random = koshi_ising_draw(&stream, k / 4, 0);
        const uint32_t even = k & 2 ? random.word[2] : random.word[0], odd = k & 2 ? random.word[3] : random.word[1];
        if (koshi_ising_seam_flips(&chain, chain.lattice.dimensions, words, &site, k & 1 ? odd : even, &bond_sum))
            atomicXor(&words[site.word[KOSHI_ISING_SEAM_SELF]], 1U << site.bit[KOSHI_ISING_SEAM_SELF]);
    }
    return bond_sum;
}

extern "C" __global__ void __launch_bounds__(KOSHI_ISING_BLOCK) ising_seam_colour(koshi_ising_launch launch) {
    const koshi_ising_chain &chain = launch.chains[blockIdx.y];
    const int64_t step = launch.clock->step + launch.offset;
    if (step >= chain.steps)
        return;
    const int bond_sum = warp_sum(update_seam(launch, chain, step, launch.colour));
    if (threadIdx.x % 32 == 0 && bond_sum != 0)
        add_to(&sample_of(launch, chain, step).bond_sum, bond_sum);
}

/* The last pass adds `bond_sum` to what it measures. */
KOSHI_ISING_INLINE void update_packed(const koshi_ising_launch &launch, const koshi_ising_chain &chain,
                                      const koshi_ising_lattice &lattice, int64_t step, int colour, int bond_sum) {
    uint4 *mine = reinterpret_cast<uint4 *>(plane_of(launch, chain, colour));
    const uint32_t *other = plane_of(launch, chain, !colour);
    const koshi_ising_stream stream = koshi_ising_stream_of(&chain, step, colour);
    const bool with_mode = koshi_ising_mode_is_due(&chain, step);
    int even_ups = 0, odd_ups = 0;
    for (uint32_t group = thread_in_chain(); group < lattice.groups; group += threads_in_chain()) {
        koshi_ising_sites sites[4];
        word flip[4];
        look_around_group(lattice, other, colour, group, mine[group], sites);
        koshi_ising_decide(&chain, &stream, group, sites, flip);
        const uint4 updated = {sites[0].spin ^ flip[0], sites[1].spin ^ flip[1], sites[2].spin ^ flip[2],
                               sites[3].spin ^ flip[3]};
        mine[group] = updated;
        if (colour == 0)
            continue;
#pragma unroll
        for (int w = 0; w < 4; w++)
            bond_sum += koshi_ising_bond_sum_change(&sites[w], flip[w], lattice.dimensions);
        odd_ups += count_set(updated);
        even_ups += count_set(reinterpret_cast<const uint4 *>(other)[group]);
    }
    if (colour == 0)
        return;
    if (with_mode)
        survey_packed(launch, chain, step);
    record(launch, chain, step, bond_sum, even_ups + odd_ups, odd_ups, chain.bond_sum_base);
}

/* Known at compile time, so that lattices without seams pay nothing for them. */
template <bool SEAMS>
KOSHI_ISING_INLINE koshi_ising_lattice lattice_of(const koshi_ising_chain &chain) {
    koshi_ising_lattice lattice = chain.lattice;
    lattice.has_two_colours = !SEAMS;
    return lattice;
}

template <bool SEAMS>
KOSHI_ISING_INLINE void pass_over_colour(const koshi_ising_launch &launch) {
    const koshi_ising_chain &chain = launch.chains[blockIdx.y];
    const int64_t step = launch.clock->step + launch.offset;
    if (step < chain.steps)
        update_packed(launch, chain, lattice_of<SEAMS>(chain), step, launch.colour, 0);
}

template <bool SEAMS>
KOSHI_ISING_INLINE void stay_resident(const koshi_ising_launch &launch) {
    const koshi_ising_chain &chain = launch.chains[blockIdx.y];
    const koshi_ising_lattice lattice = lattice_of<SEAMS>(chain);
    for (int64_t pass = 2 * launch.clock->first, end = 2 * end_of_batch(launch, chain); pass < end; pass++) {
        int bond_sum = 0;
        for (int colour = 0; SEAMS && pass & 1 && colour < chain.colours; colour++) {
            bond_sum += update_seam(launch, chain, pass / 2, colour);
            __syncthreads();
        }
        update_packed(launch, chain, lattice, pass / 2, pass & 1, bond_sum);
        __syncthreads();
        if (pass & 1)
            turn_resident(launch, chain, pass / 2);
    }
}

extern "C" __global__ void __launch_bounds__(KOSHI_ISING_BLOCK, 2) ising_packed_colour(koshi_ising_launch launch) {
    pass_over_colour<false>(launch);
}

extern "C" __global__ void __launch_bounds__(KOSHI_ISING_BLOCK, 2) ising_seamed_colour(koshi_ising_launch launch) {
    pass_over_colour<true>(launch);
}

extern "C" __global__ void __launch_bounds__(KOSHI_ISING_RESIDENT_BLOCK)
    ising_packed_resident(koshi_ising_launch launch) {
    stay_resident<false>(launch);
}

extern "C" __global__ void __launch_bounds__(KOSHI_ISING_RESIDENT_BLOCK)
    ising_seamed_resident(koshi_ising_launch launch) {
    stay_resident<true>(launch);
}

/* The same chain as ising_packed_colour gives, for the commonest case: Metropolis without a field on a periodic square
 * lattice whose rows are whole groups. Only sites with no or one unsatisfied bond have to draw. */
template <bool MEASURE>
KOSHI_ISING_INLINE void update_square(const koshi_ising_launch &launch) {
    const koshi_ising_chain &chain = launch.chains[blockIdx.y];
    const int64_t step = launch.clock->step + launch.offset;
    const uint32_t groups = chain.lattice.groups, row_groups = chain.lattice.row_words / 4;
    uint4 *__restrict__ mine = reinterpret_cast<uint4 *>(plane_of(launch, chain, MEASURE));
    const uint4 *__restrict__ other = reinterpret_cast<const uint4 *>(plane_of(launch, chain, !MEASURE));
    const koshi_ising_stream stream = koshi_ising_stream_of(&chain, step, MEASURE);
    const word invert = all_if(chain.antiferromagnetic);
    const bool with_mode = MEASURE && koshi_ising_mode_is_due(&chain, step);
    const koshi_ising_class settled = chain.classes[chain.antiferromagnetic],
                            restless = chain.classes[!chain.antiferromagnetic];
    if (step >= chain.steps)
        return;

    const uint32_t rows_per_turn = threads_in_chain() / row_groups, groups_over = threads_in_chain() % row_groups;
    uint32_t y = thread_in_chain() / row_groups, at = thread_in_chain() % row_groups;
    int unsatisfied = 0, even_ups = 0, odd_ups = 0;
    for (uint32_t group = thread_in_chain(); group < groups; group += threads_in_chain()) {
        const bool starts_odd = (y + MEASURE) & 1;
        const uint4 spins = mine[group], beside = other[group];
        const uint4 above = other[group >= row_groups ? group - row_groups : group + groups - row_groups];
        const uint4 below = other[group + row_groups < groups ? group + row_groups : at];
        const uint32_t next = at + 1 < row_groups ? group + 1 : group - at,
                       previous = (at ? group : group + row_groups) - 1;
        const word carry = reinterpret_cast<const word *>(other)[starts_odd ? 4 * next : 4 * previous + 3];
        const word spin[4] = {spins.x, spins.y, spins.z, spins.w},
                   row[6] = {carry, beside.x, beside.y, beside.z, beside.w, carry};
        const word up[4] = {above.x, above.y, above.z, above.w}, down[4] = {below.x, below.y, below.z, below.w};
        word flip[4], tied[4], has_one[4], random[4];
#pragma unroll
        for (int w = 0; w < 4; w++) {
            const word side = __funnelshift_r(starts_odd ? row[w + 1] : row[w], starts_odd ? row[w + 2] : row[w + 1],
                                              starts_odd ? 1 : 31);
            const word partner = spin[w] ^ invert;
            const word a = partner ^ up[w], b = partner ^ down[w], c = partner ^ row[w + 1], d = partner ^ side;
            const word sum = a ^ b ^ c, two = koshi_ising_majority(a, b, c), other_two = sum & d;
            has_one[w] = sum ^ d;
            flip[w] = two | other_two;
            tied[w] = ~flip[w];
            if (MEASURE) /* sites that are sure to flip end with 4 - u unsatisfied bonds; the others are added below */
                unsatisfied += 2 * __popc((two ^ other_two) & ~has_one[w]) + __popc(has_one[w]);
        }
        const word sure[4] = {flip[0], flip[1], flip[2], flip[3]};
#pragma unroll
        for (int plane = 0; plane < KOSHI_ISING_PLANES; plane++) {
            draw_words(&stream, group, plane, random);
#pragma unroll
            for (int w = 0; w < 4; w++) {
                const word top = (has_one[w] & restless.top[plane]) | (~has_one[w] & settled.top[plane]);
                flip[w] |= tied[w] & top & ~random[w];
                tied[w] &= ~(top ^ random[w]);
            }
        }
        for (uint32_t draw = KOSHI_ISING_PLANES; tied[0] | tied[1] | tied[2] | tied[3]; draw++) {
            draw_words(&stream, group, draw, random);
#pragma unroll
            for (int w = 0; w < 4; w++) {
                const word bit = tied[w] & -tied[w];
                if ((random[w] & KOSHI_ISING_LOW_BITS) < (has_one[w] & bit ? restless.low : settled.low))
                    flip[w] |= bit;
                tied[w] ^= bit;
            }
        }
        const uint4 updated = {spin[0] ^ flip[0], spin[1] ^ flip[1], spin[2] ^ flip[2], spin[3] ^ flip[3]};
        mine[group] = updated;
        if (MEASURE) {
#pragma unroll
            for (int w = 0; w < 4; w++)
                unsatisfied +=
                    2 * __popc(flip[w] & ~sure[w] & has_one[w]) + 4 * __popc(flip[w] & ~sure[w] & ~has_one[w]);
            odd_ups += count_set(updated);
            even_ups += count_set(beside);
        }
        y += rows_per_turn;
        at += groups_over;
        if (at >= row_groups)
            at -= row_groups, y++;
    }
    if (with_mode)
        survey_packed(launch, chain, step);
    if (MEASURE)
        record(launch, chain, step, invert ? 2 * unsatisfied : -2 * unsatisfied, even_ups + odd_ups, odd_ups,
               invert ? -chain.lattice.bonds : chain.lattice.bonds);
}

extern "C" __global__ void __launch_bounds__(KOSHI_ISING_BLOCK, 2) ising_square_colour(koshi_ising_launch launch) {
    if (launch.colour)
        update_square<true>(launch);
    else
        update_square<false>(launch);
}

KOSHI_ISING_INLINE void update_sites(const koshi_ising_launch &launch, const koshi_ising_chain &chain,
                                     const koshi_ising_lattice &lattice, int64_t step, int colour) {
    uint8_t *spins = reinterpret_cast<uint8_t *>(launch.pool + chain.spins_at);
    const int32_t *order = reinterpret_cast<const int32_t *>(launch.pool + chain.order_at) + chain.colour_start[colour];
    const unsigned count = chain.colour_start[colour + 1] - chain.colour_start[colour];
    const koshi_ising_stream stream = koshi_ising_stream_of(&chain, step, colour);
    for (unsigned group = thread_in_chain(); 4 * group < count; group += threads_in_chain()) {
        const koshi_philox_block random = koshi_ising_draw(&stream, group, 0);
#pragma unroll
        for (unsigned k = 0; k < 4; k++)
            if (4 * group + k < count)
                koshi_ising_update_site(&lattice, chain.threshold, spins, order[4 * group + k], random.word[k]);
    }
}

extern "C" __global__ void __launch_bounds__(KOSHI_ISING_BLOCK) ising_sites_colour(koshi_ising_launch launch) {
    const koshi_ising_chain &chain = launch.chains[blockIdx.y];
    const koshi_ising_lattice lattice = chain.lattice;
    const int64_t step = launch.clock->step + launch.offset;
    if (step < chain.steps)
        update_sites(launch, chain, lattice, step, launch.colour);
}

extern "C" __global__ void __launch_bounds__(KOSHI_ISING_RESIDENT_BLOCK)
    ising_sites_resident(koshi_ising_launch launch) {
    const koshi_ising_chain &chain = launch.chains[blockIdx.y];
    const koshi_ising_lattice lattice = chain.lattice;
    for (int64_t step = launch.clock->first, end = end_of_batch(launch, chain); step < end; step++) {
        for (int colour = 0; colour < chain.colours; colour++) {
            update_sites(launch, chain, lattice, step, colour);
            __syncthreads();
        }
        measure_sites(launch, chain, lattice, reinterpret_cast<const uint8_t *>(launch.pool + chain.spins_at), step);
        turn_resident(launch, chain, step);
    }
}

KOSHI_ISING_INLINE void add_part(int64_t *total, int part) {
    part = warp_sum(part);
    if (threadIdx.x % 32 == 0 && part != 0)
        add_to(total, part);
}

#include "kernels/ising/pairs.h"

/* Along the axis that `colour` gives. A warp takes the same piece of 32 lines. */
extern "C" __global__ void __launch_bounds__(KOSHI_ISING_BLOCK) ising_correlate(koshi_ising_launch launch) {
    const koshi_ising_chain &chain = launch.chains[blockIdx.y];
    const koshi_ising_lattice lattice = chain.lattice;
    const int axis = launch.colour;
    const int64_t pieces = (lattice.size[axis] + 63) / 64, bundles = (lattice.sites / lattice.size[axis] + 31) / 32;
    int64_t *sums = launch.sums + blockIdx.y * koshi_ising_sums_before(&lattice, launch.reach, lattice.dimensions);
    for (int64_t task = thread_in_chain() / 32; task < pieces * bundles; task += threads_in_chain() / 32)
        koshi_ising_correlate_piece(&chain, &lattice, launch.pool + chain.spins_at, axis,
                                    task / pieces * 32 + threadIdx.x % 32, static_cast<int32_t>(task % pieces * 64),
                                    launch.reach, sums);
}

/* For one thread, at the end of a graph. */
extern "C" __global__ void ising_tick(koshi_ising_launch launch) {
    launch.clock->step += launch.offset;
}
