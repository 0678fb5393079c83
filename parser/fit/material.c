#include "parser/fit/material.h"

#include "common/numbers.h"
#include "parser/fit/formulas.h"
#include "parser/fit/points.h"
#include "parser/fit/reader.h"
#include "parser/fit/variables.h"

#include <math.h>
#include <string.h>

const koshi_pole_setting koshi_pole_settings[KOSHI_POLE_KINDS][4] = {
    [KOSHI_DEBYE] = {{"delta_epsilon", ""}, {"relaxation_time", "s"}},
    [KOSHI_DRUDE] = {{"plasma_frequency", "Hz"}, {"collision_frequency", "Hz"}},
    [KOSHI_LORENTZ] = {{"delta_epsilon", ""}, {"frequency", "Hz"}, {"linewidth", "Hz"}}};

/* A pole's real part where `part` is 0, and its loss where it is 1. A, B and C stand for its settings. */
static const char *const pole_formulas[KOSHI_POLE_KINDS] = {
    [KOSHI_DEBYE] = "A * (1 - part + part * f * (2*pi*B)) / (1 + (f * (2*pi*B))^2)",
    [KOSHI_DRUDE] = "A^2 * (part * B / f - (1 - part)) / (f^2 + B^2)",
    [KOSHI_LORENTZ] = "A * B^2 * ((1 - part) * (B^2 - f^2) + part * f * C) / ((B^2 - f^2)^2 + (f * C)^2)"};

enum { IMAGINARY, LOSS_TANGENT, CONDUCTIVITY, LOSS_FORMS };

int koshi_pole_offset(const koshi_pole_model *model, int pole) {
    int offset = 1 + model->conductive;
    for (int p = 0; p < pole; p++)
        offset += koshi_pole_size(model->poles[p]);
    return offset;
}

void koshi_permittivity_band(const koshi_fit_plan *plan, double band[2]) {
    band[0] = INFINITY;
    band[1] = 0;
    for (int64_t i = 0; i < plan->first[1]; i++) {
        band[0] = fmin(band[0], plan->columns[KOSHI_MATERIAL_FREQUENCY].values[i]);
        band[1] = fmax(band[1], plan->columns[KOSHI_MATERIAL_FREQUENCY].values[i]);
    }
}

static koshi_status check_keys(const koshi_fit_keys *keys, koshi_diagnostics *diag) {
    static const char *const unsuited[] = {"model",  "unknowns", "response", "precision",  "method",
                                           "group",  "curves",   "starts",   "likelihood", "sigma_x",
                                           "define", "derive",   "profile",  "confidence"};
    const koshi_material_keys *material = &keys->material;
    for (size_t k = 0; k < KOSHI_COUNT(unsuited); k++) {
        const koshi_node *given = koshi_lookup(keys->origin.node, unsuited[k]);
        if (given || (given = koshi_lookup(keys->data.origin.node, unsuited[k])))
            return koshi_refuse(diag, given->where, "'%s' does not go with 'material'; remove one of them",
                                unsuited[k]);
    }
    if (!koshi_is_name(material->name))
        return koshi_refuse(diag, koshi_where(material->origin.node, "name"),
                            "'%.80s' cannot name a material; start with a letter, then use letters, digits and _",
                            material->name);
    if (material->poles[KOSHI_DEBYE] + material->poles[KOSHI_DRUDE] + material->poles[KOSHI_LORENTZ] >
        KOSHI_MAX_FITTED_POLES)
        return koshi_refuse(diag, material->origin.node->where, "there are over %d poles in all; ask for fewer",
                            KOSHI_MAX_FITTED_POLES);
    return KOSHI_OK;
}

/* A table in GHz read as Hz would fit just as well, and give a material that is wrong by nine orders. */
static koshi_status check_frequency_unit(const koshi_fit_problem *problem, const koshi_variable *frequency) {
    const koshi_scope *scope = problem->data.scope;
    const char *hertz = strstr(frequency->label, "Hz");
    koshi_unit unit = {.size = 1};
    if (hertz && hertz > frequency->label && !koshi_find_unit(hertz - 1, 3, &unit))
        unit.size = 1;
    if (hertz && fabs(unit.size / scope->unit[KOSHI_FREQUENCY] - 1) > 1e-9)
        return koshi_refuse(
            scope->arena->diag, frequency->where,
            "the column '%.80s' is not in this file's unit of frequency; set 'units: {frequency: %.*s}'",
            frequency->label, unit.size == 1 ? 2 : 3, unit.size == 1 ? hertz : hertz - 1);
    double band[2];
    koshi_permittivity_band(&problem->plan, band);
    if (!hertz && band[1] < 1e5 && !koshi_lookup(koshi_lookup(problem->keys.origin.node, "units"), "frequency"))
        koshi_warn(scope->arena->diag, frequency->where,
                   "the highest frequency is read as %g Hz; if the table is in another unit, set it, as in 'units: "
                   "{frequency: GHz}'",
                   band[1]);
    return KOSHI_OK;
}

