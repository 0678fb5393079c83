#include "mesher/checks/thin_shapes.h"

#include "common/numbers.h"
#include "mesher/cells/fitting.h"

#include <math.h>

enum { MOST_COMPARED = 100 }; /* later shapes, one of which may hollow a solid out */

#define WARN(solid, ...)                                                                                               \
    koshi_warn(koshi_diagnostics_of(&problem->model), (solid)->shape->origin.node->where, __VA_ARGS__)

/* The largest extent along a direction of the cells in a solid's bounding box. */
static double cell_along(const koshi_problem *problem, const koshi_solid *solid, const double direction[3]) {
    double largest = 0;
    for (int a = 0; a < 3; a++)
        largest = fmax(largest, fabs(direction[a]) * koshi_largest_cell_along(&problem->mesh, solid, a));
    return largest;
}

/* Walls are kept tight, but a line of metal has no inside to keep the field out of, and only wires are given a path. */
static void check_metal(const koshi_problem *problem, const koshi_solid *solid) {
    const koshi_body *body = solid->body;
    if (body && !solid->flat && body->wall > 0 && isfinite(body->detail[0]) &&
        body->wall < koshi_largest_cell_in(&problem->mesh, solid))
        WARN(solid, "%s is about %s thick, which is under a cell, so %s; refine the mesh, or thicken it",
             koshi_shape_label(solid->shape).text, koshi_with_prefix(body->wall, "m").text,
             problem->model.openfdtd ? "it may leak" : "any rods and strips in it may break");
    if (body || problem->model.openfdtd)
        return;
    koshi_width widths[3];
    koshi_measure_solid(solid, widths);
    const bool is_tilted =
        koshi_axis_along(widths[2].direction) < 0 && (!koshi_may_bend(solid) || widths[2].size == solid->length);
    bool is_slender = is_tilted && widths[2].size > 4 * widths[1].size;
    for (int w = 0; w < 2 && is_slender; w++)
        is_slender = widths[w].size < 1.5 * cell_along(problem, solid, widths[w].direction);
    if (is_slender && widths[2].size > 2 * cell_along(problem, solid, widths[2].direction))
        WARN(solid,
             "%s is tilted and only %s wide, so its staircase may break, or act too long; draw it as a wire with a "
             "radius (a quarter of a strip's width), or use cells of half its width",
             koshi_shape_label(solid->shape).text, koshi_with_prefix(widths[1].size, "m").text);
}

/* The rims of a sheet that lies in no plane of the mesh act up to this many cells from their place, both together. A
 * sheet of several wavelengths has no resonance to speak of. */
static bool check_tilted_sheet(const koshi_problem *problem, const koshi_solid *solid) {
    const double overreach = 1, least_error = 0.03, longest = 1.5 * KOSHI_C0 / problem->model.lowest_frequency;
    koshi_width plate, widths[3];
    if (!solid->thin || solid->body || !koshi_is_tilted_plate(solid, &plate) ||
        plate.size > cell_along(problem, solid, plate.direction))
        return false;
    koshi_measure_solid(solid, widths);
    const double error = overreach * koshi_largest_cell_in(&problem->mesh, solid) / widths[2].size;
    if (error < least_error || widths[2].size > longest)
        return false;
    WARN(solid,
         "%s is a sheet in no plane of the mesh, so its resonances can be up to %.0f %% off; turn the model so that it "
         "lies across an axis, or refine the mesh",
         koshi_shape_label(solid->shape).text, 100 * fmin(error, 0.5));
    return true;
}

/* The wall that the curved or sloping side of a later solid leaves all round one of its own kind; or infinity. */
static double shell_between(const koshi_solid *outer, const koshi_solid *hollow) {
    if (hollow->kind != outer->kind || hollow->flat || hollow->material == outer->material)
        return INFINITY;
    const bool round = outer->kind == KOSHI_SOLID_ELLIPSOID;
    double wall = 0, least = INFINITY, middle[3];
    for (int a = 0; a < 3; a++)
        middle[a] = hollow->origin[a] + hollow->length / 2 * hollow->frame[0][a] - outer->origin[a];
    const double share = round ? 0 : koshi_dot(middle, outer->frame[0]) / outer->length;
    for (int u = round ? 0 : 1; u < 3; u++) {
        const double half = outer->half[0][u] + share * (outer->half[1][u] - outer->half[0][u]);
        const double left = half - (hollow->half[0][u] + hollow->half[1][u]) / 2;
        if (fabs(koshi_dot(hollow->frame[0], outer->frame[0])) < 0.999 ||
            fabs(koshi_dot(middle, outer->frame[u])) >= left)
            return INFINITY;
        wall = fmax(wall, left);
        least = fmin(least, half);
    }
    return share >= 0 && share <= 1 && wall < least / 3 ? wall : INFINITY;
}

