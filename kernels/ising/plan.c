/* From settings to chains: geometry, thresholds, keys and the layout of memory. */
#include "kernels/ising/plan.h"

#include "common/numbers.h"
#include "kernels/ising/seams.h"
#include "kernels/ising/whole.h"

#include <math.h>
#include <string.h>

enum { POOL_ALIGNMENT = 256 };

double koshi_ising_critical_coupling(int dimensions) {
    return dimensions == 2 ? log(1 + sqrt(2)) / 2 : dimensions == 3 ? 0.221654626 : INFINITY;
}

/* Dropping an axis of length 1 changes no site's index. */
static int drop_unit_axes(const koshi_ising_setting *setting, int32_t size[3]) {
    int dimensions = 0;
    size[0] = size[1] = size[2] = 1;
    for (int axis = 0; axis < 3; axis++)
        if (setting->size[axis] > 1)
            size[dimensions++] = setting->size[axis];
    return dimensions;
}

/* A helix has an odd cycle unless all its strides are odd and its length is even. */
static bool has_two_colours(const koshi_ising_setting *setting) {
    int32_t size[3];
    const int dimensions = drop_unit_axes(setting, size);
    for (int axis = 0; axis < dimensions && setting->boundary != KOSHI_ISING_OPEN; axis++)
        if (size[axis] % 2 != (setting->boundary == KOSHI_ISING_HELICAL && axis < dimensions - 1))
            return false;
    return dimensions > 0;
}

static bool is_local(const koshi_ising_setting *setting) {
    return setting->algorithm == KOSHI_ISING_METROPOLIS || setting->algorithm == KOSHI_ISING_HEAT_BATH;
}

static double site_count(const koshi_ising_setting *setting) {
    return (double)setting->size[0] * setting->size[1] * setting->size[2];
}

/* At most this many: a face for each axis whose edge may join sites of one colour. */
static double seam_sites(const koshi_ising_setting *setting) {
    double sites = 0;
    for (int axis = 0; axis < 3 && !has_two_colours(setting); axis++)
        if (setting->size[axis] > 1 && (setting->size[axis] % 2 || setting->boundary == KOSHI_ISING_HELICAL))
            sites += site_count(setting) / setting->size[axis];
    return sites;
}

/* A seam site costs as much time as a byte, and ten times the memory. */
bool koshi_ising_is_packed(const koshi_ising_setting *setting) {
    return is_local(setting) && (has_two_colours(setting) || (!setting->unpacked && site_count(setting) > 1 &&
                                                              3 * seam_sites(setting) <= site_count(setting)));
}

static double plane_words(const koshi_ising_setting *setting) {
    int32_t size[3];
    drop_unit_axes(setting, size);
    const double used = ceil(size[0] / 64.0) * size[1] * size[2];
    return (ceil(used / KOSHI_ISING_GUARD_WORDS) + 1) * KOSHI_ISING_GUARD_WORDS;
}

bool koshi_ising_fits_indices(const koshi_ising_setting *setting) {
    return koshi_ising_is_packed(setting) ? plane_words(setting) <= KOSHI_ISING_MAX_PLANE_WORDS &&
                                                seam_sites(setting) <= KOSHI_ISING_MAX_BYTE_SITES
                                          : site_count(setting) <= KOSHI_ISING_MAX_BYTE_SITES;
}

static double aligned(double bytes) {
    return ceil(bytes / POOL_ALIGNMENT) * POOL_ALIGNMENT;
}

double koshi_ising_spin_bytes(const koshi_ising_setting *setting) {
    return koshi_ising_is_packed(setting) ? (2 * plane_words(setting) + KOSHI_ISING_GUARD_WORDS) * sizeof(uint32_t)
                                          : aligned(site_count(setting));
}

double koshi_ising_order_bytes(const koshi_ising_setting *setting) {
    if (koshi_ising_is_packed(setting))
        return seam_sites(setting) * sizeof(koshi_ising_seam_site);
    return is_local(setting) ? site_count(setting) * sizeof(int32_t) : 0;
}

