#include "postproc/fdtd/objective.h"

#include "postproc/fdtd/extrema.h"
#include "postproc/fdtd/figures.h"
#include "postproc/fdtd/patterns.h"
#include "postproc/fdtd/ports.h"

#include <string.h>

typedef enum {
    S_DB,
    S_DB_MIN,
    S_DEG,
    VSWR,
    RESISTANCE,
    REACTANCE,
    RESONANCE,
    GAIN,
    REALIZED_GAIN,
    EFFICIENCY,
    RCS,
    MODE_FREQUENCY,
    Q,
    Q_UNLOADED,
    FIRST_FIGURE /* those of figures.h follow */
} function;
static const char *const names[] = {
    "s_db",     "s_db_min",          "s_deg",      "vswr",     "resistance",     "reactance", "resonance",
    "gain_dbi", "realized_gain_dbi", "efficiency", "rcs_dbsm", "mode_frequency", "q",         "q_unloaded"};

/* Each takes some ports, then a frequency, and then `more` optional values. */
static const struct {
    int ports, more;
    const char *usage;
} forms[] = {
    [S_DB] = {2, 1, "(to, from, frequency) or (to, from, low, high)"},
    [S_DB_MIN] = {2, 1, "(to, from, low, high)"},
    [S_DEG] = {2, 0, "(to, from, frequency)"},
    [VSWR] = {1, 1, "(port, frequency) or (port, low, high)"},
    [RESISTANCE] = {1, 0, "(port, frequency)"},
    [REACTANCE] = {1, 0, "(port, frequency)"},
    [RESONANCE] = {1, -1, "(port)"},
    [GAIN] = {0, 2, "(frequency) or (frequency, theta, phi)"},
    [REALIZED_GAIN] = {0, 2, "(frequency) or (frequency, theta, phi)"},
    [EFFICIENCY] = {0, 0, "(frequency)"},
    [RCS] = {0, 2, "(frequency) or (frequency, theta, phi)"},
    [MODE_FREQUENCY] = {0, 0, "(frequency)"},
    [Q] = {0, 0, "(frequency)"},
    [Q_UNLOADED] = {0, 0, "(frequency)"},
};

enum { BAND_POINTS = 101 };

typedef struct {
    const koshi_model *model;
    koshi_position where;
    /* With neither of these, it is a trial without results. */
    const koshi_answers *answers;
    const double *given, *given_end; /* responses that are yet to be used */
    koshi_responses *measured;       /* of the answers */
    bool needs_fields, asked;
} evaluation;

#define REFUSE(e, ...) koshi_refuse((e)->model->scope.arena->diag, (e)->where, __VA_ARGS__)

static koshi_status read_frequency(const evaluation *e, const koshi_quantity *given, double *frequency) {
    const koshi_model *model = e->model;
    *frequency = given->value * model->scope.unit[KOSHI_FREQUENCY];
    if (!koshi_quantity_fits(given, KOSHI_FREQUENCY) || !(*frequency >= model->variation.band[0] * (1 - 1e-9)) ||
        !(*frequency <= model->variation.band[1] * (1 + 1e-9)))
        return REFUSE(e, "%g is not a frequency in the band, %s to %s; check its unit, or widen 'frequencies'",
                      given->value, koshi_with_prefix(model->variation.band[0], "Hz").text,
                      koshi_with_prefix(model->variation.band[1], "Hz").text);
    return KOSHI_OK;
}

static koshi_status note(const evaluation *e, double response) {
    KOSHI_APPEND(e->measured->arena, e->measured->values, e->measured->count, response);
    return KOSHI_OK;
}

/* S is bounded and smooth where an impedance or a level is not, so it is the response for all of these. */
static double of_s(const evaluation *e, function f, int port, const double *responses, int points) {
    double value = 0;
    for (int n = 0; n < points; n++) {
        const double complex s = responses[2 * n] + I * responses[2 * n + 1],
                             z = e->model->ports.items[port].impedance * koshi_ratio(1 + s, 1 - s);
        const double here = f == S_DEG        ? koshi_degrees(s)
                            : f == VSWR       ? koshi_vswr(s)
                            : f == RESISTANCE ? creal(z)
                            : f == REACTANCE  ? cimag(z)
                                              : koshi_power(s);
        value = n == 0 || (f == S_DB_MIN ? here < value : here > value) ? here : value;
    }
    return f == S_DB || f == S_DB_MIN ? koshi_decibels(value) : value;
}

