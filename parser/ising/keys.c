#include "parser/ising/keys.h"

#include "common/numbers.h"
#include "parser/ising/dynamics.h"
#include "parser/ising/schedule.h"
#include "parser/text/input.h"
#include "parser/text/sweep.h"

#include <math.h>

enum { MAX_REPLICAS = 4096, MAX_FRAMES = 1000, MAX_REACH = 100000, USUAL_CORRELATION_STEPS = 10 };
#define MAX_SIDE 1e9

const char *const koshi_ising_boundary_names[] = {"periodic", "open", "helical", NULL};
const char *const koshi_ising_algorithm_names[] = {"metropolis", "heat_bath", "wolff", "swendsen_wang", NULL};
static const char *const start_names[] = {"hot", "cold", NULL};
static const char *const output_names[] = {"snapshot", "animation", "series", "histogram", "correlation", NULL};
static const char *const format_names[] = {"png", "npy", "text", NULL};
enum { SNAPSHOT, ANIMATION, SERIES, HISTOGRAM, CORRELATION };

typedef struct {
    koshi_origin origin;
    const koshi_node *size;
    int boundary;
} lattice_keys;

typedef struct {
    koshi_origin origin;
    int state;
    const char *file;
} start_keys;

typedef struct {
    koshi_origin origin;
    int64_t warmup, steps, seed, exchange_every;
    int replicas;
} run_keys;

typedef struct {
    koshi_origin origin;
    int type, frames, reach;
    int64_t every;
    unsigned format;
} output_keys;