static int phase_count(const koshi_ising_setting *setting) {
    return koshi_min(koshi_max(setting->size[0], koshi_max(setting->size[1], setting->size[2])),
                     KOSHI_ISING_MOST_PHASES);
}

double koshi_ising_chain_bytes(const koshi_ising_setting *setting) {
    const double clusters = is_local(setting) ? 0 : (sizeof(int32_t) + 1) * aligned(site_count(setting));
    return koshi_ising_spin_bytes(setting) + aligned(koshi_ising_order_bytes(setting)) + clusters +
           aligned((double)phase_count(setting) * sizeof(koshi_ising_phase)) + sizeof(koshi_ising_chain);
}

double koshi_ising_wavenumber(const koshi_ising_setting *setting, const koshi_ising_lattice *lattice) {
    return 2 * KOSHI_PI * koshi_max(setting->harmonic, 1) /
           koshi_min(lattice->size[lattice->longest_axis], KOSHI_ISING_MOST_PHASES);
}

/* As often as costs a few per cent of the time. Along x, a packed lattice is read bit by bit. */
int koshi_ising_mode_interval(const koshi_ising_setting *setting) {
    const double sites = site_count(setting);
    if (!koshi_ising_is_packed(setting))
        return sites <= 1 << 16 ? 1 : 4;
    if (sites <= 256)
        return 4;
    if (sites >= 1 << 26)
        return 256;
    return sites >= 1 << 22 || koshi_ising_make_lattice(setting).longest_axis == 0 ? 64 : 16;
}

int koshi_ising_write_phases(const koshi_ising_plan *plan, int chain, koshi_ising_phase *phases) {
    const koshi_ising_setting *setting = &plan->settings[chain];
    const double k = koshi_ising_wavenumber(setting, &plan->chains[chain].lattice), unit = 1 << KOSHI_ISING_PHASE_BITS;
    for (int x = 0; x < phase_count(setting); x++)
        phases[x] = (koshi_ising_phase){(int32_t)lround(unit * cos(k * x)), (int32_t)lround(unit * sin(k * x))};
    return phase_count(setting);
}

koshi_ising_lattice koshi_ising_make_lattice(const koshi_ising_setting *setting) {
    koshi_ising_lattice lattice = {.boundary = setting->boundary,
                                   .has_two_colours = has_two_colours(setting),
                                   .sites = (int64_t)site_count(setting)};
    lattice.dimensions = drop_unit_axes(setting, lattice.size);
    int64_t stride = 1;
    for (int axis = 0; axis < lattice.dimensions; stride *= lattice.size[axis++]) {
        const bool open = setting->boundary == KOSHI_ISING_OPEN;
        lattice.longest_axis = lattice.size[axis] >= lattice.size[lattice.longest_axis] ? axis : lattice.longest_axis;
        lattice.bonds += lattice.sites - (open ? lattice.sites / lattice.size[axis] : 0);
        if (koshi_ising_is_packed(setting))
            continue;
        const int64_t period = setting->boundary == KOSHI_ISING_HELICAL ? lattice.sites : stride * lattice.size[axis];
        lattice.stride[axis] = (int32_t)stride;
        lattice.wrap[axis] = open ? 0 : (int32_t)(stride - period);
    }
    lattice.rows = (uint32_t)(lattice.sites / lattice.size[0]);
    if (koshi_ising_is_packed(setting)) {
        lattice.row_words = (uint32_t)koshi_divide_up(lattice.size[0], 64);
        lattice.groups = (lattice.rows * lattice.row_words + 3) / 4;
        lattice.plane_words = (uint64_t)plane_words(setting);
    }
    return lattice;
}

static uint32_t threshold_of(double probability) {
    return (uint32_t)fmin(round(ldexp(probability, 32)), KOSHI_ISING_CERTAIN);
}

/* Sweeps that accept every free flip cannot leave or enter a state in which all flips are free. With sides of 8 such
 * states weigh under 1e-19; on smaller lattices and on chains they bias the averages. */
static bool has_weighty_traps(const koshi_ising_lattice *lattice) {
    enum { SAFE_SIDE = 8 };
    bool narrow = lattice->dimensions < 2;
    for (int axis = 0; axis < lattice->dimensions; axis++)
        narrow = narrow || lattice->size[axis] < SAFE_SIDE;
    return narrow;
}

