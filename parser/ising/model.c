#include "parser/ising/model.h"

#include "parser/text/input.h"
#include "parser/text/sweep.h"

#include <math.h>

enum { MAX_TEMPERATURES = 10000, MAX_REPLICAS = 4096, MAX_FRAMES = 1000, LEAST_WARMUP = 10 };
#define MAX_SIDE 1e9
#define MAX_STEPS 1e15
#define MAX_MAGNITUDE 1e100 /* of beta and the energies, whose products and squares must stay finite */

const char *const koshi_ising_boundary_names[] = {"periodic", "open", "helical", NULL};
const char *const koshi_ising_algorithm_names[] = {"metropolis", "heat_bath", "wolff", "swendsen_wang", NULL};
static const char *const start_names[] = {"hot", "cold", NULL};
static const char *const output_names[] = {"snapshot", "animation", NULL};
static const char *const format_names[] = {"png", "npy", "text", NULL};
enum { SNAPSHOT, ANIMATION };

typedef struct {
    koshi_origin origin;
    const koshi_node *size;
    int boundary;
} lattice_keys;

typedef struct {
    koshi_origin origin;
    int64_t warmup, steps, seed;
    int replicas;
} run_keys;

typedef struct {
    koshi_origin origin;
    int type, frames;
    unsigned format;
} output_keys;

typedef struct {
    koshi_origin origin;
    lattice_keys lattice;
    double coupling, field, boltzmann;
    koshi_values beta, temperature;
    int algorithm, start;
    run_keys run;
    KOSHI_LIST(output_keys) outputs;
} file_keys;

static const koshi_key lattice_rows[] = {
    {KOSHI_KEY(lattice_keys, size, CUSTOM), "sites along each axis; one number makes a square", .required = true,
     .form = "`L`, `[Lx, Ly]` or `[Lx, Ly, Lz]`"},
    {KOSHI_KEY(lattice_keys, boundary, WORD), "`helical` joins the end of each row to the start of the next",
     .fallback = "periodic", .words = koshi_ising_boundary_names},
};
static const koshi_table lattice_table = KOSHI_TABLE("'lattice'", lattice_keys, lattice_rows);

static const koshi_key run_rows[] = {
    {KOSHI_KEY(run_keys, steps, COUNT), "measured steps, each about one update per spin", .fallback = "10000",
     .range = KOSHI_BETWEEN, .min = 1, .max = MAX_STEPS},
    {KOSHI_KEY(run_keys, warmup, COUNT), "steps before those; by default a tenth as many, and at least 10",
     .range = KOSHI_BETWEEN, .max = MAX_STEPS},
    {KOSHI_KEY(run_keys, seed, COUNT), "gives the same chains on every device", .fallback = "1",
     .range = KOSHI_NOT_NEGATIVE},
    {KOSHI_KEY(run_keys, replicas, INTEGER), "independent chains at each temperature, averaged together",
     .fallback = "1", .range = KOSHI_BETWEEN, .min = 1, .max = MAX_REPLICAS},
};
static const koshi_table run_table = KOSHI_TABLE("'run'", run_keys, run_rows);

static const koshi_key output_rows[] = {
    {KOSHI_KEY(output_keys, type, WORD), "the last lattice, or its whole history, at each temperature",
     .required = true, .words = output_names},
    {KOSHI_KEY(output_keys, format, WORDS), "the files to write; a PNG is written anyway unless plots are off",
     .fallback = "npy", .words = format_names, .only = 1 << SNAPSHOT},
    {KOSHI_KEY(output_keys, frames, INTEGER), "evenly spaced from the start of the warm-up to the last step",
     .fallback = "60", .range = KOSHI_BETWEEN, .min = 2, .max = MAX_FRAMES, .only = 1 << ANIMATION},
};
static const koshi_table output_table = {"an output", sizeof(output_keys), output_rows, KOSHI_COUNT(output_rows),
                                         "type"};

