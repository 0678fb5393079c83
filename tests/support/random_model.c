#include "tests/support/random_model.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"
#include "mesher/plan/signals.h"
#include "mesher/stages.h"
#include "parser/load.h"
#include "tests/support/random_currents.h"
#include "tests/support/rough_plan.h"
#include "tests/support/settings.h"
#include "tests/support/testing.h"

#include <stdio.h>

koshi_status test_outlined_problem(const char *text, koshi_problem **out) {
    koshi_input input;
    koshi_scope scope;
    KOSHI_NEW(&test_arena, *out, 1);
    KOSHI_TRY(koshi_parse_input(&test_arena, "model", text, strlen(text), &input));
    KOSHI_TRY(koshi_make_scope(&test_arena, &input, NULL, 0, &scope));
    return koshi_outline_problem(&scope, input.root, *out);
}

koshi_status test_problem(const char *text, koshi_problem **out) {
    KOSHI_TRY(test_outlined_problem(text, out));
    return koshi_complete_problem(*out, 2);
}

typedef struct {
    uint64_t seed;
    koshi_text text;
    int cells[3]; /* each axis runs from 0 to this many millimetres */
    koshi_wall walls[3][2];
} generator;

static int pick(generator *g, int low, int high) {
    return test_random_between(&g->seed, low, high);
}

/* Often on a wall, or on a seam between the GPU's tiles. */
static double coordinate(generator *g, int axis) {
    static const int seams[] = {0, 2, 3, 12, 13, 17, 20, 21, 38, 51, 52, 55, 56, 59, 60, 1000};
    return pick(g, 0, 1) ? koshi_min(seams[pick(g, 0, KOSHI_COUNT(seams) - 1)], g->cells[axis])
                         : test_random(&g->seed) * g->cells[axis];
}

static void write_mesh(generator *g, int cells) {
    const int longest = pick(g, 0, 2), second = (longest + pick(g, 1, 2)) % 3, third = 3 - longest - second;
    g->cells[longest] = pick(g, 0, 2) ? pick(g, 58, 135) : pick(g, 5, 40);
    g->cells[second] =
        pick(g, 0, 3) == 0 ? pick(g, 1, 3) : pick(g, 4, koshi_clamp(cells / g->cells[longest] / 5, 5, 50));
    g->cells[third] = koshi_clamp(cells / (g->cells[longest] * (g->cells[second] + 2)), 4, 300) + pick(g, 0, 1);
    koshi_append(&g->text, "mesh:\n");
    for (int a = 0; a < 3; a++) {
        const int n = g->cells[a], first = (n - 4) / 2;
        if (n < 8)
            koshi_append(&g->text, "  %s: {lines: [0, %d], cells: %d}\n", koshi_axis_names[a], n, n);
        else
            koshi_append(&g->text, "  %s: {lines: [0, 2, %g, %d, %d], cells: [2, %d, %d, 2]}\n", koshi_axis_names[a],
                         2 + 0.9 * first, n - 2, n, first, n - 4 - first);
    }
}

/* Returns an axis along which a plane wave may travel, or -1. */
static int write_walls(generator *g, bool lit) {
    const int everywhere = pick(g, 0, 4); /* two models in five have one kind all round */
    int open_axis = -1;
    koshi_append(&g->text, "pml: {layers: %d}\nboundary:\n", pick(g, 1, 7));
    for (int a = 0; a < 3; a++) {
        const bool periodic = g->cells[a] == 1 || (everywhere > KOSHI_WALL_PML && pick(g, 0, 2) == 0);
        for (int side = 0; side < 2; side++)
            g->walls[a][side] = periodic ? KOSHI_WALL_PERIODIC
                                : everywhere <= KOSHI_WALL_PML
                                    ? everywhere
                                    : pick(g, 0, lit && (a < 2 || side) ? KOSHI_WALL_PML : KOSHI_WALL_PMC);
        koshi_append(&g->text, "  %s: [%s, %s]\n", koshi_axis_names[a], koshi_wall_names[g->walls[a][0]],
                     koshi_wall_names[g->walls[a][1]]);
        open_axis = periodic ? open_axis : a;
    }
    return open_axis;
}

