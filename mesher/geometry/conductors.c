#include "mesher/geometry/conductors.h"

#include "common/numbers.h"
#include "mesher/geometry/crossings.h"
#include "parser/fdtd/materials.h"

#include <math.h>

/* In skin depths. */
static const double CLEAR = 0.5;   /* the field is uniform across a thinner solid, so averaging serves */
static const double OPAQUE = 3;    /* the two sides of a thicker one act apart */
static const double MESHED = 30;   /* an automatic mesh resolves the skin of a solid up to this size */
static const double CELL = 0.25;   /* the surface resistance is then right to (cell / depth)^2 / 4 */
enum { RAYS = 7, MOST_CUTS = 64 }; /* along each side of a solid's box, and on each of those */

typedef struct {
    double shares[MOST_CUTS + 2];
    int count;
} cuts;

static void add_cut(void *context, double share, const double normal[3]) {
    (void)normal;
    cuts *list = context;
    if (list->count == (int)KOSHI_COUNT(list->shares))
        return;
    int place = list->count++;
    for (; place > 0 && list->shares[place - 1] > share; place--)
        list->shares[place] = list->shares[place - 1];
    list->shares[place] = share;
}

/* The chords of a material on a line that are longer than `length`, less those that are shorter. */
static int long_chords(const koshi_stack *stack, int material, const koshi_segment *line, double length) {
    cuts list = {{0, 1}, 2};
    for (int level = 0; level < stack->count; level++)
        koshi_cross_solid(koshi_stacked(stack, level), line, 1e-6 * length, add_cut, &list);
    int balance = 0;
    double chord = 0;
    for (int n = 1; n < list.count; n++) {
        double point[3];
        koshi_point_on(line, (list.shares[n - 1] + list.shares[n]) / 2, point);
        const bool is_inside = koshi_material_at(stack, point) == material;
        chord += is_inside ? (list.shares[n] - list.shares[n - 1]) * koshi_norm(line->run) : 0;
        if (is_inside && n + 1 < list.count)
            continue;
        balance += chord > length ? 1 : chord > 1e-6 * length ? -1 : 0;
        chord = 0;
    }
    return balance;
}

/* Whether most of what later shapes have left of a solid is thicker than this, as a coating may not be. */
static bool has_thick_walls(const koshi_stack *stack, const koshi_solid *solid, double thickness) {
    bool is_thick = true;
    for (int a = 0; a < 3 && is_thick; a++) {
        int balance = 0;
        for (int ray = 0; ray < RAYS * RAYS; ray++) {
            const int b = (a + 1) % 3, c = (a + 2) % 3;
            koshi_segment line = {0};
            line.from[a] = solid->low[a] - thickness;
            line.run[a] = solid->high[a] - solid->low[a] + 2 * thickness;
            line.from[b] = solid->low[b] + (solid->high[b] - solid->low[b]) * (ray + 0.5) / (RAYS * RAYS);
            line.from[c] = solid->low[c] + (solid->high[c] - solid->low[c]) * (ray % RAYS + 0.47) / RAYS;
            balance += long_chords(stack, solid->material, &line, thickness);
        }
        is_thick = balance >= 0;
    }
    return is_thick;
}

static double least_width(const koshi_solid *solid) {
    koshi_width widths[3] = {{INFINITY}};
    if (solid->kind < KOSHI_SOLID_BODY)
        koshi_measure_solid(solid, widths);
    for (int a = 0; a < 3; a++)
        widths[0].size = fmin(widths[0].size, solid->high[a] - solid->low[a]);
    return widths[0].size;
}

/* A port under water needs the field round it. One in a rod is a gap in that. */
static bool drowns_a_port(const koshi_model *model, const koshi_stack *stack, const koshi_solid *solid, double depth) {
    for (int n = 0; n < model->ports.count; n++) {
        const koshi_lumped *port = &model->ports.items[n];
        double middle[3];
        for (int a = 0; a < 3; a++)
            middle[a] = koshi_given(&port->origin, "at") ? port->at[a] : (port->from[a] + port->to[a]) / 2;
        if (port->type == KOSHI_PORT_LUMPED && solid->shape->shape != KOSHI_SHAPE_CYLINDER &&
            koshi_solid_contains(solid, middle, (koshi_slack){-depth / 100, 0, -1e-6}) &&
            koshi_material_at(stack, middle) == solid->material)
            return true;
    }
    return false;
}

/* Infinite unless the solid is a good conductor with a volume. */
static double depth_in(const koshi_model *model, const koshi_solid *solid) {
    const koshi_material *material = &model->materials.items[solid->material];
    return !solid->flat && koshi_is_good_conductor(model, material) ? koshi_central_skin_depth(model, material)
                                                                    : INFINITY;
}

/* A plate that the mesh takes for a sheet has a slab's impedance, however little it exceeds the skin depth. */
static bool is_foil(const koshi_model *model, const koshi_solid *solid) {
    const double cell = fmin(KOSHI_C0 / model->variation.band[1] / model->mesh.cells_per_wavelength,
                             koshi_distance(solid->low, solid->high) / 5);
    return (solid->shape->shape == KOSHI_SHAPE_BOX || solid->shape->shape == KOSHI_SHAPE_PRISM) &&
           least_width(solid) < cell / 25;
}

static koshi_status judge(koshi_model *model, const koshi_geometry *geometry, int number, koshi_stack *stack,
                          bool *has_changed) {
    const koshi_solid *solid = &geometry->solids[number];
    const koshi_material *material = &model->materials.items[solid->material];
    const double depth = depth_in(model, solid);
    const bool is_automatic =
        koshi_is_automatic(model, 0) && koshi_is_automatic(model, 1) && koshi_is_automatic(model, 2);
    if (!isfinite(depth) || material->density > 0 || koshi_lines_resolve_skin(model, material) ||
        (is_automatic && koshi_distance(solid->low, solid->high) < MESHED * depth))
        return KOSHI_OK;
    const double thickness = (is_foil(model, solid) ? CLEAR : OPAQUE) * depth;
    if (least_width(solid) < thickness)
        return KOSHI_OK;
    KOSHI_TRY(
        koshi_gather_stack(model->scope.arena, geometry, koshi_bounds_of(solid->low, solid->high, thickness), stack));
    if (has_thick_walls(stack, solid, thickness) && !drowns_a_port(model, stack, solid, depth)) {
        koshi_make_metal(material, &model->geometry.items[number]);
        *has_changed = true;
    }
    return KOSHI_OK;
}

koshi_status koshi_make_geometry_with_metals(koshi_model *model, koshi_geometry *out) {
    koshi_stack stack = {0};
    bool has_changed = false;
    KOSHI_TRY(koshi_make_geometry(model, out));
    for (int n = 0; n < out->count; n++)
        KOSHI_TRY(judge(model, out, n, &stack, &has_changed));
    koshi_free(model->scope.arena, stack.numbers);
    return has_changed ? koshi_make_geometry(model, out) : KOSHI_OK;
}

/* The rim of a plate takes too little of its current to be worth cells all along it. */
double koshi_cell_in_skin(const koshi_model *model, const koshi_stack *around, const koshi_solid *solid, int axis) {
    const double depth = depth_in(model, solid), extent = solid->high[axis] - solid->low[axis];
    return isfinite(depth) && least_width(solid) > CLEAR * depth &&
                   extent < fmin(MESHED * depth, 4 * least_width(solid)) &&
                   has_thick_walls(around, solid, CLEAR * depth)
               ? CELL * depth
               : INFINITY;
}