static koshi_status of_ports(const evaluation *e, function f, const int ports[2], const double band[2], int points,
                             double *value) {
    koshi_answers scan;
    KOSHI_TRY(koshi_scan_ports(e->answers, band[0], band[1], points, &scan));
    for (int n = 0; n < points; n++) {
        const double complex s =
            f == RESISTANCE || f == REACTANCE
                ? koshi_reflection(koshi_impedance(&scan, ports[0], n), e->model->ports.items[ports[0]].impedance)
                : koshi_s_parameter(&scan, ports[0], ports[1], n);
        KOSHI_TRY(note(e, creal(s)));
        KOSHI_TRY(note(e, cimag(s)));
    }
    *value = of_s(e, f, ports[0], e->measured->values + e->measured->count - 2 * points, points);
    return KOSHI_OK;
}

static bool is_recorded(const koshi_model *model, koshi_output_type type, double frequency) {
    bool found = type == KOSHI_FAR_FIELD && koshi_has_plane_wave(model) &&
                 koshi_find_frequency(koshi_cross_section_frequencies(model), frequency) >= 0;
    for (int o = 0; o < model->outputs.count; o++)
        found = found || (model->outputs.items[o].type == type &&
                          koshi_find_frequency(&model->outputs.items[o].frequencies, frequency) >= 0);
    return found;
}

static koshi_status require_output(evaluation *e, const char *name, koshi_output_type type, double frequency) {
    e->needs_fields = true;
    if (is_recorded(e->model, type, frequency))
        return KOSHI_OK;
    const char *word = type == KOSHI_SAR ? "sar" : type == KOSHI_LOSSES ? "losses" : "far_field";
    return REFUSE(e, "%s needs %s at %s; add {type: %s, frequencies: [%.12g]} to 'outputs'", name,
                  type == KOSHI_FAR_FIELD ? "the far field" : "its output", koshi_with_prefix(frequency, "Hz").text,
                  word, frequency / e->model->scope.unit[KOSHI_FREQUENCY]);
}

/* Without angles: the peak gain over the sphere, or the cross section back towards the source. */
static koshi_status of_far_field(evaluation *e, function f, double frequency, const koshi_quantity *angles,
                                 double *value) {
    const koshi_model *model = e->model;
    if ((f == RCS) != koshi_has_plane_wave(model))
        return REFUSE(e, "%s needs %s; use %s", names[f], f == RCS ? "a plane wave" : "a port",
                      names[f == RCS ? GAIN : RCS]);
    KOSHI_TRY(require_output(e, names[f], KOSHI_FAR_FIELD, frequency));
    if (!e->answers)
        return KOSHI_OK;
    const bool sphere = !angles && f != RCS && f != EFFICIENCY;
    const koshi_output output = {model->origin,
                                 KOSHI_FAR_FIELD,
                                 {&frequency, 1},
                                 .theta = angles ? angles[0].value : model->plane_wave.theta,
                                 .phi = angles ? angles[1].value : model->plane_wave.phi,
                                 .form = sphere ? KOSHI_PATTERN_SPHERE : KOSHI_PATTERN_DIRECTION,
                                 .intervals = {sphere ? 60 : 0, sphere ? 120 : 0}};
    koshi_far_pattern pattern;
    KOSHI_TRY(koshi_make_pattern_for(e->answers, &output, 0, &pattern));
    const double peak = koshi_total_power(koshi_strongest(&pattern, 0));
    *value = f == EFFICIENCY ? pattern.mean[0] : koshi_decibels(peak * (f == REALIZED_GAIN ? pattern.match[0] : 1));
    return note(e, *value);
}