static void write_geometry(generator *g) {
    static const char *const materials[] = {"pec", "air", "glass", "lossy", "magnetic", "water", "plasma", "kernel"};
    koshi_append(&g->text, "materials:\n  glass: {epsilon: 4}\n  lossy: {epsilon: 2, conductivity: 0.5}\n"
                           "  magnetic: {epsilon: 1.5, permeability: 2, magnetic_conductivity: 5000}\n"
                           "  water: {epsilon: 3, debye: {delta_epsilon: 9, relaxation_time: 8 ps}}\n"
                           "  plasma: {drude: {plasma_frequency: 20, collision_frequency: 3}, lorentz: {delta_epsilon: "
                           "1, frequency: 25, linewidth: 4}}\n"
                           "  kernel: {epsilon: 2, susceptibility: {a: 1e10, b: 3e10, gamma: 4e10}}\ngeometry:\n"
                           "  - {shape: box, material: glass, x: [0, 1], y: [0, 2], z: [0, 3]}\n");
    const int kinds = pick(g, 0, 1) ? 5 : KOSHI_COUNT(materials);
    for (int count = pick(g, 1, 6); count > 0; count--) {
        const bool sphere = pick(g, 0, 3) == 0;
        koshi_append(&g->text, "  - {material: %s, shape: %s", materials[pick(g, 0, kinds - 1)],
                     sphere ? "sphere, radius: 4, center: [" : "box");
        for (int a = 0; a < 3; a++) {
            const double from = coordinate(g, a), to = pick(g, 0, 7) ? coordinate(g, a) : from;
            if (sphere)
                koshi_append(&g->text, "%g%s", from, a < 2 ? ", " : "]");
            else
                koshi_append(&g->text, ", %s: [%g, %g]", koshi_axis_names[a], from, to);
        }
        koshi_append(&g->text, "}\n");
    }
}

static void write_lumped(generator *g, const char *values) {
    koshi_append(&g->text, "  - {axis: %s, at: [", koshi_axis_names[pick(g, 0, 2)]);
    for (int a = 0; a < 3; a++) {
        const int margin = g->walls[a][0] != KOSHI_WALL_PERIODIC;
        koshi_append(&g->text, "%g%s", fmax(margin, fmin(g->cells[a] - margin, coordinate(g, a))), a < 2 ? ", " : "]");
    }
    koshi_append(&g->text, "%s}\n", values);
}

const char *test_random_model(uint64_t seed, int cells) {
    generator g = {.seed = seed * 7919, .text.arena = &test_arena};
    koshi_append(&g.text,
                 "koshi: 1\nkind: fdtd\nunits: {length: mm, frequency: GHz}\nfrequencies: [10, 30]\nrules: %s\n",
                 pick(&g, 0, 2) ? "accurate" : "openfdtd");
    write_mesh(&g, cells);
    const bool lit = pick(&g, 0, 2) == 0;
    const int open_axis = write_walls(&g, lit);
    write_geometry(&g);
    const bool oblique = pick(&g, 0, 1);
    if (lit) {
        koshi_append(&g.text, "plane_wave: {theta: %d, phi: %d, polarization: %s}\n",
                     oblique          ? 55
                     : open_axis == 2 ? 0
                                      : 90,
                     oblique          ? 25
                     : open_axis == 1 ? 90
                                      : 0,
                     pick(&g, 0, 1) ? "theta" : "phi");
    } else {
        koshi_append(&g.text, "excite: together\npulse: {shape: gaussian_derivative, width: 25 ps}\nports:\n");
        write_lumped(&g, "");
        write_lumped(&g, ", resistance: 20, amplitude: -2, delay: 5 ps");
    }
    koshi_append(&g.text, "loads:\n");
    write_lumped(&g, ", inductance: 2 nH");
    write_lumped(&g, ", resistance: 30, inductance: 1 nH, capacitance: 0.1 pF");
    koshi_append(&g.text, "probes:\n");
    write_lumped(&g, "");
    koshi_append(
        &g.text,
        "outputs:\n  - {type: far_field, frequencies: [12, 20]}\n  - {type: near_field, field: h, plane: {y: 0}}\n");
    return g.text.data;
}

/* Tracks the largest difference between two series, and the largest value of the first. */
typedef struct {
    double difference, peak;
} comparison;

