/* The textbook loops, one site at a time, which the other back ends must match bit for bit. */
#include "kernels/ising/plan.h"

#include "kernels/ising/seams.h"
#include "kernels/ising/whole.h"

#include <string.h>

typedef struct {
    koshi_ising_plan *plan;
    char *pool;
    uint8_t **spins; /* [slot][site]: 1 for up, 0 for down */
    int32_t *cluster;
    bool *visited;
} reference_engine;

enum { NO_SITE = -1 };

/* `way` is 1 or -1. */
static int64_t neighbour(const koshi_ising_lattice *lattice, int64_t site, int axis, int way) {
    int64_t stride = 1;
    for (int lower = 0; lower < axis; lower++)
        stride *= lattice->size[lower];
    if (lattice->boundary == KOSHI_ISING_HELICAL)
        return (site + way * stride + lattice->sites) % lattice->sites;
    const int64_t length = lattice->size[axis], from = site / stride % length, to = from + way;
    if (lattice->boundary == KOSHI_ISING_OPEN && (to < 0 || to >= length))
        return NO_SITE;
    return site + ((to + length) % length - from) * stride;
}

static uint32_t threshold_at(const koshi_ising_chain *chain, const uint8_t *spins, int64_t site) {
    int level = 0;
    for (int axis = 0; axis < chain->lattice.dimensions; axis++)
        for (int way = -1; way <= 1; way += 2) {
            const int64_t other = neighbour(&chain->lattice, site, axis, way);
            level += other == NO_SITE ? 1 : 2 * (spins[other] != spins[site]);
        }
    return chain->threshold[spins[site]][level];
}

static int colour_of(const koshi_ising_lattice *lattice, int64_t site) {
    const int64_t row = site / lattice->size[0];
    return (int)((site % lattice->size[0] + row % lattice->size[1] + row / lattice->size[1]) % 2);
}

static bool is_on_seam(const koshi_ising_lattice *lattice, int64_t site) {
    for (int axis = 0; !lattice->has_two_colours && axis < lattice->dimensions; axis++)
        if (colour_of(lattice, neighbour(lattice, site, axis, 1)) == colour_of(lattice, site))
            return true;
    return false;
}

/* The sites x, x + 2, ... that one word of a packed lattice holds. */
static void update_word(const koshi_ising_chain *chain, const koshi_ising_stream *stream, uint8_t *spins, int64_t row,
                        int x) {
    const koshi_ising_lattice *lattice = &chain->lattice;
    const uint32_t word = (uint32_t)row * lattice->row_words + x / 64;
    uint32_t planes[KOSHI_ISING_PLANES], next_draw = KOSHI_ISING_PLANES;
    for (int plane = 0; plane < KOSHI_ISING_PLANES; plane++)
        planes[plane] = koshi_ising_draw(stream, word / 4, plane).word[word % 4];
    for (int bit = 0; bit < 32 && x + 2 * bit < lattice->size[0]; bit++) {
        const int64_t site = row * lattice->size[0] + x + 2 * bit;
        if (is_on_seam(lattice, site))
            continue;
        const uint32_t threshold = threshold_at(chain, spins, site);
        uint32_t random = 0;
        for (int plane = 0; plane < KOSHI_ISING_PLANES; plane++)
            random |= (planes[plane] >> bit & 1) << (31 - plane);
        if (threshold != KOSHI_ISING_CERTAIN && random == (threshold & ~KOSHI_ISING_LOW_BITS))
            random |= koshi_ising_draw(stream, word / 4, next_draw++).word[word % 4] & KOSHI_ISING_LOW_BITS;
        spins[site] ^= threshold == KOSHI_ISING_CERTAIN || random < threshold;
    }
}

static void sweep_plane(const koshi_ising_chain *chain, uint8_t *spins, int64_t step, int colour) {
    const koshi_ising_lattice *lattice = &chain->lattice;
    const koshi_ising_stream stream = koshi_ising_stream_of(chain, step, colour);
    for (int64_t row = 0; row < lattice->rows; row++)
        for (int x = colour ^ colour_of(lattice, row * lattice->size[0]); x < lattice->size[0]; x += 64)
            update_word(chain, &stream, spins, row, x);
}

static void sweep_in_order(const koshi_ising_chain *chain, uint8_t *spins, const void *order, int64_t step) {
    for (int colour = 0; colour < chain->colours; colour++) {
        const koshi_ising_stream stream =
            koshi_ising_stream_of(chain, step, colour + (chain->packed ? KOSHI_ISING_FOR_SEAMS : 0));
        for (int32_t k = 0; k < chain->colour_start[colour + 1] - chain->colour_start[colour]; k++) {
            const int32_t entry = chain->colour_start[colour] + k;
            const int64_t site =
                chain->packed ? ((const koshi_ising_seam_site *)order)[entry].site : ((const int32_t *)order)[entry];
            const uint32_t threshold = threshold_at(chain, spins, site);
            spins[site] ^=
                threshold == KOSHI_ISING_CERTAIN || koshi_ising_draw(&stream, k / 4, 0).word[k % 4] < threshold;
        }
    }
}