static koshi_status of_nearest_mode(const evaluation *e, function f, double frequency, double *value) {
    const koshi_resonances *list = &e->answers->resonances;
    koshi_resonant_mode nearest = {INFINITY, NAN, NAN};
    for (int n = 0; n < list->count; n++)
        if (fabs(list->items[n].frequency - frequency) < fabs(nearest.frequency - frequency))
            nearest = list->items[n];
    *value = f == Q            ? nearest.q
             : f == Q_UNLOADED ? nearest.q_unloaded
                               : nearest.frequency / e->model->scope.unit[KOSHI_FREQUENCY];
    return note(e, *value);
}

static koshi_status read_port(const evaluation *e, double number, int *port) {
    if (!(number >= 1 && number <= e->model->ports.count && number == floor(number)))
        return REFUSE(e, "there is no port %g; the model has %d, numbered from 1", number, e->model->ports.count);
    *port = (int)number - 1;
    return KOSHI_OK;
}

static koshi_status call_figure(evaluation *e, const koshi_figure *figure, const koshi_quantity *arguments, int count,
                                double *value) {
    const int least = figure->ports + figure->has_frequency;
    koshi_figure_arguments given = {0};
    if (count != least && !(figure->takes_angles && count == least + 2))
        return REFUSE(e, "%s takes %s; check the commas", figure->name, figure->usage);
    if ((e->model->ports.count == 0 && figure->reads == KOSHI_FAR_FIELD) ||
        (figure->needs_each_run && koshi_run_count(e->model) < e->model->ports.count))
        return REFUSE(e, "%s needs %s", figure->name,
                      e->model->ports.count ? "a run for each port; use 'excite: each'" : "a port; add one");
    for (int p = 0; p < figure->ports; p++)
        KOSHI_TRY(read_port(e, arguments[p].value, &given.ports[p]));
    if (figure->has_frequency)
        KOSHI_TRY(read_frequency(e, &arguments[figure->ports], &given.frequency));
    if (figure->needs_far_field || figure->reads != KOSHI_FAR_FIELD)
        KOSHI_TRY(require_output(e, figure->name, figure->reads, given.frequency));
    if (e->given) {
        if (e->given == e->given_end)
            return KOSHI_EINPUT;
        *value = *e->given++;
    }
    if (!e->answers)
        return KOSHI_OK;
    const double angles[2] = {arguments[koshi_max(0, count - 2)].value, arguments[count - 1].value};
    given.angles = count > least ? angles : NULL;
    KOSHI_TRY(figure->measure(e->answers, figure->variant, &given, value));
    return note(e, *value);
}

static koshi_status call(void *context, int f, const koshi_quantity *arguments, int count, double *value) {
    evaluation *e = context;
    e->asked = true;
    *value = 0.37; /* stands in while there are no results; no usual formula is singular there */
    if (f >= FIRST_FIGURE)
        return call_figure(e, &koshi_figures[f - FIRST_FIGURE], arguments, count, value);
    const int port_count = forms[f].ports, least = port_count + (f != RESONANCE);
    if (count != least && count != port_count + 1 + forms[f].more)
        return REFUSE(e, "%s takes %s; check the commas", names[f], forms[f].usage);
    int ports[2] = {0, 0};
    for (int p = 0; p < port_count; p++) {
        KOSHI_TRY(read_port(e, arguments[p].value, &ports[p]));
        ports[1] = ports[p];
    }
    if (ports[0] != ports[1] && e->model->together)
        return REFUSE(e, "ports that are driven together have no S matrix; use 'excite: each'");
    if (port_count && !e->model->together && e->model->ports.items[ports[0]].amplitude == 0 &&
        e->model->ports.items[ports[1]].amplitude == 0)
        return REFUSE(e, "port %d is not driven; add it to 'excite'", ports[1] + 1);
    const int points = port_count == 0 || f == RESONANCE ? 0 : count > least ? BAND_POINTS : 1;
    if (e->given) {
        const double *own = e->given;
        if (e->given_end - own < koshi_max(1, 2 * points))
            return KOSHI_EINPUT;
        e->given += koshi_max(1, 2 * points);
        *value = points ? of_s(e, f, ports[0], own, points) : *own;
        return KOSHI_OK;
    }
    if (f == RESONANCE) {
        koshi_extrema dips = {1, {koshi_band_centre(e->model) * 1.0137}};
        if (e->answers)
            KOSHI_TRY(koshi_find_extrema(e->answers, KOSHI_LEAST_REFLECTION, ports[0], &dips));
        *value = dips.count ? dips.frequencies[0] / e->model->scope.unit[KOSHI_FREQUENCY] : NAN;
        return e->answers ? note(e, *value) : KOSHI_OK;
    }
    double band[2];
    KOSHI_TRY(read_frequency(e, &arguments[port_count], &band[0]));
    if (f >= MODE_FREQUENCY)
        return e->answers ? of_nearest_mode(e, f, band[0], value) : KOSHI_OK;
    if (port_count == 0)
        return of_far_field(e, f, band[0], count > 1 ? arguments + 1 : NULL, value);
    KOSHI_TRY(read_frequency(e, &arguments[count - 1], &band[1]));
    return e->answers ? of_ports(e, f, ports, band, points, value) : KOSHI_OK;
}