static const koshi_key file_rows[] = {
    KOSHI_ENVELOPE_KEYS,
    KOSHI_SWEEP_KEY,
    {KOSHI_KEY(file_keys, lattice, RECORD), "a square or simple cubic lattice, such as {size: [32, 32]}",
     .required = true, .table = &lattice_table},
    {KOSHI_KEY(file_keys, coupling, NUMBER), "J in E = -J Σ s s - h Σ s; negative for an antiferromagnet",
     .fallback = "1"},
    {KOSHI_KEY(file_keys, field, NUMBER), "h, an energy like `coupling`", .fallback = "0"},
    {KOSHI_KEY(file_keys, boltzmann, NUMBER), "k in beta = 1 / (k temperature)", .fallback = "1",
     .range = KOSHI_POSITIVE},
    {KOSHI_KEY(file_keys, beta, VALUES), "inverse temperatures; give this or `temperature`",
     .range = KOSHI_NOT_NEGATIVE, .most = MAX_TEMPERATURES},
    {KOSHI_KEY(file_keys, temperature, VALUES), "temperatures; give this or `beta`", .range = KOSHI_POSITIVE,
     .most = MAX_TEMPERATURES},
    {KOSHI_KEY(file_keys, algorithm, WORD), "the last two flip clusters, and are far quicker near the transition",
     .fallback = "metropolis", .words = koshi_ising_algorithm_names},
    {KOSHI_KEY(file_keys, start, WORD), "random spins, or the ordered state", .fallback = "hot", .words = start_names},
    {KOSHI_KEY(file_keys, run, RECORD), "how long to sample", .table = &run_table},
    {KOSHI_KEY(file_keys, outputs, RECORDS), "what to write beside the tables and plots", .table = &output_table},
};
const koshi_table koshi_ising_table = KOSHI_TABLE("an Ising model", file_keys, file_rows);

static koshi_status read_size(const koshi_scope *scope, const koshi_node *node, int size[3]) {
    const koshi_key side = {
        .name = "size", .type = KOSHI_KEY_INTEGER, .range = KOSHI_BETWEEN, .min = 1, .max = MAX_SIDE};
    const bool square = node->kind == KOSHI_NODE_SCALAR;
    if (!square && (node->kind != KOSHI_NODE_LIST || node->count < 2 || node->count > 3))
        return koshi_refuse(scope->arena->diag, node->where,
                            "'size' is the shape of one lattice; write [Lx, Ly] or [Lx, Ly, Lz], and for several "
                            "sizes write [L, L] and sweep over the parameter L");
    size[2] = 1;
    for (int axis = 0; axis < (square ? 2 : node->count); axis++)
        KOSHI_TRY(koshi_read_value(scope, &side, square ? node : node->entries[axis].value, &size[axis]));
    return KOSHI_OK;
}

static koshi_status read_temperatures(koshi_diagnostics *diag, const file_keys *file, koshi_ising_model *model) {
    const koshi_node *root = file->origin.node;
    if (file->beta.count && file->temperature.count)
        return koshi_refuse(diag, koshi_where(root, "temperature"),
                            "both 'beta' and 'temperature' are given; keep one");
    if (!file->beta.count && !file->temperature.count)
        return koshi_refuse(
            diag, root->where,
            "an Ising model needs 'temperature' or 'beta'; add, say, 'temperature: {from: 2, to: 2.6, points: 13}'");
    const char *key = file->beta.count ? "beta" : "temperature";
    model->beta = file->beta.count ? file->beta : file->temperature;
    koshi_ising_setting setting = model->setting;
    for (int b = 0; b < model->beta.count; b++) {
        if (file->temperature.count)
            model->beta.values[b] = 1 / (file->boltzmann * file->temperature.values[b]);
        setting.beta = model->beta.values[b];
        if (!(setting.beta <= MAX_MAGNITUDE))
            return koshi_refuse(diag, koshi_where(root, key), "beta is over %g; check '%s' and 'boltzmann'",
                                MAX_MAGNITUDE, key);
        if (!koshi_ising_is_ergodic(&setting))
            return koshi_refuse(
                diag, koshi_where(root, key),
                "at beta = %g with this coupling and field Metropolis accepts every flip, so the lattice "
                "would only swing between two states; use 'algorithm: heat_bath'",
                setting.beta);
    }
    return KOSHI_OK;
}