static void compare(comparison *c, double expected, double found) {
    const double difference = fabs(expected - found);
    c->difference = isnan(difference) || isnan(c->difference) ? NAN : fmax(c->difference, difference);
    c->peak = fmax(c->peak, fabs(expected));
}

/* Samples of the mesh and the PML, and the ghosts of h. */
static bool has_meaning(const koshi_problem *problem, int component, const int at[3]) {
    for (const koshi_axis *axis = problem->mesh.axes; axis < problem->mesh.axes + 3; axis++) {
        const int index = at[axis->plan_axis] - axis->first, centred = koshi_is_centred(component, axis->plan_axis);
        const int ghosts = centred && component >= 3;
        if (index < -koshi_max(axis->layers[0], ghosts) ||
            index > axis->cells - centred + koshi_max(axis->layers[1], ghosts))
            return false;
    }
    return true;
}

static void compare_fields(const koshi_problem *problem, koshi_stepper *const steppers[2], comparison *c) {
    const koshi_grid *grid = &problem->plan.grid;
    float *planes = koshi_allocate(&test_arena, 2 * (size_t)grid->stride[0], sizeof *planes);
    for (int component = 0; component < 6; component++)
        for (int i = 0; i < grid->size[0]; i++) {
            for (int s = 0; s < 2; s++)
                assert_ok(steppers[s]->backend->read_plane(steppers[s], component, i, planes + s * grid->stride[0]));
            for (int n = 0; n < grid->stride[0]; n++)
                if (has_meaning(problem, component, (int[]){i, n / grid->size[2], n % grid->size[2]}))
                    compare(c, planes[n], planes[grid->stride[0] + n]);
        }
    koshi_free(&test_arena, planes);
}

double test_field_difference(const koshi_problem *problem, koshi_stepper *const steppers[2]) {
    comparison found = {0};
    compare_fields(problem, steppers, &found);
    return found.difference;
}

/* The pipeline takes only seams whose two sides are alike. */
static bool is_open_to(const koshi_plan *plan, const char *description) {
    return strcmp(description, "pipelined") != 0 || plan->seamless;
}

enum { FIELDS, RECORDS, SPECTRA, SUMS, QUANTITIES };

static void compare_batch(const koshi_problem *problem, koshi_stepper *const steppers[2], int first_step, int steps,
                          bool has_currents, comparison found[QUANTITIES]) {
    const koshi_plan *plan = &problem->plan;
    const int width = koshi_timeline_width(&plan->grid), edges = plan->grid.edge_count;
    koshi_batch batch = {.steps = steps, .lit = plan->grid.wave_count > 0, .first_sample = 2, .sample_interval = 7};
    batch.samples = plan->monitor_count && steps >= 2 ? (steps - 2) / 7 + 1 : 0;
    float *timeline = koshi_allocate(&test_arena, (size_t)steps * (size_t)width, sizeof(float));
    float *phases =
        koshi_allocate(&test_arena, 4 * (size_t)batch.samples * (size_t)plan->frequency_count, sizeof(float));
    float *records = koshi_allocate(&test_arena, 4 * (size_t)steps * (size_t)edges, sizeof(float));
    for (int step = 0; step < steps; step++)
        koshi_fill_moment(problem, 0, first_step + step, timeline + step * width);
    for (int n = 0; n < 4 * batch.samples * plan->frequency_count; n++)
        phases[n] = (float)sin(first_step + n);
    batch.timeline = timeline;
    batch.phases = phases;
    batch.knots = has_currents ? test_random_knots(steps, (uint64_t)first_step) : NULL;
    double sums[2][2];
    for (int s = 0; s < 2; s++) {
        batch.records = records + 2 * s * steps * edges;
        test_advance_with_currents(steppers[s], &batch);
        assert_ok(steppers[s]->backend->measure(steppers[s], sums[s]));
    }
    for (int step = 0; step < steps; step++)
        for (const koshi_tap *tap = problem->circuits.taps; tap < problem->circuits.taps + problem->circuits.tap_count;
             tap++) {
            const int place = 2 * (step * edges + tap->edge) + tap->part;
            compare(&found[RECORDS], records[place], records[2 * steps * edges + place]);
        }
    for (int field = 0; field < 2; field++)
        compare(&found[SUMS], sums[0][field], sums[1][field]);
}

