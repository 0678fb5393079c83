#include "kernels/fit/plan.h"

#include "common/search/triangle.h"

#include <math.h>

static bool is_between(int operation, koshi_operation first, koshi_operation last) {
    return operation >= (int)first && operation <= (int)last;
}

/* For each point, with 256-bit vectors of doubles. */
static double program_cycles(const koshi_fit_program *program) {
    double cycles = 0.4 * program->output_count * program->output_count;
    for (int s = program->uniform_steps; s < program->step_count; s++)
        switch (program->steps[s].operation) {
        case KOSHI_OP_DIVIDE:
        case KOSHI_OP_SQRT:
            cycles += 2;
            break;
        case KOSHI_OP_EXP:
        case KOSHI_OP_LOG:
        case KOSHI_OP_SIN:
        case KOSHI_OP_COS:
            cycles += 5;
            break;
        case KOSHI_OP_POWER:
            cycles += 12;
            break;
        default:
            cycles += is_between(program->steps[s].operation, KOSHI_OP_LOG2, KOSHI_OP_HYPOT)                 ? 40
                      : is_between(program->steps[s].operation, KOSHI_OP_GAMMA, KOSHI_OP_FADDEEVA_IMAGINARY) ? 300
                                                                                                             : 0.5;
        }
    return cycles;
}

double koshi_fit_evaluation_cost(const koshi_fit_plan *plan, double points) {
    const bool simplex = plan->method == KOSHI_NELDER_MEAD;
    const double per_point =
        program_cycles(simplex ? &plan->value : &plan->gradient) / (plan->precision == KOSHI_FLOAT32 ? 2 : 1);
    return per_point * points + (simplex ? 300 : 400 * plan->unknowns);
}

double koshi_fit_cost(const koshi_fit_plan *plan) {
    const bool simplex = plan->method == KOSHI_NELDER_MEAD;
    const double n = plan->unknowns, usual_steps = plan->tolerance == 0 ? INFINITY : simplex ? 50 * n * n : 8;
    const double evaluations = (simplex ? 1.7 : 1) * fmin(usual_steps, plan->max_steps) + 1;
    const double curves = (double)plan->curves;
    return evaluations * curves * koshi_fit_evaluation_cost(plan, (double)plan->first[plan->curves] / curves);
}

koshi_status koshi_fit_allocate_solution(koshi_arena *arena, const koshi_fit_plan *plan, koshi_fit_solution *out) {
    *out = (koshi_fit_solution){0};
    KOSHI_NEW(arena, out->outcomes, plan->curves);
    KOSHI_NEW(arena, out->values, plan->curves * plan->unknowns);
    KOSHI_NEW(arena, out->variances, plan->curves * plan->unknowns);
    if (plan->shared > 0)
        KOSHI_NEW(arena, out->shared_triangle, KOSHI_TRIANGLE_SIZE(plan->shared));
    else if (plan->curves == 1)
        KOSHI_NEW(arena, out->covariance, plan->unknowns * plan->unknowns);
    return KOSHI_OK;
}
