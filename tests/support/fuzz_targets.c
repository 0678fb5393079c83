#include "tests/support/fuzz_targets.h"

#include "common/system.h"
#include "mesher/plan/problem.h"
#include "mesher/stages.h"
#include "parser/fit/material.h"
#include "parser/fit/reader.h"
#include "parser/ising/keys.h"
#include "parser/load.h"
#include "parser/text/npy_reader.h"
#include "parser/text/sweep.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static koshi_status broken(koshi_arena *arena, const char *promise) {
    return koshi_fail(arena->diag, KOSHI_EDIVERGED, KOSHI_NOWHERE, "%s", promise);
}

static koshi_status read_fdtd(const koshi_scope *scope, const koshi_input *input) {
    enum { MOST_PAINTED = 8000, MOST_SHAPES_PAINTED = 200 };
    koshi_problem *problem;
    KOSHI_NEW(scope->arena, problem, 1);
    KOSHI_TRY(koshi_outline_problem(scope, input->root, problem));
    if (!(problem->mesh.dt > 0 && isfinite(problem->mesh.dt) && problem->schedule.step_limit > 0))
        return broken(scope->arena, "a model was taken that has no time step or no steps");
    const bool small = problem->mesh.volume <= MOST_PAINTED && problem->model.geometry.count <= MOST_SHAPES_PAINTED;
    return small ? koshi_complete_problem(problem, 1) : KOSHI_OK;
}

static koshi_status read_fit(const koshi_scope *scope, const koshi_input *input) {
    koshi_fit_problem problem;
    KOSHI_TRY(koshi_read_fit_keys(scope, input, 1, &problem));
    return problem.keys.material.origin.node ? koshi_read_permittivity(&problem) : koshi_read_fit_model(&problem);
}

static koshi_status read_input(koshi_arena *arena, const char *name, const char *text, size_t size,
                               koshi_input *input) {
    const char *path = fuzz_path(arena, name);
    KOSHI_NEED(path);
    koshi_scope scope;
    KOSHI_TRY(koshi_parse_input(arena, path, text, size, input));
    KOSHI_TRY(koshi_make_scope(arena, input, NULL, 0, &scope));
    if (koshi_has_sweep(input->root))
        KOSHI_TRY(koshi_read_sweep(&scope, input->root, NULL, 0, &(koshi_sweep_grid){0}));
    if (input->kind == KOSHI_KIND_ISING)
        return koshi_read_ising(&scope, input->root, &(koshi_ising_model){0});
    return input->kind == KOSHI_KIND_FIT ? read_fit(&scope, input) : read_fdtd(&scope, input);
}

static koshi_status read_model(koshi_arena *arena, const koshi_text *bytes) {
    return read_input(arena, "model.yaml", bytes->data, bytes->length, &(koshi_input){0});
}

static bool is_same_tree(const koshi_node *a, const koshi_node *b) {
    bool same = a->kind == b->kind && a->count == b->count && (!a->text || strcmp(a->text, b->text) == 0);
    for (int e = 0; same && e < a->count; e++)
        same = (!a->entries[e].key || strcmp(a->entries[e].key, b->entries[e].key) == 0) &&
               is_same_tree(a->entries[e].value, b->entries[e].value);
    return same;
}

static koshi_status read_ofd(koshi_arena *arena, const koshi_text *bytes) {
    koshi_input input;
    KOSHI_TRY(read_input(arena, "model.ofd", bytes->data, bytes->length, &input));
    koshi_text yaml = {.arena = arena};
    koshi_write_yaml(&yaml, input.root);
    KOSHI_TRY(koshi_text_status(&yaml));
    const koshi_node *again;
    if (koshi_read_yaml(arena, "converted.yaml", &yaml, &again) != KOSHI_OK || !is_same_tree(input.root, again))
        return broken(arena, "an .ofd file converts to YAML that reads back as something else");
    return KOSHI_OK;
}

/* A formula in x must give what the same text gives with x as a parameter. */
static koshi_status read_expression(koshi_arena *arena, const koshi_text *bytes) {
    koshi_parameter parameters[] = {{"x", {0.75}}, {"h", {1.6, {[KOSHI_LENGTH] = 1}}}};
    koshi_scope scope = koshi_empty_scope(arena);
    for (size_t p = 0; p < KOSHI_COUNT(parameters); p++)
        KOSHI_TRY(koshi_define_parameter(&scope, parameters[p]));
    koshi_text text;
    koshi_formula formula;
    koshi_quantity folded;
    KOSHI_TRY(koshi_decode_text(arena, "expression", bytes->data, bytes->length, &text));
    KOSHI_TRY(koshi_compile(&scope, text.data, KOSHI_NOWHERE, (const char *[]){"x"}, 1, &formula));
    const double value = koshi_formula_value(&formula, &parameters[0].quantity.value);
    KOSHI_TRY(koshi_evaluate(&scope, text.data, KOSHI_NOWHERE, &folded));
    return value == folded.value ? KOSHI_OK : broken(arena, "a formula and its folded value differ");
}