static koshi_status evaluate(evaluation *e, const char *expression, double *value) {
    const char *all[FIRST_FIGURE + KOSHI_FIGURE_COUNT + 1] = {0};
    for (int f = 0; f < FIRST_FIGURE + KOSHI_FIGURE_COUNT; f++)
        all[f] = f < FIRST_FIGURE ? names[f] : koshi_figures[f - FIRST_FIGURE].name;
    const koshi_functions functions = {all, call, e};
    koshi_scope scope = e->model->scope;
    koshi_quantity result = {NAN};
    scope.functions = &functions;
    const koshi_status status = koshi_evaluate(&scope, expression, e->where, &result);
    *value = result.value;
    return status;
}

koshi_status koshi_evaluate_objective(const koshi_search *search, const koshi_answers *answers,
                                      koshi_responses *responses, double *value) {
    evaluation e = {answers->model, search->where, answers, .measured = responses};
    for (int p = 0; p < e.model->scope.parameter_count; p++)
        KOSHI_TRY(note(&e, e.model->scope.parameters[p].quantity.value));
    const koshi_status status = evaluate(&e, search->expression, value);
    return status == KOSHI_EINPUT ? KOSHI_OK : status; /* it passed its trial, so only its value can be at fault */
}

static koshi_status predict(const koshi_search *search, koshi_model *model, const double *responses, int count,
                            double *value) {
    koshi_scope *scope = &model->scope;
    const koshi_parameter *own = scope->parameters;
    if (count < scope->parameter_count)
        return KOSHI_EINPUT;
    KOSHI_NEW(scope->arena, scope->parameters, scope->parameter_count);
    for (int p = 0; p < scope->parameter_count; p++) {
        scope->parameters[p] = own[p];
        scope->parameters[p].quantity.value = responses[p];
    }
    return evaluate(&(evaluation){model, search->where, NULL, responses + scope->parameter_count, responses + count},
                    search->expression, value);
}

koshi_status koshi_predict_objective(const koshi_search *search, const koshi_model *model, const double *responses,
                                     int count, double *value) {
    koshi_arena scratch = {.diag = model->scope.arena->diag};
    koshi_model varied = *model;
    varied.scope.arena = &scratch;
    const koshi_status status = predict(search, &varied, responses, count, value);
    koshi_arena_release(&scratch);
    if (status != KOSHI_EINPUT)
        return status;
    scratch.diag->error[0] = '\0';
    *value = NAN;
    return KOSHI_OK;
}