static uint32_t flip_threshold(const koshi_ising_setting *setting, const koshi_ising_lattice *lattice, int up,
                               int level) {
    const double bonds = setting->coupling * (2 * lattice->dimensions - level),
                 field = up ? setting->field : -setting->field;
    const double cost = 2 * setting->beta * (bonds + field);
    if (setting->algorithm == KOSHI_ISING_HEAT_BATH)
        return threshold_of(1 / (1 + exp(cost)));
    const bool is_free = fabs(bonds + field) <= 1e-12 * fabs(bonds);
    return threshold_of(is_free && has_weighty_traps(lattice) ? 0.5 : exp(-fmax(cost, 0)));
}

bool koshi_ising_is_ergodic(const koshi_ising_setting *setting) {
    int32_t size[3];
    const double dearest = 2 * drop_unit_axes(setting, size) * fabs(setting->coupling) + fabs(setting->field);
    return setting->algorithm != KOSHI_ISING_METROPOLIS ||
           threshold_of(exp(-2 * setting->beta * dearest)) != KOSHI_ISING_CERTAIN;
}

static uint32_t spread(uint32_t bits, int bit) {
    return bits >> bit & 1 ? ~0U : 0;
}

static void set_local_rule(const koshi_ising_setting *setting, koshi_ising_chain *chain) {
    chain->class_count = 0;
    const int level_step = setting->boundary == KOSHI_ISING_OPEN ? 1 : 2;
    for (int level = 0; level <= 4 * chain->lattice.dimensions; level += level_step) {
        for (int up = 0; up < 2; up++)
            chain->threshold[up][level] = flip_threshold(setting, &chain->lattice, up, level);
        const bool alike = chain->threshold[0][level] == chain->threshold[1][level];
        for (int up = alike; up < 2; up++) {
            const uint32_t threshold = chain->threshold[up][level];
            if (threshold == KOSHI_ISING_CERTAIN)
                continue;
            koshi_ising_class *kind = &chain->classes[chain->class_count++];
            *kind = (koshi_ising_class){
                .low = threshold & KOSHI_ISING_LOW_BITS, .spin = spread(up, 0), .any_spin = spread(alike, 0)};
            for (int bit = 0; bit < KOSHI_ISING_LEVEL_BITS; bit++)
                kind->level[bit] = spread(level, bit);
            for (int plane = 0; plane < KOSHI_ISING_PLANES; plane++)
                kind->top[plane] = spread(threshold, 31 - plane);
        }
    }
}

/* The key depends on the chain alone, so its numbers do not change with what else is in the file. */
static void set_key(const koshi_ising_setting *setting, koshi_ising_chain *chain) {
    const double identity[] = {(double)setting->seed, setting->replica,        setting->size[0],
                               setting->size[1],      setting->size[2],        setting->boundary,
                               setting->beta + 0.0,   setting->coupling + 0.0, setting->field + 0.0};
    unsigned char bytes[sizeof identity];
    memcpy(bytes, identity, sizeof identity);
    const uint64_t hash = koshi_hash(KOSHI_HASH_START, bytes, sizeof bytes);
    chain->key[0] = (uint32_t)hash;
    chain->key[1] = (uint32_t)(hash >> 32);
}

static uint64_t reserve(koshi_ising_plan *plan, double bytes) {
    const uint64_t at = plan->pool_bytes;
    plan->pool_bytes += (size_t)aligned(bytes);
    return at;
}

bool koshi_ising_owns_order(const koshi_ising_plan *plan, int chain) {
    const koshi_ising_setting *setting = &plan->settings[chain];
    return koshi_ising_order_bytes(setting) > 0 &&
           !(chain > 0 && is_local(setting - 1) && setting[-1].boundary == setting->boundary &&
             setting[-1].unpacked == setting->unpacked &&
             memcmp(setting[-1].size, setting->size, sizeof setting->size) == 0);
}