/* `given` is the frequency, the real part, the loss in the given form, and sigma if there is one. */
static koshi_status make_columns(koshi_fit_problem *problem, const koshi_fit_column *given, int loss_form) {
    const koshi_fit_data *data = &problem->data;
    koshi_arena *arena = data->scope->arena;
    const int64_t rows = data->first[1];
    double *columns[KOSHI_MATERIAL_COLUMNS], total_loss = 0;
    KOSHI_NEW(arena, problem->plan.columns, KOSHI_MATERIAL_COLUMNS);
    for (int c = 0; c < KOSHI_MATERIAL_COLUMNS; c++) {
        KOSHI_NEW(arena, columns[c], 2 * rows);
        problem->plan.columns[c] = (koshi_fit_column){columns[c], NULL, true};
    }
    for (int64_t r = 0; r < rows; r++) {
        const double f = given[0].values[r] * data->scope->unit[KOSHI_FREQUENCY], real = given[1].values[r];
        const double loss = given[2].values[r] * (loss_form == LOSS_TANGENT   ? real
                                                  : loss_form == CONDUCTIVITY ? 1 / (2 * KOSHI_PI * f * KOSHI_EPSILON0)
                                                                              : 1);
        const double sigma = problem->has_sigma ? given[3].values[r] : fmax(hypot(real, loss), 1);
        if (!(f > 0 && sigma > 0 && isfinite(f + real + loss + sigma)))
            return koshi_refuse(arena->diag, koshi_point_position(data, r, data->keys->origin.node->where),
                                "row %lld has %s; correct it or leave it out", (long long)r + 1,
                                !(f > 0)     ? "a frequency that is not above zero"
                                : sigma <= 0 ? "a sigma that is not above zero"
                                             : "no finite value");
        for (int part = 0; part < 2; part++) {
            columns[KOSHI_MATERIAL_FREQUENCY][2 * r + part] = f;
            columns[KOSHI_MATERIAL_PART][2 * r + part] = part;
            columns[KOSHI_MATERIAL_VALUE][2 * r + part] = part ? loss : real;
            columns[KOSHI_MATERIAL_WEIGHT][2 * r + part] = 1 / sigma;
        }
        total_loss += loss / sigma;
    }
    /* The imaginary part of a passive material has one sign throughout; which one depends on the time convention. */
    for (int64_t r = 0; total_loss < 0 && r < rows; r++)
        columns[KOSHI_MATERIAL_VALUE][2 * r + 1] *= -1;
    int64_t *first;
    KOSHI_NEW(arena, first, 2);
    first[1] = 2 * rows;
    problem->plan.first = first;
    problem->plan.curves = 1;
    problem->plan.column_count = KOSHI_MATERIAL_COLUMNS;
    return KOSHI_OK;
}

koshi_status koshi_read_permittivity(koshi_fit_problem *problem) {
    static const char *const loss_names[LOSS_FORMS] = {"imaginary", "loss_tangent", "conductivity"};
    static const char *variable_names[] = {"frequency_hz", "part"};
    const koshi_fit_keys *keys = &problem->keys;
    koshi_fit_data *data = &problem->data;
    koshi_diagnostics *diag = data->scope->arena->diag;
    KOSHI_TRY(check_keys(keys, diag));
    KOSHI_TRY(koshi_declare_data(data, "frequency real imaginary loss_tangent conductivity",
                                 (const char *[]){"frequency", "real", "imaginary", NULL}));
    int form = 0;
    while (form < LOSS_FORMS && koshi_find_variable(data, loss_names[form]) < 0)
        form++;
    if (form == LOSS_FORMS || koshi_find_variable(data, "frequency") < 0 || koshi_find_variable(data, "real") < 0)
        return koshi_refuse(diag, koshi_where(keys->data.origin.node, "columns"),
                            "a material needs the variables frequency, real, and one of imaginary, loss_tangent and "
                            "conductivity; name them, as in 'columns: {frequency: 1, real: 2, imaginary: 3}'");
    /* A column called sigma is not taken for errors here: in such tables it is usually the conductivity. */
    problem->has_sigma = keys->sigma != NULL;
    const char *const texts[] = {"frequency", "real", loss_names[form], keys->sigma};
    koshi_formula formulas[4];
    koshi_fit_column given[4] = {{0}};
    for (int t = 0; t < 4 && texts[t]; t++)
        KOSHI_TRY(koshi_compile_over_data(data, texts[t], koshi_where(keys->origin.node, t < 3 ? "data" : "sigma"),
                                          &formulas[t]));
    KOSHI_TRY(koshi_load_data(data));
    for (int t = 0; t < 4 && texts[t]; t++)
        KOSHI_TRY(koshi_evaluate_over_data(data, &formulas[t], &given[t]));
    KOSHI_TRY(make_columns(problem, given, form));
    const int *poles = keys->material.poles;
    const int wanted =
        1 + keys->material.conductivity + 2 * (poles[KOSHI_DEBYE] + poles[KOSHI_DRUDE]) + 3 * poles[KOSHI_LORENTZ];
    if (problem->plan.first[1] < wanted)
        return koshi_refuse(diag, keys->material.origin.node->where,
                            "these poles have %d unknowns, more than the table has values; ask for fewer", wanted);
    problem->variable_names = problem->variable_labels = variable_names;
    problem->variable_count = 2;
    problem->residual.response = KOSHI_MATERIAL_VALUE;
    problem->residual.weight = KOSHI_MATERIAL_WEIGHT;
    return check_frequency_unit(problem, &data->variables[koshi_find_variable(data, "frequency")]);
}