static koshi_status check_limits(koshi_diagnostics *diag, const koshi_node *root, const koshi_ising_model *model) {
    const koshi_ising_setting *setting = &model->setting;
    if (fmax(fabs(setting->coupling), fabs(setting->field)) > MAX_MAGNITUDE) {
        const char *key = fabs(setting->field) > MAX_MAGNITUDE ? "field" : "coupling";
        return koshi_refuse(diag, koshi_where(root, key), "'%s' is over %g in size; use larger units of energy", key,
                            MAX_MAGNITUDE);
    }
    if (setting->algorithm == KOSHI_ISING_WOLFF && setting->field != 0)
        return koshi_refuse(
            diag, koshi_where(root, "field"),
            "Wolff flips clusters without regard to a field; use 'algorithm: swendsen_wang', which heeds it");
    if (setting->algorithm == KOSHI_ISING_WOLFF && setting->warmup < LEAST_WARMUP)
        return koshi_refuse(diag, model->warmup_where,
                            "Wolff learns in the warm-up how many clusters make a step; give 'warmup' at least %d",
                            LEAST_WARMUP);
    if (koshi_ising_fits_indices(setting))
        return KOSHI_OK;
    if (koshi_ising_is_packed(setting))
        return koshi_refuse(diag, model->size_where,
                            "the lattice is past the limit of about %.1e sites; make it smaller",
                            64 * KOSHI_ISING_MAX_PLANE_WORDS);
    return koshi_refuse(
        diag, model->size_where,
        "the lattice has over %.0e sites; make it smaller, or use Metropolis or heat bath with even sides",
        KOSHI_ISING_MAX_BYTE_SITES);
}

koshi_status koshi_read_ising(const koshi_scope *scope, const koshi_node *root, koshi_ising_model *model) {
    file_keys file = {0};
    KOSHI_TRY(koshi_read_record(scope, &koshi_ising_table, root, &file));
    const koshi_node *run = file.run.origin.node ? file.run.origin.node : root;
    const int64_t usual_warmup = file.run.steps / 10 > LEAST_WARMUP ? file.run.steps / 10 : LEAST_WARMUP;
    *model = (koshi_ising_model){
        .setting = {.boundary = file.lattice.boundary,
                    .coupling = file.coupling,
                    .field = file.field,
                    .algorithm = file.algorithm,
                    .cold = file.start,
                    .warmup = koshi_given(&file.run.origin, "warmup") ? file.run.warmup : usual_warmup,
                    .steps = file.run.steps,
                    .seed = file.run.seed},
        .boltzmann = file.boltzmann,
        .replicas = file.run.replicas,
        .size_where = file.lattice.size->where,
        .steps_where = koshi_where(run, "steps"),
        .warmup_where = koshi_where(run, "warmup")};
    for (const output_keys *output = file.outputs.items; output < file.outputs.items + file.outputs.count; output++) {
        if (output->type == ANIMATION && model->frames)
            return koshi_refuse(scope->arena->diag, output->origin.node->where, "there are two animations; keep one");
        model->snapshots |= output->format;
        model->frames += output->frames;
    }
    if (model->frames > model->setting.warmup + model->setting.steps)
        model->frames = (int)(model->setting.warmup + model->setting.steps + 1);
    KOSHI_TRY(read_size(scope, file.lattice.size, model->setting.size));
    KOSHI_TRY(check_limits(scope->arena->diag, root, model));
    return read_temperatures(scope->arena->diag, &file, model);
}