/* Gives the file to each model in turn, and succeeds if any takes it. */
static koshi_status read_through(koshi_arena *arena, const char *name, const koshi_text *bytes,
                                 const char *const *models) {
    KOSHI_TRY(fuzz_write(arena, name, bytes->data, bytes->length));
    koshi_status best = KOSHI_EINPUT;
    for (; *models; models++) {
        const koshi_status status = read_input(arena, "model.yaml", *models, strlen(*models), &(koshi_input){0});
        if (status != KOSHI_OK && status != KOSHI_EINPUT)
            return status;
        best = status == KOSHI_OK ? status : best;
    }
    return best;
}

#define LINE_FIT(data) "{koshi: 1, kind: fit, model: a + b * x, unknowns: {a: y_min, b: 1}, data: " data "}"
#define LIT_SHAPE(shape)                                                                                               \
    "{koshi: 1, kind: fdtd, frequencies: 1e7, mesh: {x: &axis {lines: [-2, 4], cells: 6}, y: *axis, z: *axis},"        \
    " plane_wave: {theta: 0}, materials: {glass: {epsilon: 4}}, geometry: " shape "}"

static koshi_status read_table(koshi_arena *arena, const koshi_text *bytes) {
    return read_through(arena, "table.csv", bytes,
                        (const char *[]){LINE_FIT("{file: table.csv}"),
                                         LINE_FIT("{file: table.csv, columns: {x: 2, y: 3}, group: 1}"), NULL});
}

static koshi_status read_stl(koshi_arena *arena, const koshi_text *bytes) {
    return read_through(arena, "part.stl", bytes,
                        (const char *[]){LIT_SHAPE("[{shape: stl, material: glass, file: part.stl},"
                                                   " {shape: stl, material: pec, file: part.stl, rotate: 30}]"),
                                         NULL});
}

static koshi_status read_dxf(koshi_arena *arena, const koshi_text *bytes) {
    return read_through(
        arena, "part.dxf", bytes,
        (const char *[]){LIT_SHAPE("{shape: dxf, material: pec, file: part.dxf, span: 1, unit: m}"), NULL});
}

static koshi_status read_npy(koshi_arena *arena, const koshi_text *bytes) {
    return read_through(arena, "array.npy", bytes,
                        (const char *[]){LINE_FIT("{file: array.npy}"),
                                         LINE_FIT("{curves: {y: array.npy}, generate: {x: [1, 2]}}"),
                                         LIT_SHAPE("{shape: voxels, file: array.npy, materials: [none, glass, pec],"
                                                   " x: [0, 2], y: [0, 2], z: [0, 2]}"),
                                         NULL});
}

const fuzz_target fuzz_targets[] = {{"model", read_model, fuzz_seed_models, true},
                                    {"ofd", read_ofd, fuzz_seed_ofd, true},
                                    {"expression", read_expression, fuzz_seed_expressions},
                                    {"table", read_table, fuzz_seed_tables},
                                    {"stl", read_stl, fuzz_seed_stl},
                                    {"dxf", read_dxf, fuzz_seed_dxf, true},
                                    {"npy", read_npy, fuzz_seed_npy},
                                    {"kicad", fuzz_read_kicad, fuzz_seed_kicad, true},
                                    {"gerber", fuzz_read_gerber, fuzz_seed_gerber, true},
                                    {"drill", fuzz_read_drill, fuzz_seed_drill, true},
                                    {"checkpoint", fuzz_read_checkpoint, fuzz_seed_checkpoints},
                                    {"recording", fuzz_read_recording, fuzz_seed_recordings}};

static koshi_diagnostics diag;

const char *fuzz_last_error(void) {
    return diag.error;
}

const char *fuzz_try(const fuzz_target *target, const void *bytes, size_t size, koshi_status *status) {
    diag.error[0] = '\0';
    diag.warning_count = diag.warnings_left_out = 0;
    koshi_arena arena = {.diag = &diag};
    const long blocks = koshi_test_live_blocks();
    koshi_text copy = {.arena = &arena};
    koshi_append_bytes(&copy, bytes, size);
    const char *bounds = fuzz_path(&arena, "");
    const bool ready = bounds && copy.data && koshi_set_variable("KOSHI_CONFINE", bounds);
    *status = ready ? target->read(&arena, &copy) : KOSHI_ENOMEM;
    unsetenv("KOSHI_CONFINE");
    koshi_arena_release(&arena);
    if (koshi_test_live_blocks() != blocks)
        return "memory was left allocated";
    if (*status != KOSHI_OK && !strstr(diag.error, "error: "))
        return "the input was refused without a message";
    const bool expected =
        *status == KOSHI_OK || *status == KOSHI_EINPUT || (*status == KOSHI_ENOMEM && target->may_need_memory);
    return expected ? NULL : diag.error;
}