static koshi_status read_variable(const koshi_scope *scope, const koshi_entry *entry, koshi_variable *out) {
    typedef struct {
        koshi_origin origin;
        const char *ends[2];
    } bounds;
    static const koshi_key keys[] = {
        {KOSHI_KEY_AS("min", bounds, ends[0], TEXT), "the least value to try", .required = true},
        {KOSHI_KEY_AS("max", bounds, ends[1], TEXT), "the greatest value to try", .required = true}};
    static const koshi_table table = KOSHI_TABLE("a parameter to vary", bounds, keys);
    koshi_diagnostics *diag = scope->arena->diag;
    koshi_speller speller = {.word = entry->key};
    const koshi_parameter *parameter = NULL;
    for (int p = 0; p < scope->parameter_count; p++) {
        koshi_consider_spelling(&speller, scope->parameters[p].name);
        parameter = strcmp(scope->parameters[p].name, entry->key) == 0 ? &scope->parameters[p] : parameter;
    }
    if (!parameter)
        return koshi_refuse(diag, entry->where, "there is no parameter '%.80s' to vary; %s '%s'%s", entry->key,
                            speller.best ? "did you mean" : "add it under", speller.best ? speller.best : "parameters",
                            speller.best ? "?" : "");
    bounds given = {0};
    koshi_quantity ends[2];
    KOSHI_TRY(koshi_read_record(scope, &table, entry->value, &given));
    for (int end = 0; end < 2; end++) {
        const koshi_position where = koshi_where(entry->value, keys[end].name);
        KOSHI_TRY(koshi_evaluate(scope, given.ends[end], where, &ends[end]));
        bool fits = false;
        for (koshi_dimension d = 0; d < KOSHI_DIMENSIONS; d++)
            fits = fits || (koshi_quantity_fits(&ends[end], d) && koshi_quantity_fits(&parameter->quantity, d));
        if (!fits)
            return koshi_refuse(diag, where, "this bound and '%s' have different kinds of unit; make them alike",
                                entry->key);
    }
    *out = (koshi_variable){entry->key, fmax(ends[0].value, fmin(ends[1].value, parameter->quantity.value)),
                            ends[0].value, ends[1].value};
    if (!(out->min < out->max))
        return koshi_refuse(diag, entry->value->where, "'min' must be below 'max'; swap or widen them");
    if (out->start != parameter->quantity.value)
        koshi_warn(diag, entry->where, "'%s' is %g, outside its bounds, so the search starts from %g", entry->key,
                   parameter->quantity.value, out->start);
    return KOSHI_OK;
}

koshi_status koshi_read_search(const koshi_model *model, koshi_search *out) {
    enum { MOST_VARIABLES = 100 };
    const struct koshi_optimize_keys *keys = &model->optimize;
    koshi_diagnostics *diag = model->scope.arena->diag;
    if (!keys->origin.node)
        return koshi_refuse(diag, model->origin.node->where,
                            "the file does not say what to search for; add 'optimize: {vary: {NAME: {min: 1, max: 2}}, "
                            "minimize: ...}'");
    if (!keys->minimize == !keys->maximize)
        return koshi_refuse(diag, keys->origin.node->where,
                            "'optimize' needs either 'minimize' or 'maximize'; give one");
    if (keys->vary->kind != KOSHI_NODE_MAP || keys->vary->count == 0 || keys->vary->count > MOST_VARIABLES)
        return koshi_refuse(diag, keys->vary->where,
                            "'vary' takes from 1 to %d parameters; write {name: {min: 1, max: 2}}", MOST_VARIABLES);
    *out = (koshi_search){NULL, keys->vary->count, keys->minimize ? keys->minimize : keys->maximize,
                          koshi_where(keys->origin.node, keys->minimize ? "minimize" : "maximize"),
                          keys->minimize ? 1 : -1};
    KOSHI_NEW(model->scope.arena, out->variables, out->variable_count);
    for (int v = 0; v < out->variable_count; v++)
        KOSHI_TRY(read_variable(&model->scope, &keys->vary->entries[v], &out->variables[v]));
    evaluation trial = {model, out->where};
    double value;
    const koshi_status status = evaluate(&trial, out->expression, &value);
    if (status != KOSHI_OK && !(trial.asked && strstr(diag->error, "not a finite number"))) /* stand-ins may do that */
        return status;
    out->needs_fields = trial.needs_fields;
    return trial.asked ? KOSHI_OK : REFUSE(&trial, "this uses no result; use one such as s_db(1, 1, FREQUENCY)");
}
