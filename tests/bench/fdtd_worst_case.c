/* The speed with a different material in every cell, which no input file can describe.
 * Usage: fdtd_worst_case DEVICE CELLS STEPS THREADS. Prints cells per second. */
#include "common/system.h"
#include "mesher/stages.h"
#include "parser/load.h"
#include "solver/fdtd/stepping.h"

#include <stdlib.h>
#include <string.h>

enum { MATERIALS = 240 }; /* with their mixtures, few enough for ids of one byte */

static koshi_status measure(koshi_arena *arena, koshi_device device, int cells, int steps) {
    koshi_text text = {.arena = arena};
    koshi_append(&text,
                 "koshi: 1\nkind: fdtd\nfrequencies: 1e7\nboundary: mur\nmesh: {x: &axis {lines: [0, %d], cells: %d}, "
                 "y: *axis, z: *axis}\n"
                 "ports: {at: [9, 9, 9], axis: z}\nrun: {steps: %d, decay: 0, check_every: 198}\nmaterials:\n",
                 cells, cells, steps);
    for (int m = 0; m < MATERIALS; m++)
        koshi_append(&text, "  m%d: {epsilon: %g, permeability: %g, conductivity: 1e-4}\n", m, 1 + m / 100.0,
                     1 + m / 500.0);
    koshi_append(&text, "geometry:\n");
    for (int m = 0; m < MATERIALS; m++)
        koshi_append(&text, "- {shape: box, material: m%d, x: [0, 1], y: [0, 1], z: [0, 1]}\n", m);
    KOSHI_TRY(koshi_text_status(&text));
    koshi_input input;
    koshi_scope scope;
    koshi_problem *problem;
    KOSHI_NEW(arena, problem, 1);
    KOSHI_TRY(koshi_parse_input(arena, "worst case", text.data, text.length, &input));
    KOSHI_TRY(koshi_make_scope(arena, &input, NULL, 0, &scope));
    KOSHI_TRY(koshi_outline_problem(&scope, input.root, problem));
    KOSHI_TRY(koshi_complete_problem(problem, device.threads));
    uint64_t random = 1;
    for (koshi_index n = 0; n < 6 * problem->mesh.volume; n++) {
        random = random * UINT64_C(6364136223846793005) + 1;
        koshi_set_id(&problem->plan.grid, (void *)problem->plan.ids, 0, n,
                     (int)(2 + ((random >> 32) * MATERIALS >> 32)));
    }
    koshi_stepper *stepper = NULL;
    koshi_recording recording;
    koshi_status status = koshi_stepper_open(&problem->plan, device, arena->diag, &stepper);
    if (status == KOSHI_OK)
        status = koshi_record_runs(problem, stepper, &(koshi_progress){0}, &recording);
    koshi_stepper_close(stepper);
    if (status == KOSHI_OK)
        printf("%g\n", koshi_cell_count(&problem->mesh) * steps / recording.solve_s);
    return status;
}

int main(int argc, char **argv) {
    static koshi_diagnostics diag = {"usage: fdtd_worst_case DEVICE CELLS STEPS THREADS"};
    koshi_arena arena = {.diag = &diag};
    koshi_device device = {.threads = argc == 5 ? (int)strtol(argv[4], NULL, 10) : 0};
    const bool done =
        device.threads > 0 && koshi_parse_device(argv[1], &device, &diag) == KOSHI_OK &&
        measure(&arena, device, (int)strtol(argv[2], NULL, 10), (int)strtol(argv[3], NULL, 10)) == KOSHI_OK;
    koshi_arena_release(&arena);
    if (!done)
        fprintf(stderr, "%s\n", diag.error);
    return !done;
}
