/* One point at a time, with the C library's functions and a Givens rotation for each entry. Always float64. */
#include "common/search/triangle.h"
#include "kernels/fit/reduce.h"

void koshi_fit_reduce_reference(const koshi_fit_stretch *stretch, double *triangle) {
    const koshi_fit_program *program = stretch->program;
    const int n = program->output_count - 1;
    double *slots = stretch->scratch, *outputs = slots + program->first_output;
    koshi_triangle_clear(triangle, n);
    koshi_copy_reals(slots, stretch->unknowns, program->unknowns);
    for (int64_t i = stretch->begin; i < stretch->end; i++) {
        for (int c = 0; c < program->first_output - program->first_column; c++) {
            const koshi_fit_column *column = &stretch->columns[c];
            slots[program->first_column + c] = column->values[column->shared ? i : stretch->origin + i];
        }
        koshi_fit_run_program(program, slots);
        KOSHI_TRIANGLE_SQUARES(triangle, n) += program->has_deviance ? outputs[n + 1] : outputs[n] * outputs[n];
        koshi_triangle_absorb(triangle, n, outputs, 0);
    }
}