static void step_locally(const reference_engine *engine, const koshi_ising_chain *chain, int64_t step) {
    uint8_t *spins = engine->spins[chain->slot];
    if (chain->packed)
        sweep_plane(chain, spins, step, 0);
    sweep_in_order(chain, spins, engine->pool + chain->order_at, step);
    if (chain->packed)
        sweep_plane(chain, spins, step, 1);
    int64_t ups = 0;
    for (int64_t site = 0; site < chain->lattice.sites; site++)
        ups += spins[site];
    if (chain->turns && koshi_ising_turns_over(chain, step, ups))
        for (int64_t site = 0; site < chain->lattice.sites; site++)
            spins[site] ^= 1;
}

/* Lists and marks the sites that bonds join to `seed`, and returns their number. Visited sites are never compared, so
 * clusters may be flipped as they are found. */
static int32_t grow(reference_engine *engine, const koshi_ising_chain *chain, const koshi_ising_stream *stream,
                    int32_t seed) {
    const uint8_t *spins = engine->spins[chain->slot];
    int32_t size = 0;
    engine->cluster[size++] = seed;
    engine->visited[seed] = true;
    for (int32_t member = 0; member < size; member++)
        for (int axis = 0; axis < chain->lattice.dimensions; axis++)
            for (int way = -1; way <= 1; way += 2) {
                const int64_t site = engine->cluster[member], other = neighbour(&chain->lattice, site, axis, way);
                if (other == NO_SITE || engine->visited[other] ||
                    (spins[site] != spins[other]) != chain->antiferromagnetic ||
                    koshi_ising_draw(stream, (uint32_t)(way > 0 ? site : other), 0).word[axis] >= chain->bond_threshold)
                    continue;
                engine->visited[other] = true;
                engine->cluster[size++] = (int32_t)other;
            }
    return size;
}

static void step_swendsen_wang(reference_engine *engine, const koshi_ising_chain *chain, int64_t step) {
    uint8_t *spins = engine->spins[chain->slot];
    const koshi_ising_stream stream = koshi_ising_stream_of(chain, step, KOSHI_ISING_FOR_BONDS);
    for (int32_t lowest = 0; lowest < chain->lattice.sites; lowest++) {
        if (engine->visited[lowest])
            continue;
        const int32_t size = grow(engine, chain, &stream, lowest);
        bool flips = koshi_ising_draw(&stream, lowest, 0).word[3] & 1;
        for (int32_t member = 0; flips && chain->pin_threshold && member < size; member++) {
            const int32_t site = engine->cluster[member];
            flips = spins[site] != chain->favoured_spin ||
                    koshi_ising_draw(&stream, site, 0).word[3] >> 1 >= chain->pin_threshold;
        }
        for (int32_t member = 0; member < size; member++)
            spins[engine->cluster[member]] ^= flips;
    }
    memset(engine->visited, 0, (size_t)chain->lattice.sites);
}

static void step_wolff(reference_engine *engine, const koshi_ising_chain *chain) {
    koshi_ising_wolff *state = &engine->plan->wolff[chain->index];
    int32_t size;
    do {
        const koshi_ising_stream stream = koshi_ising_stream_of(chain, state->clusters, KOSHI_ISING_FOR_BONDS);
        size = grow(engine, chain, &stream, koshi_ising_wolff_seed(chain, state->clusters));
        for (int32_t member = 0; member < size; member++) {
            engine->spins[chain->slot][engine->cluster[member]] ^= 1;
            engine->visited[engine->cluster[member]] = false;
        }
    } while (!koshi_ising_wolff_count(chain, state, size));
}

static int64_t coordinate(const koshi_ising_lattice *lattice, int64_t site, int axis) {
    for (int lower = 0; lower < axis; lower++)
        site /= lattice->size[lower];
    return site % lattice->size[axis];
}