static bool mostly_slopes(const koshi_solid *prism) {
    const koshi_shape *shape = prism->shape;
    double balance = 0;
    for (int c = 0; c < shape->corner_count; c++) {
        const double *p = shape->corners[c], *q = shape->corners[(c + 1) % shape->corner_count];
        const double v = fabs(q[0] - p[0]), w = fabs(q[1] - p[1]);
        balance += (fmin(v, w) > 0.2 * fmax(v, w) ? 1 : -1) * hypot(v, w);
    }
    return balance > 0 || !koshi_is_aligned(prism);
}

/* Of a tilted plate or a curved shell; or infinity. Also gives the normal at which it is served worst. */
static koshi_width thinnest_layer(const koshi_problem *problem, const koshi_solid *solid) {
    const int count = problem->model.geometry.count;
    const koshi_body *body = solid->body;
    koshi_width layer = {INFINITY, {sqrt(0.5), sqrt(0.5), sqrt(0.5)}}, plate, widths[3];
    if (body) {
        double extent = 0;
        for (int a = 0; a < 3; a++)
            extent = fmax(extent, body->high[a] - body->low[a]);
        const bool slopes = isfinite(body->detail[0]) || !koshi_is_aligned(solid);
        layer.size = slopes && body->wall > 0 && body->wall < extent / 10 ? body->wall : INFINITY;
        return layer;
    }
    koshi_measure_solid(solid, widths);
    if (widths[1].size < 2 * koshi_largest_cell_in(&problem->mesh, solid))
        return layer;
    if (koshi_is_tilted_plate(solid, &plate))
        return plate;
    if (solid->kind == KOSHI_SOLID_PRISM) {
        const bool is_profile = widths[0].size != solid->length && 4 * widths[0].size < widths[1].size;
        layer.size = is_profile && mostly_slopes(solid) ? widths[0].size : INFINITY;
        return layer;
    }
    const int first = (int)(solid - problem->scene.geometry.solids) + 1;
    const int end = koshi_min(count, first + MOST_COMPARED);
    const bool is_square = solid->kind == KOSHI_SOLID_PYRAMID && koshi_is_aligned(solid) &&
                           solid->half[0][1] == solid->half[1][1] && solid->half[0][2] == solid->half[1][2];
    for (int later = first; later < end && !is_square; later++)
        layer.size = fmin(layer.size, shell_between(solid, &problem->scene.geometry.solids[later]));
    return layer;
}

/* A tilted layer thinner than a cell is spread over one. That is right for a field along it. But a field across it then
 * meets the mean permittivity over the whole cell, where it should meet the layer's own over the layer alone. */
static void check_dielectric(const koshi_problem *problem, const koshi_solid *solid) {
    const koshi_width layer = thinnest_layer(problem, solid);
    if (!isfinite(layer.size) || layer.size == 0 || layer.size >= cell_along(problem, solid, layer.direction))
        return;
    double across = 0, contrast = 1;
    for (int a = 0; a < 3; a++)
        across = fmax(across, pow(layer.direction[a], 2));
    for (int field = 0; field < 2; field++)
        contrast = fmax(contrast, cabs(problem->scene.responses[0].response[field][solid->material]));
    const double tilt = across < 0.5 ? 1 : 4 * across * (1 - across);
    const double mean = 1 + (contrast - 1) * layer.size * sqrt(across) / cell_along(problem, solid, layer.direction);
    const double excess = tilt * (1 / mean - 1 / contrast);
    if (excess > 0.1)
        WARN(solid,
             "%s is a tilted or curved layer %s thick, under a cell, so a field across it polarises it too much, by up "
             "to "
             "%.0f %% of what one along it does; lay it along the axes, or use cells no larger than its thickness",
             koshi_shape_label(solid->shape).text, koshi_with_prefix(layer.size, "m").text, 100 * excess);
}

void koshi_check_thin_shapes(const koshi_problem *problem) {
    bool has_named_sheet = false;
    for (const koshi_solid *solid = problem->scene.geometry.solids;
         solid < problem->scene.geometry.solids + problem->model.geometry.count; solid++) {
        if (koshi_is_meshed_as_board(&problem->model, solid->shape) || solid->kind == KOSHI_SOLID_BOX ||
            solid->shape->shape == KOSHI_SHAPE_WIRE || solid->kind == KOSHI_SOLID_PATH)
            continue;
        has_named_sheet = has_named_sheet || check_tilted_sheet(problem, solid);
        if (solid->material == KOSHI_CONDUCTOR)
            check_metal(problem, solid);
        else if (!solid->flat && !problem->model.openfdtd)
            check_dielectric(problem, solid);
    }
}