typedef struct {
    koshi_origin origin;
    lattice_keys lattice;
    double coupling, field, boltzmann;
    koshi_values beta, temperature;
    KOSHI_LIST(koshi_ising_stage) schedule;
    int algorithm;
    bool tempering;
    start_keys start;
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

static const koshi_key start_rows[] = {
    {KOSHI_KEY(start_keys, state, WORD), "random spins, or the ordered state", .words = start_names},
    {KOSHI_KEY(start_keys, file, TEXT), "in place of `state`: a `.npy` array of 1 and -1, such as a snapshot"},
};
static const koshi_table start_table = {"'start'", sizeof(start_keys), start_rows, KOSHI_COUNT(start_rows), "state"};

static const koshi_key run_rows[] = {
    {KOSHI_KEY(run_keys, steps, COUNT), "measured steps, each about one update per spin", .fallback = "10000",
     .range = KOSHI_BETWEEN, .min = 1, .max = KOSHI_ISING_MAX_STEPS},
    {KOSHI_KEY(run_keys, warmup, COUNT), "steps before those; by default a tenth as many, and at least 10",
     .range = KOSHI_BETWEEN, .max = KOSHI_ISING_MAX_STEPS},
    {KOSHI_KEY(run_keys, seed, COUNT), "gives the same chains on every device", .fallback = "1",
     .range = KOSHI_NOT_NEGATIVE},
    {KOSHI_KEY(run_keys, replicas, INTEGER), "independent chains at each temperature, averaged together",
     .fallback = "1", .range = KOSHI_BETWEEN, .min = 1, .max = MAX_REPLICAS},
    {KOSHI_KEY(run_keys, exchange_every, COUNT), "with `tempering`: steps between exchanges", .fallback = "10",
     .range = KOSHI_BETWEEN, .min = 1, .max = KOSHI_ISING_MAX_STEPS},
};
static const koshi_table run_table = KOSHI_TABLE("'run'", run_keys, run_rows);

static const koshi_key output_rows[] = {
    {KOSHI_KEY(output_keys, type, WORD),
     "the lattice, as it ends or as a film; e and m at each step, or their distributions; correlations",
     .required = true, .words = output_names},
    {KOSHI_KEY(output_keys, format, WORDS), "the files to write; a PNG is written anyway unless plots are off",
     .fallback = "npy", .words = format_names, .only = 1 << SNAPSHOT},
    {KOSHI_KEY(output_keys, frames, INTEGER), "evenly spaced from the start of the warm-up to the last step",
     .fallback = "60", .range = KOSHI_BETWEEN, .min = 2, .max = MAX_FRAMES, .only = 1 << ANIMATION},
    {KOSHI_KEY(output_keys, every, COUNT),
     "steps from one to the next; by default only the last snapshot, every step of a series, and 10 for correlations",
     .range = KOSHI_BETWEEN, .min = 1, .max = KOSHI_ISING_MAX_STEPS,
     .only = 1 << SNAPSHOT | 1 << SERIES | 1 << CORRELATION},
    {KOSHI_KEY(output_keys, reach, INTEGER), "the greatest distance and harmonic, up to half the side",
     .fallback = "128", .range = KOSHI_BETWEEN, .min = 1, .max = MAX_REACH, .only = 1 << CORRELATION},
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
     .range = KOSHI_NOT_NEGATIVE, .most = KOSHI_ISING_MAX_ROWS},
    {KOSHI_KEY(file_keys, temperature, VALUES), "temperatures; give this or `beta`", .range = KOSHI_POSITIVE,
     .most = KOSHI_ISING_MAX_ROWS},
    {KOSHI_KEY(file_keys, schedule, RECORDS), "stages of temperature and field, run in turn on the same spins",
     .table = &koshi_ising_stage_table, .most = KOSHI_ISING_MAX_ROWS},
    {KOSHI_KEY(file_keys, algorithm, WORD), "the last two flip clusters, and are far quicker near the transition",
     .fallback = "metropolis", .words = koshi_ising_algorithm_names},
    {KOSHI_KEY(file_keys, tempering, FLAG), "lets neighbouring temperatures exchange their lattices",
     .fallback = "false"},
    {KOSHI_KEY(file_keys, start, RECORD),
     "`hot`, `cold` or {file: ...}; by default cold below the transition and in a field, unless the file asks for "
     "dynamics",
     .table = &start_table},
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

static koshi_status read_course(koshi_arena *arena, const file_keys *file, koshi_ising_model *model) {
    const koshi_node *root = file->origin.node;
    KOSHI_TRY(koshi_ising_read_betas(arena->diag, root, file->beta, file->temperature, file->boltzmann, &model->beta));
    KOSHI_TRY(koshi_ising_lay_out_legs(arena, file->schedule.items, file->schedule.count,
                                       koshi_given(&file->run.origin, "warmup"), model));
    if (!model->beta.count)
        return koshi_refuse(
            arena->diag, root->where,
            "an Ising model needs 'temperature' or 'beta'; add, say, 'temperature: {from: 2, to: 2.6, points: 13}'");
    for (int row = 0; row < koshi_ising_row_count(model); row++) {
        const koshi_ising_setting setting = koshi_ising_setting_of(model, row);
        if (!koshi_ising_is_ergodic(&setting))
            return koshi_refuse(
                arena->diag,
                koshi_where(root, file->schedule.count ? "schedule"
                                  : file->beta.count   ? "beta"
                                                       : "temperature"),
                "at beta = %g with this coupling and field Metropolis accepts every flip, so the lattice "
                "would only swing between two states; use 'algorithm: heat_bath'",
                setting.beta);
    }
    if (file->schedule.count && model->setting.algorithm == KOSHI_ISING_WOLFF)
        return koshi_refuse(arena->diag, koshi_where(root, "schedule"),
                            "Wolff fixes the length of its steps at one temperature, without a field; use 'algorithm: "
                            "swendsen_wang' for a schedule");
    return KOSHI_OK;
}

static koshi_status read_tempering(koshi_diagnostics *diag, const file_keys *file, koshi_ising_model *model) {
    const koshi_position where = model->tempering_where = koshi_where(file->origin.node, "tempering");
    if (!file->tempering && koshi_given(&file->run.origin, "exchange_every"))
        koshi_warn(diag, koshi_where(file->run.origin.node, "exchange_every"),
                   "'exchange_every' does nothing without tempering; add 'tempering: true', or remove it");
    if (!file->tempering)
        return KOSHI_OK;
    if (file->schedule.count)
        return koshi_refuse(diag, where, "tempering needs temperatures that stay fixed; remove it, or the schedule");
    if (model->beta.count < 2)
        return koshi_refuse(diag, where, "tempering exchanges lattices between temperatures; list two or more");
    if (model->beta.count * model->replicas > KOSHI_ISING_MAX_CHAINS)
        return koshi_refuse(diag, where,
                            "tempering runs at most %d chains together; use fewer temperatures or replicas",
                            KOSHI_ISING_MAX_CHAINS);
    model->exchange_every = file->run.exchange_every;
    return KOSHI_OK;
}

/* Snapshots count the steps of the whole run, and the others those that each leg measures. */
static koshi_status check_interval(koshi_diagnostics *diag, const output_keys *output, int64_t every,
                                   const koshi_ising_model *model) {
    int64_t steps = koshi_ising_total_steps(model);
    for (int leg = 0; output->type != SNAPSHOT && leg < model->legs.count; leg++)
        steps = model->legs.items[leg].steps < steps ? model->legs.items[leg].steps : steps;
    const koshi_position where = koshi_where(output->origin.node, "every");
    if (every > steps)
        return koshi_refuse(diag, where,
                            "this output is taken every %lld steps, but there are only %lld; lower 'every'",
                            (long long)every, (long long)steps);
    if (output->type == SNAPSHOT && every && output->format != KOSHI_ISING_NPY)
        return koshi_refuse(diag, where,
                            "snapshots every so many steps go into one array; write 'format: npy', and for pictures "
                            "add an animation");
    return KOSHI_OK;
}

static koshi_status read_outputs(koshi_diagnostics *diag, const file_keys *file, koshi_ising_model *model) {
    unsigned seen = 0;
    for (int o = 0; o < file->outputs.count; o++) {
        const output_keys *output = &file->outputs.items[o];
        const int64_t usual = output->type == CORRELATION ? USUAL_CORRELATION_STEPS : output->type == SERIES;
        const int64_t every = output->every ? output->every : usual;
        const bool is_last_state = output->type == SNAPSHOT && !every; /* whose formats add up */
        if (!is_last_state && seen >> output->type & 1)
            return koshi_refuse(diag, output->origin.node->where, "there are two %s outputs; keep one",
                                output_names[output->type]);
        KOSHI_TRY(check_interval(diag, output, every, model));
        seen |= (unsigned)!is_last_state << output->type;
        model->snapshots |= output->format;
        model->frames += output->frames;
        model->reach += output->reach;
        model->histograms = model->histograms || output->type == HISTOGRAM;
        *(output->type == SERIES        ? &model->series_every
          : output->type == CORRELATION ? &model->correlation_every
                                        : &model->snapshot_every) += every;
    }
    const int *size = model->setting.size;
    model->reach = koshi_min(model->reach, koshi_max(size[0], koshi_max(size[1], size[2])) / 2);
    model->correlation_every = model->reach ? model->correlation_every : 0; /* one site has none */
    if (model->frames > koshi_ising_total_steps(model))
        model->frames = (int)(koshi_ising_total_steps(model) + 1);
    return KOSHI_OK;
}

static koshi_status read_start(koshi_diagnostics *diag, const file_keys *file, koshi_ising_model *model) {
    const koshi_node *root = file->origin.node;
    if (file->start.file && koshi_given(&file->start.origin, "state"))
        return koshi_refuse(diag, koshi_where(root, "start"), "'start' has both a 'state' and a 'file'; keep one");
    model->start_file = file->start.file;
    model->start_where = koshi_where(root, "start");
    model->chooses_start = !file->start.file && !koshi_given(&file->start.origin, "state") &&
                           model->setting.warmup > 0 && !model->frames && !file->schedule.count;
    model->chooses_turns = model->chooses_start && !koshi_given(&file->origin, "algorithm");
    return KOSHI_OK;
}

static koshi_status check_limits(koshi_diagnostics *diag, const koshi_node *root, const koshi_ising_model *model) {
    const koshi_ising_setting *setting = &model->setting;
    if (fmax(fabs(setting->coupling), fabs(setting->field)) > KOSHI_ISING_MAX_MAGNITUDE) {
        const char *key = fabs(setting->field) > KOSHI_ISING_MAX_MAGNITUDE ? "field" : "coupling";
        return koshi_refuse(diag, koshi_where(root, key), "'%s' is over %g in size; use larger units of energy", key,
                            KOSHI_ISING_MAX_MAGNITUDE);
    }
    if (setting->algorithm == KOSHI_ISING_WOLFF && setting->field != 0)
        return koshi_refuse(
            diag, koshi_where(root, "field"),
            "Wolff flips clusters without regard to a field; use 'algorithm: swendsen_wang', which heeds it");
    if (setting->algorithm == KOSHI_ISING_WOLFF && setting->warmup < KOSHI_ISING_LEAST_WARMUP)
        return koshi_refuse(diag, model->warmup_where,
                            "Wolff learns in the warm-up how many clusters make a step; give 'warmup' at least %d",
                            KOSHI_ISING_LEAST_WARMUP);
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
    *model = (koshi_ising_model){.setting = {.boundary = file.lattice.boundary,
                                             .coupling = file.coupling,
                                             .field = file.field,
                                             .algorithm = file.algorithm,
                                             .cold = file.start.state,
                                             .warmup = koshi_given(&file.run.origin, "warmup")
                                                           ? file.run.warmup
                                                           : koshi_ising_usual_warmup(file.run.steps),
                                             .steps = file.run.steps,
                                             .seed = file.run.seed},
                                 .boltzmann = file.boltzmann,
                                 .replicas = file.run.replicas,
                                 .size_where = file.lattice.size->where,
                                 .steps_where = koshi_where(run, "steps"),
                                 .warmup_where = koshi_where(run, "warmup")};
    koshi_diagnostics *diag = scope->arena->diag;
    KOSHI_TRY(read_size(scope, file.lattice.size, model->setting.size));
    KOSHI_TRY(check_limits(diag, root, model));
    KOSHI_TRY(read_course(scope->arena, &file, model));
    KOSHI_TRY(read_tempering(diag, &file, model));
    KOSHI_TRY(read_outputs(diag, &file, model));
    return read_start(diag, &file, model);
}