static koshi_ising_sample measure(const reference_engine *engine, const koshi_ising_chain *chain, int64_t step) {
    const koshi_ising_lattice *lattice = &chain->lattice;
    const koshi_ising_phase *phases = (const koshi_ising_phase *)(engine->pool + chain->phases_at);
    const uint8_t *spins = engine->spins[chain->slot];
    koshi_ising_sample sample = {0};
    for (int64_t site = 0; site < lattice->sites; site++) {
        const bool odd = chain->antiferromagnetic && colour_of(lattice, site);
        sample.ups += spins[site];
        sample.odd_ups += odd && spins[site];
        if (step % chain->mode_interval == 0)
            koshi_ising_add_mode(phases, (uint32_t)coordinate(lattice, site, lattice->longest_axis),
                                 spins[site] != odd ? 1 : -1, sample.mode);
        for (int axis = 0; axis < lattice->dimensions; axis++) {
            const int64_t other = neighbour(lattice, site, axis, 1);
            if (other != NO_SITE)
                sample.bond_sum += spins[site] == spins[other] ? 1 : -1;
        }
    }
    return sample;
}

static koshi_status open_engine(koshi_arena *arena, koshi_ising_plan *plan, void **out) {
    reference_engine *engine;
    KOSHI_NEW(arena, engine, 1);
    *out = engine;
    engine->plan = plan;
    KOSHI_TRY(koshi_ising_make_pool(arena, plan, &engine->pool));
    KOSHI_NEW(arena, engine->spins, plan->chain_count);
    int64_t largest_cluster = 0;
    for (const koshi_ising_chain *chain = plan->chains; chain < plan->chains + plan->chain_count; chain++) {
        const koshi_ising_state start = {&chain->lattice, chain->packed, engine->pool + chain->spins_at};
        KOSHI_NEW(arena, engine->spins[chain->index], chain->lattice.sites);
        for (int64_t site = 0; site < chain->lattice.sites; site++)
            engine->spins[chain->index][site] = koshi_ising_is_up(&start, site);
        if (!chain->packed && chain->lattice.sites > largest_cluster)
            largest_cluster = chain->lattice.sites;
    }
    KOSHI_NEW(arena, engine->cluster, largest_cluster);
    KOSHI_NEW(arena, engine->visited, largest_cluster);
    return KOSHI_OK;
}

static koshi_status advance(void *context, int64_t first, int count, koshi_ising_sample *samples) {
    reference_engine *engine = context;
    for (int c = 0; c < engine->plan->chain_count; c++) {
        const koshi_ising_chain *chain = &engine->plan->chains[c];
        for (int64_t step = first; step < first + count && step < chain->steps; step++) {
            if (chain->algorithm == KOSHI_ISING_WOLFF)
                step_wolff(engine, chain);
            else if (chain->algorithm == KOSHI_ISING_SWENDSEN_WANG)
                step_swendsen_wang(engine, chain, step);
            else
                step_locally(engine, chain, step);
            samples[(size_t)c * count + (step - first)] = measure(engine, chain, step);
        }
    }
    return KOSHI_OK;
}

static koshi_status read_state(void *context, int chain, koshi_ising_state *state) {
    const reference_engine *engine = context;
    *state = (koshi_ising_state){&engine->plan->chains[chain].lattice, false,
                                 engine->spins[engine->plan->chains[chain].slot]};
    return KOSHI_OK;
}

static koshi_status move(void *context, int index, void *spins, bool inward) {
    const reference_engine *engine = context;
    const koshi_ising_chain *chain = &engine->plan->chains[index];
    if (!inward) /* the pool still has the start, with its marks of the edges */
        memcpy(spins, engine->pool + chain->spins_at, (size_t)koshi_ising_spin_bytes(&engine->plan->settings[index]));
    for (int64_t site = 0; site < chain->lattice.sites; site++)
        if (inward)
            engine->spins[chain->slot][site] =
                koshi_ising_is_up(&(koshi_ising_state){&chain->lattice, chain->packed, spins}, site);
        else
            koshi_ising_set_spin(chain, spins, site, engine->spins[chain->slot][site]);
    return KOSHI_OK;
}

static koshi_status correlate(void *context, int first, int count, int reach, int64_t *sums) {
    const reference_engine *engine = context;
    for (const koshi_ising_chain *chain = &engine->plan->chains[first]; count-- > 0; chain++) {
        const koshi_ising_lattice *lattice = &chain->lattice;
        const uint8_t *spins = engine->spins[chain->slot];
        for (int axis = 0; axis < lattice->dimensions; sums += lattice->size[axis++] + reach + 1)
            for (int64_t site = 0; site < lattice->sites; site++) {
                sums[coordinate(lattice, site, axis)] +=
                    spins[site] != (chain->antiferromagnetic && colour_of(lattice, site));
                for (int64_t r = 0, other = site; r <= reach && 2 * r <= lattice->size[axis] && other != NO_SITE;
                     r++, other = neighbour(lattice, other, axis, 1))
                    sums[lattice->size[axis] + r] += spins[site] != spins[other];
            }
    }
    return KOSHI_OK;
}

const koshi_ising_backend koshi_ising_reference = {open_engine, advance, read_state, NULL, move, NULL, correlate};