/* Rates stay within this factor of the measured band, beyond which a pole is a constant or a conductivity. */
static const double reach = 1e4;

static koshi_status name_pole(koshi_fit_problem *problem, const koshi_pole_model *model, int pole,
                              koshi_text *formula) {
    const koshi_fitted_pole_kind kind = model->poles[pole];
    koshi_fit_unknown *unknowns = problem->unknowns + koshi_pole_offset(model, pole);
    int number = 1;
    for (int p = 0; p < pole; p++)
        number += model->poles[p] == kind;
    double band[2];
    koshi_permittivity_band(&problem->plan, band);
    for (int s = 0; s < koshi_pole_size(kind); s++) {
        KOSHI_NEED(unknowns[s].name = koshi_format(formula->arena, "%s%d_%s", koshi_fitted_pole_names[kind], number,
                                                   koshi_pole_settings[kind][s].key));
        if (s > 0) {
            unknowns[s].lower = kind == KOSHI_DEBYE ? 1 / (2 * KOSHI_PI * band[1] * reach) : band[0] / reach;
            unknowns[s].upper = kind == KOSHI_DEBYE ? reach / (2 * KOSHI_PI * band[0]) : band[1] * reach;
        }
    }
    koshi_append(formula, " + ");
    for (const char *c = pole_formulas[kind]; *c; c++)
        if (*c >= 'A' && *c <= 'C')
            koshi_append(formula, "%s", unknowns[*c - 'A'].name);
        else
            koshi_append_bytes(formula, c, 1);
    return KOSHI_OK;
}

koshi_status koshi_pose_pole_model(koshi_fit_problem *problem, const koshi_pole_model *model) {
    koshi_arena *arena = problem->data.scope->arena;
    const int n = problem->unknown_count = problem->plan.unknowns = koshi_pole_offset(model, model->pole_count);
    const koshi_position where = problem->keys.material.origin.node->where;
    const char **names;
    double *starts;
    KOSHI_NEW(arena, problem->unknowns, n + 1);
    KOSHI_NEW(arena, names, n + 2);
    KOSHI_NEW(arena, starts, n);
    for (int k = 0; k < n; k++)
        problem->unknowns[k] = (koshi_fit_unknown){k ? "conductivity" : "epsilon", where, .lower = k ? 0 : 1,
                                                   .upper = INFINITY, .index = k};
    koshi_text formula = {.arena = arena};
    koshi_append(&formula, "epsilon * (1 - part)");
    if (model->conductive)
        koshi_append(&formula, " + conductivity * part / (f * %.17g)", 2 * KOSHI_PI * KOSHI_EPSILON0);
    for (int pole = 0; pole < model->pole_count; pole++)
        KOSHI_TRY(name_pole(problem, model, pole, &formula));
    KOSHI_TRY(koshi_text_status(&formula));
    for (int k = 0; k < n; k++) {
        names[k] = problem->unknowns[k].name;
        starts[k] = problem->unknowns[k].start = model->values[k];
    }
    names[n + KOSHI_MATERIAL_FREQUENCY] = "f";
    names[n + KOSHI_MATERIAL_PART] = "part";
    problem->plan.starts = starts;
    const koshi_scope bare = koshi_empty_scope(arena);
    KOSHI_TRY(koshi_compile(&bare, formula.data, where, names, n + 2, &problem->residual.model));
    return koshi_complete_fit_plan(problem);
}
