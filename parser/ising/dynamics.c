#include "parser/ising/dynamics.h"

#include "common/files.h"
#include "common/numbers.h"
#include "parser/text/npy_reader.h"

/* Random spins freeze into domains whose walls can outlast any run, while an ordered lattice melts quickly. A chain has
 * no transition, but is ordered when it is shorter than a domain. */
static bool should_start_ordered(const koshi_ising_setting *setting, const koshi_ising_lattice *lattice) {
    const double coupling = setting->beta * fabs(setting->coupling);
    return setting->field != 0 || coupling > koshi_ising_critical_coupling(lattice->dimensions) ||
           (lattice->dimensions == 1 && 2 * coupling > log((double)lattice->sites));
}

/* The reversed lattice has the weight exp(-2 beta |h M|), and local flips cannot reach it. Wherever it is ordered, up
 * to its transition, a ferromagnet has |M| over N^0.8. The two states of an antiferromagnet are alike unless one
 * sublattice has a site more. */
static bool should_turn(const koshi_ising_setting *setting, const koshi_ising_lattice *lattice) {
    const double never = 30; /* as the exponent of a weight */
    if (setting->field == 0 || setting->coupling == 0)
        return false;
    if (setting->coupling < 0)
        return lattice->has_two_colours && lattice->sites % 2 == 1;
    return 2 * setting->beta * fabs(setting->field) * pow((double)lattice->sites, 0.8) < never;
}

/* Where the side is many correlation lengths, S(k) at the lowest k differs from S(0) by less than its noise. Up to
 * k xi = 1 it keeps the Ornstein-Zernike form closely, so the harmonic nearest below that is taken. The guess of xi has
 * the first term of the high-temperature series and the critical exponent; it is exact on a chain. */
static int choose_harmonic(const koshi_ising_setting *setting, const koshi_ising_lattice *lattice) {
    const int side = koshi_min(lattice->size[lattice->longest_axis], KOSHI_ISING_MOST_PHASES);
    const double coupling = setting->beta * fabs(setting->coupling);
    const double distance =
        1 - (lattice->dimensions < 2 ? tanh(coupling) : coupling / koshi_ising_critical_coupling(lattice->dimensions));
    if (!(distance > 0))
        return 1;
    const double xi = sqrt(tanh(coupling)) / pow(distance, lattice->dimensions > 2 ? 0.63 : 1);
    return (int)fmax(1, side / fmax(8, 2 * KOSHI_PI * xi));
}

koshi_ising_setting koshi_ising_setting_of(const koshi_ising_model *model, int row) {
    const koshi_ising_leg *leg = &model->legs.items[row % model->legs.count];
    koshi_ising_setting setting = model->setting;
    setting.beta = isnan(leg->beta) ? model->beta.values[row / model->legs.count] : leg->beta;
    setting.field = leg->field;
    setting.warmup = leg->warmup;
    setting.steps = leg->steps;
    const koshi_ising_lattice lattice = koshi_ising_make_lattice(&setting);
    setting.cold = setting.cold || (model->chooses_start && should_start_ordered(&setting, &lattice));
    setting.turns = model->chooses_turns && should_turn(&setting, &lattice);
    setting.harmonic = leg->stage ? 1 : choose_harmonic(&setting, &lattice);
    return setting;
}

void koshi_ising_keep_plain_dynamics(koshi_ising_model *model) {
    model->chooses_start = model->chooses_turns = false;
    model->setting.unpacked = true;
}

koshi_status koshi_ising_read_start(koshi_arena *arena, const char *input_path, koshi_ising_model *model) {
    if (!model->start_file)
        return KOSHI_OK;
    const int *size = model->setting.size;
    const bool cubic = size[2] > 1;
    const char *path = koshi_path_beside(arena, input_path, model->start_file);
    KOSHI_NEED(path);
    koshi_array array;
    KOSHI_TRY((cubic ? koshi_read_npy_volume : koshi_read_npy)(arena, path, model->start_where, &array));
    const int64_t found[3] = {cubic             ? array.layers
                              : array.rank == 2 ? array.columns
                                                : array.rows,
                              cubic             ? array.columns
                              : array.rank == 2 ? array.rows
                                                : 1,
                              cubic ? array.rows : 1};
    if (found[0] != size[0] || found[1] != size[1] || found[2] != size[2])
        return koshi_refuse(arena->diag, model->start_where,
                            "'%s' holds a lattice of %lld x %lld x %lld sites, with x as its last index, but 'size' "
                            "is %d x %d x %d; make them agree",
                            path, (long long)found[0], (long long)found[1], (long long)found[2], size[0], size[1],
                            size[2]);
    const int64_t sites = found[0] * found[1] * found[2];
    int8_t *spins;
    KOSHI_NEW(arena, spins, sites);
    for (int64_t site = 0; site < sites; site++) {
        if (fabs(array.values[site]) != 1)
            return koshi_refuse(arena->diag, model->start_where,
                                "'%s' holds %g at site %lld; spins are 1 and -1, so for zeros and ones save 2 * a - 1",
                                path, array.values[site], (long long)site);
        spins[site] = (int8_t)array.values[site];
    }
    koshi_free(arena, array.values);
    model->setting.saved = spins;
    return KOSHI_OK;
}