double test_difference_from_reference(const koshi_problem *problem, koshi_device device, int steps,
                                      const char *description) {
    static const int lengths[] = {1, 16, 16, 16, 16, 16, 5, 11};
    koshi_stepper *steppers[2];
    assert_ok(
        koshi_stepper_open(&problem->plan, (koshi_device){KOSHI_DEVICE_REFERENCE, 0, 1}, &test_diag, &steppers[0]));
    assert_ok(koshi_stepper_open(&problem->plan, device, &test_diag, &steppers[1]));
    if (description && is_open_to(&steppers[1]->plan, description) && !strstr(steppers[1]->description, description))
        test_fail(__FILE__, __LINE__, "expected %s, but got %s", description, steppers[1]->description);
    comparison found[QUANTITIES] = {{0}};
    /* A plane wave needs time to arrive, so its clock starts late. */
    const int start = problem->plan.grid.wave_count
                          ? koshi_max(0, (int)(problem->sources.pulse.middle / problem->mesh.dt) - steps / 2)
                          : 0;
    for (int done = 0, batch = 0; done < steps; batch++) {
        const int length = koshi_min(steps - done, lengths[batch % KOSHI_COUNT(lengths)]);
        compare_batch(problem, steppers, start + done, length, problem->plan.currents.count && batch != 3, found);
        done += length;
        if (batch == 2 || done == steps)
            compare_fields(problem, steppers, &found[FIELDS]);
    }
    const koshi_index count = problem->plan.spectra_size;
    float *spectra = koshi_allocate(&test_arena, 4 * (size_t)count, sizeof *spectra);
    for (int s = 0; s < 2; s++) {
        assert_ok(steppers[s]->backend->read_spectra(steppers[s], 0, count, spectra + 2 * s * count));
        koshi_stepper_close(steppers[s]);
    }
    for (koshi_index n = 0; n < 2 * count; n++)
        compare(&found[SPECTRA], spectra[n], spectra[2 * count + n]);
    double worst = 0;
    for (int q = 0; q < QUANTITIES; q++) {
        const double share = found[q].difference / (fmax(found[q].peak, found[FIELDS].peak) + 1e-30);
        worst = isnan(share) || isnan(worst) ? NAN : fmax(worst, share);
    }
    return worst;
}

enum { PLAIN, ROUGH, WITH_CURRENTS };

static void compare_models(koshi_device device, int first_seed, int count, int cells, const char *description,
                           int kind) {
    const int more = test_setting("KOSHI_TEST_SEEDS", 1); /* a multiplier, for longer hunts */
    for (int seed = first_seed * more, tried = 0; tried < count * more; seed++, test_clean_up(NULL)) {
        const char *text = test_random_model((uint64_t)seed, cells);
        koshi_problem *problem;
        if (test_problem(text, &problem) != KOSHI_OK) {
            assert_non_null(strstr(test_diag.error, "shares a mesh edge"));
            continue;
        }
        if (kind == WITH_CURRENTS && tried % 2 && !(problem->plan.grid.periodic[2] && problem->plan.seamless))
            continue;
        if (problem->plan.grid.wave_count)
            test_limit_gains(&problem->plan, 4);
        if (kind != PLAIN && tried % 3 != 1)
            test_widen_ids(&problem->plan, (uint64_t)seed);
        if (kind != PLAIN && tried % 3 != 0)
            test_add_skin(&problem->plan, (uint64_t)seed);
        if (kind == WITH_CURRENTS)
            test_add_currents(&problem->plan, (uint64_t)seed);
        const double difference = test_difference_from_reference(
            problem, device, test_setting("KOSHI_TEST_STEPS", 50 + seed % 40), description);
        if (!(difference <= 1e-5)) {
            fputs(text, stderr);
            test_fail(__FILE__, __LINE__, "seed %d differs from the reference by %g", seed, difference);
        }
        tried++;
    }
}

void test_random_models(koshi_device device, int first_seed, int count, int cells, const char *description) {
    compare_models(device, first_seed, count, cells, description, PLAIN);
}

void test_rough_models(koshi_device device, int first_seed, int count, int cells, const char *description) {
    compare_models(device, first_seed, count, cells, description, ROUGH);
}

void test_models_with_currents(koshi_device device, int first_seed, int count, int cells, const char *description) {
    compare_models(device, first_seed, count, cells, description, WITH_CURRENTS);
}