void koshi_ising_retune(koshi_ising_plan *plan, int index) {
    const koshi_ising_setting *setting = &plan->settings[index];
    koshi_ising_chain *chain = &plan->chains[index];
    chain->favoured_spin = setting->field >= 0;
    chain->turn_odds = exp(-2 * setting->beta * fabs(setting->field));
    if (is_local(setting)) {
        set_local_rule(setting, chain);
    } else {
        chain->bond_threshold = threshold_of(-expm1(-2 * setting->beta * fabs(setting->coupling)));
        chain->pin_threshold = threshold_of(-0.5 * expm1(-2 * setting->beta * fabs(setting->field)));
    }
}

void koshi_ising_exchange(koshi_ising_plan *plan, int first, int second) {
    koshi_ising_chain *a = &plan->chains[first], *b = &plan->chains[second];
    const uint64_t spins_at = a->spins_at;
    const int32_t slot = a->slot;
    a->spins_at = b->spins_at;
    a->slot = b->slot;
    b->spins_at = spins_at;
    b->slot = slot;
}

void koshi_ising_turn_samples(const koshi_ising_plan *plan, int64_t first, int count, koshi_ising_sample *samples) {
    for (const koshi_ising_chain *chain = plan->chains; chain < plan->chains + plan->chain_count; chain++)
        for (int s = 0; chain->turns && s < count && first + s < chain->steps; s++) {
            koshi_ising_sample *sample = &samples[(size_t)chain->index * count + s];
            if (koshi_ising_turns_over(chain, first + s, sample->ups))
                *sample =
                    (koshi_ising_sample){sample->bond_sum,
                                         chain->lattice.sites - sample->ups,
                                         chain->antiferromagnetic ? chain->lattice.sites / 2 - sample->odd_ups : 0,
                                         {-sample->mode[0], -sample->mode[1]}};
        }
}

static void make_chain(koshi_ising_plan *plan, int index) {
    const koshi_ising_setting *setting = &plan->settings[index];
    koshi_ising_chain *chain = &plan->chains[index];
    chain->lattice = koshi_ising_make_lattice(setting);
    chain->algorithm = setting->algorithm;
    chain->packed = koshi_ising_is_packed(setting);
    chain->index = chain->slot = index;
    chain->warmup = setting->warmup;
    chain->steps = setting->warmup + setting->steps;
    chain->antiferromagnetic = setting->coupling < 0;
    chain->turns = setting->turns && is_local(setting);
    chain->mode_interval = koshi_ising_mode_interval(setting);
    chain->bond_sum_base = 2 * chain->lattice.dimensions * (chain->lattice.sites / 2);
    set_key(setting, chain);
    koshi_ising_retune(plan, index);
    chain->spins_at = reserve(plan, koshi_ising_spin_bytes(setting));
    chain->phases_at = reserve(plan, (double)phase_count(setting) * sizeof(koshi_ising_phase));
    const double order_bytes = koshi_ising_order_bytes(setting);
    if (order_bytes > 0)
        chain->order_at = koshi_ising_owns_order(plan, index) ? reserve(plan, order_bytes) : chain[-1].order_at;
    if (!is_local(setting)) {
        chain->labels_at = reserve(plan, site_count(setting) * sizeof(int32_t));
        chain->bonds_at = reserve(plan, site_count(setting));
    }
}

koshi_status koshi_ising_make_plan(koshi_arena *arena, const koshi_ising_setting *settings, int count, int threads,
                                   koshi_ising_plan *plan) {
    enum { MOST_SAMPLES = 1 << 20, MOST_STEPS = 1 << 15 };
    *plan = (koshi_ising_plan){.settings = settings, .chain_count = count, .threads = threads, .longest_batch = 1};
    KOSHI_NEW(arena, plan->chains, count);
    KOSHI_NEW(arena, plan->wolff, count);
    for (int c = 0; c < count; c++) {
        make_chain(plan, c);
        plan->longest_batch = (int)fmax(plan->longest_batch, fmin((double)plan->chains[c].steps, MOST_STEPS));
    }
    plan->longest_batch = koshi_min(plan->longest_batch, MOST_SAMPLES / count);
    return KOSHI_OK;
}
