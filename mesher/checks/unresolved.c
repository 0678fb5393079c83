#include "mesher/checks/unresolved.h"

#include "common/numbers.h"
#include "mesher/cells/fitting.h"
#include "mesher/geometry/slopes.h"
#include "mesher/geometry/stack.h"

#include <math.h>

#define WARN(problem, solid, ...)                                                                                      \
    koshi_warn(koshi_diagnostics_of(&(problem)->model), (solid)->shape->origin.node->where, __VA_ARGS__)

/* Under this many cells, a gap may hold no whole edge, and a strip no node. */
static const double FEWEST_CELLS = 1.2;

enum { MOST_WARNINGS = 3, MOST_SEARCHED = 2000 }; /* solids, spread evenly over the model */

typedef struct {
    const koshi_problem *problem;
    int last_named, warnings; /* the first is a shape's number in the file */
} inspection;

static koshi_status judge_span(void *context, const koshi_span *span) {
    inspection *in = context;
    double cell = 0;
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &in->problem->mesh.axes[a];
        if (!koshi_within_mesh(&in->problem->mesh, a, span->point[a]))
            return KOSHI_OK;
        cell = hypot(cell, span->normal[a] * koshi_cell_width(axis, koshi_nearest(axis, true, span->point[a])));
    }
    if (span->kind == KOSHI_SPAN_HEIGHT || !span->is_even || span->width >= FEWEST_CELLS * cell ||
        span->solid->shape->number == in->last_named)
        return KOSHI_OK;
    const bool is_strip = span->kind == KOSHI_SPAN_STRIP;
    in->last_named = span->solid->shape->number;
    in->warnings++;
    WARN(in->problem, span->solid,
         "%s bounds a sloping or curved %s %s wide, which is %.2g cells, so it may %s; use cells of %s there",
         koshi_shape_label(span->solid->shape).text, is_strip ? "strip" : "gap",
         koshi_with_prefix(span->width, "m").text, span->width / cell, is_strip ? "break" : "close",
         koshi_with_prefix(span->width / 2.5, "m").text);
    return KOSHI_OK;
}

/* A tilted cut-out with no thickness goes through a sheet with none only, and only if it is of air. */
static koshi_status check_flat_cut(const koshi_problem *problem, const koshi_solid *cut, koshi_stack *stack) {
    const double slack = koshi_mesh_slack(&problem->mesh);
    koshi_width plate;
    if (!cut->cuts_metal || !koshi_is_tilted_plate(cut, &plate) || plate.size > 20 * slack)
        return KOSHI_OK;
    KOSHI_TRY(koshi_gather_stack(problem->model.scope.arena, &problem->scene.geometry,
                                 koshi_bounds_of(cut->low, cut->high, 0), stack));
    for (int side = -1; side <= 1; side += 2) {
        double beside[3];
        for (int a = 0; a < 3; a++)
            beside[a] = (cut->low[a] + cut->high[a]) / 2 + side * (plate.size / 2 + 2 * slack) * plate.direction[a];
        const koshi_solid *metal = koshi_metal_at(stack, beside, slack / 100);
        if (metal && metal < cut) {
            WARN(problem, cut, "%s is flat and tilted, so it does not cut through %s; give it a thickness that does",
                 koshi_shape_label(cut->shape).text, koshi_shape_label(metal->shape).text);
            break;
        }
    }
    return KOSHI_OK;
}

koshi_status koshi_check_unresolved(const koshi_problem *problem) {
    const koshi_geometry *geometry = &problem->scene.geometry;
    inspection in = {problem, -1};
    koshi_stack stack = {0};
    for (int s = 0; s < geometry->count && in.warnings < MOST_WARNINGS && !problem->model.openfdtd;
         s += 1 + geometry->count / MOST_SEARCHED) {
        const koshi_solid *solid = &geometry->solids[s];
        if (koshi_is_meshed_as_board(&problem->model, solid->shape))
            continue;
        const double cell = koshi_largest_cell_in(&problem->mesh, solid);
        const koshi_span_search search = {geometry,
                                          problem->model.scope.arena,
                                          3 * cell,
                                          FEWEST_CELLS * cell,
                                          cell / 2,
                                          koshi_mesh_slack(&problem->mesh),
                                          .visit = judge_span,
                                          .context = &in};
        KOSHI_TRY(cell > 0 ? koshi_find_spans(&search, solid) : KOSHI_OK);
        KOSHI_TRY(check_flat_cut(problem, solid, &stack));
    }
    koshi_free(problem->model.scope.arena, stack.numbers);
    return KOSHI_OK;
}
