/* Two stacks of solids can differ only beside the surface of one of them. So each surface gets landmarks, and the
 * matter round each is compared with that round its image. */
#include "mesher/geometry/mirror.h"

#include "common/numbers.h"
#include "kernels/fdtd/plan.h"
#include "mesher/geometry/routes.h"
#include "mesher/geometry/stack.h"

#include <math.h>

/* How far a surface may lie from its image, as a share of the model's size: it may have been typed with five digits. */
static const double TYPED = 2e-5;
/* And a triangle of a curved surface, as shares of its body's size and of its own height. */
static const double FACETS_OF_BODY = 4e-3, FACETS_OF_HEIGHT = 0.1;

typedef struct {
    koshi_arena *arena;
    const koshi_geometry *geometry;
    int axis;
    double plane, tolerance;
    int lattice; /* landmarks along each side of a face */
    const koshi_solid *solid;
    koshi_stack here, there;
    koshi_asymmetry *out;
} inspector;

typedef struct {
    int material;
    double conductivity, roughness, susceptibility;
} matter;

static matter matter_at(const inspector *in, const koshi_stack *stack, const double point[3]) {
    const koshi_solid *metal = koshi_metal_at(stack, point, in->tolerance / 4);
    return metal ? (matter){KOSHI_CONDUCTOR, metal->shape->conductivity, metal->shape->roughness,
                            metal->shape->magnetic_susceptibility}
                 : (matter){koshi_material_at(stack, point)};
}

static bool are_alike(matter p, matter q) {
    return p.material == q.material && p.conductivity == q.conductivity && p.roughness == q.roughness &&
           p.susceptibility == q.susceptibility;
}

static bool is_near(const inspector *in, const koshi_stack *stack, const double point[3], double reach, matter wanted) {
    static const int steps[3] = {0, -1, 1};
    for (int n = 0; n < 27; n++) {
        const matter found = matter_at(in, stack,
                                       (double[]){point[0] + reach * steps[n % 3], point[1] + reach * steps[n / 3 % 3],
                                                  point[2] + reach * steps[n / 9 % 3]});
        if (are_alike(found, wanted))
            return true;
    }
    return false;
}

/* Both ways round, since a sheet always has air or a dielectric within reach. */
static bool matches_image(const inspector *in, const double point[3], double reach) {
    double image[3] = {point[0], point[1], point[2]};
    image[in->axis] = 2 * in->plane - point[in->axis];
    const matter own = matter_at(in, &in->here, point), other = matter_at(in, &in->there, image);
    return are_alike(own, other) ||
           (is_near(in, &in->there, image, reach, own) && is_near(in, &in->here, point, reach, other));
}

static koshi_status gather(inspector *in, const double point[3], double reach, double image[3]) {
    for (int a = 0; a < 3; a++)
        image[a] = a == in->axis ? 2 * in->plane - point[a] : point[a];
    KOSHI_TRY(koshi_gather_stack(in->arena, in->geometry, koshi_bounds_of(point, point, reach), &in->here));
    return koshi_gather_stack(in->arena, in->geometry, koshi_bounds_of(image, image, reach), &in->there);
}

/* Compares a landmark, given on the solid's own axes, and the six places beside it. */
static koshi_status inspect(inspector *in, const double own[3], double tolerance) {
    const koshi_solid *solid = in->solid;
    double landmark[3], point[3];
    if (in->out->solid)
        return KOSHI_OK;
    for (int a = 0; a < 3; a++)
        landmark[a] = solid->kind == KOSHI_SOLID_BOX ? own[a]
                                                     : solid->origin[a] + own[0] * solid->frame[0][a] +
                                                           own[1] * solid->frame[1][a] + own[2] * solid->frame[2][a];
    KOSHI_TRY(gather(in, landmark, 4 * tolerance, point));
    for (int n = 0; n < 7 && !in->out->solid; n++) {
        for (int a = 0; a < 3; a++)
            point[a] = landmark[a] + (n == 6 ? 0 : (n % 2 ? 2 : -2) * tolerance * solid->frame[n / 2][a]);
        if (!matches_image(in, point, tolerance))
            *in->out = (koshi_asymmetry){solid, {landmark[0], landmark[1], landmark[2]}};
    }
    return KOSHI_OK;
}

/* From 0 to 1, ends included, so that edges and corners have landmarks too. */
static double lattice_share(const inspector *in, int n) {
    return (double)n / (in->lattice - 1);
}

static koshi_status inspect_box(inspector *in) {
    const koshi_solid *box = in->solid;
    for (int n = 0; n < 6 * in->lattice * in->lattice; n++) {
        const int normal = n % 3, side = n / 3 % 2, places[2] = {n / 6 % in->lattice, n / 6 / in->lattice};
        double point[3];
        point[normal] = (side ? box->high : box->low)[normal];
        for (int turn = 0; turn < 2; turn++) { /* a little way in, where a shift of this face alone shows */
            const int a = (normal + 1 + turn) % 3;
            point[a] = box->low[a] + (0.01 + 0.98 * lattice_share(in, places[turn])) * (box->high[a] - box->low[a]);
        }
        KOSHI_TRY(inspect(in, point, in->tolerance));
    }
    return KOSHI_OK;
}

/* Rings round the first axis of an ellipsoid, cone or pyramid, and smaller ones in their planes. */
static koshi_status inspect_rings(inspector *in) {
    const koshi_solid *solid = in->solid;
    const int round = 4 * in->lattice;
    for (int n = 0; n < 2 * round * in->lattice; n++) {
        const int ring = n / (2 * round);
        const double share = lattice_share(in, ring), angle = 2 * KOSHI_PI * (n / 2 % round + 0.3) / round;
        double own[3] = {share * solid->length, cos(angle), sin(angle)}, scale = n % 2 ? 0.6 : 1;
        if (solid->kind == KOSHI_SOLID_PYRAMID)
            scale /= fmax(fabs(own[1]), fabs(own[2]));
        if (solid->kind == KOSHI_SOLID_ELLIPSOID) {
            own[0] = solid->half[0][0] * cos(KOSHI_PI * share);
            scale *= sin(KOSHI_PI * share);
        }
        for (int u = 1; u < 3; u++)
            own[u] *= scale * (solid->kind == KOSHI_SOLID_ELLIPSOID
                                   ? solid->half[0][u]
                                   : solid->half[0][u] + share * (solid->half[1][u] - solid->half[0][u]));
        KOSHI_TRY(inspect(in, own, in->tolerance));
    }
    return KOSHI_OK;
}

static koshi_status inspect_prism(inspector *in) {
    const koshi_polygon *polygon = in->solid->polygon;
    const int levels = in->solid->length > 0 ? 3 : 1, along = polygon->count > 200 ? 1 : in->lattice;
    for (const koshi_side *side = polygon->sides; side < polygon->sides + polygon->count; side++)
        for (int n = 0; n < levels * along; n++) {
            const int place = n / levels;
            const double share = (place + 0.5) / along;
            KOSHI_TRY(inspect(in,
                              (double[]){in->solid->length * (n % levels) / 2,
                                         side->from[0] + share * (side->to[0] - side->from[0]),
                                         side->from[1] + share * (side->to[1] - side->from[1])},
                              in->tolerance));
        }
    return KOSHI_OK;
}

/* Bodies that touch are faceted apart, which leaves slivers between them. So matter is compared only well to each side,
 * and the facet itself, which may be a thin wall's, must have its material near its image. */
static koshi_status inspect_facet(inspector *in, const double centre[3], const double normal[3], double tolerance) {
    const koshi_solid *solid = in->solid;
    double points[3][3], image[3];
    if (in->out->solid)
        return KOSHI_OK;
    for (int n = 0; n < 9; n++) {
        const int side = n / 3, a = n % 3;
        points[side][a] = solid->origin[a];
        for (int u = 0; u < 3; u++)
            points[side][a] +=
                (centre[u] + 2 * (side - 1) * tolerance * normal[u] / koshi_norm(normal)) * solid->frame[u][a];
    }
    KOSHI_TRY(gather(in, points[1], 4 * tolerance, image));
    bool has_image = solid->material == KOSHI_VACUUM || matter_at(in, &in->here, points[1]).material != solid->material;
    for (int level = 0; level < in->there.count && !has_image; level++) {
        const koshi_solid *other = koshi_stacked(&in->there, level);
        has_image =
            other->material == solid->material && koshi_solid_contains(other, image, (koshi_slack){tolerance, 0, 0.02});
    }
    if (!has_image || !matches_image(in, points[0], tolerance) || !matches_image(in, points[2], tolerance))
        *in->out = (koshi_asymmetry){solid, {points[1][0], points[1][1], points[1][2]}};
    return KOSHI_OK;
}

static koshi_status inspect_triangles(inspector *in) {
    const koshi_shape *shape = in->solid->shape;
    const double size = koshi_distance(in->solid->body->low, in->solid->body->high);
    for (const koshi_triangle *t = shape->triangles; t < shape->triangles + shape->triangle_count; t++) {
        double centre[3], sides[2][3], normal[3], longest = 0;
        for (int a = 0; a < 3; a++) {
            centre[a] = (t->corners[0][a] + t->corners[1][a] + t->corners[2][a]) / 3;
            sides[0][a] = t->corners[1][a] - t->corners[0][a];
            sides[1][a] = t->corners[2][a] - t->corners[0][a];
            longest = fmax(longest, koshi_distance(t->corners[a], t->corners[(a + 1) % 3]));
        }
        koshi_cross(sides[0], sides[1], normal);
        /* Its image may be cut into other triangles, so a sliver is allowed as much as a tenth of its length would. */
        const double height = fmax(koshi_norm(normal) / longest, longest / 10);
        KOSHI_TRY(inspect_facet(in, centre, normal,
                                fmax(in->tolerance, fmin(FACETS_OF_BODY * size, FACETS_OF_HEIGHT * height))));
    }
    return KOSHI_OK;
}

/* The middles of the voxels of this solid that have another beside them. */
static koshi_status inspect_voxels(inspector *in) {
    const koshi_shape *shape = in->solid->shape;
    const int *size = shape->voxels->size, first[3] = {0, 0, 0};
    const ptrdiff_t strides[3] = {(ptrdiff_t)size[1] * size[2], size[2], 1};
    const uint8_t *number = shape->voxels->numbers;
    KOSHI_FOR_BOX (at, first, size) {
        bool is_outer = false;
        double own[3];
        for (int a = 0; a < 3 && *number == shape->voxel_number; a++) {
            is_outer = is_outer || at[a] == 0 || at[a] == size[a] - 1 || number[-strides[a]] != *number ||
                       number[strides[a]] != *number;
            own[a] = shape->span[a][0] + (at[a] + 0.5) / size[a] * (shape->span[a][1] - shape->span[a][0]);
        }
        number++;
        if (is_outer)
            KOSHI_TRY(inspect(in, own, in->tolerance));
    }
    return KOSHI_OK;
}

/* A wire has no volume, so its image must be a like wire, or lie in other metal. */
static koshi_status inspect_wire(inspector *in) {
    const koshi_shape *wire = in->solid->shape;
    for (int n = 0; n < in->lattice && !in->out->solid; n++) {
        double point[3], image[3], nearest[3];
        for (int a = 0; a < 3; a++)
            point[a] = wire->from[a] + lattice_share(in, n) * (wire->to[a] - wire->from[a]);
        KOSHI_TRY(gather(in, point, 4 * in->tolerance, image));
        bool has_image = koshi_point_is_metal(&in->here, point, in->tolerance) &&
                         koshi_point_is_metal(&in->there, image, in->tolerance);
        for (int level = 0; level < in->there.count && !has_image; level++) {
            const koshi_shape *other = koshi_stacked(&in->there, level)->shape;
            const koshi_leg leg = {.from = {other->from[0], other->from[1], other->from[2]},
                                   .to = {other->to[0], other->to[1], other->to[2]}};
            has_image = other->shape == KOSHI_SHAPE_WIRE && other->material_number == wire->material_number &&
                        other->conductivity == wire->conductivity &&
                        fabs(other->radius[0] - wire->radius[0]) <= 1e-4 * wire->radius[0] &&
                        koshi_nearest_on_leg(&leg, image, nearest) <= 2 * in->tolerance;
        }
        if (!has_image)
            *in->out = (koshi_asymmetry){in->solid, {point[0], point[1], point[2]}};
    }
    return KOSHI_OK;
}

static koshi_status inspect_solid(inspector *in) {
    switch (in->solid->kind) {
    case KOSHI_SOLID_BOX:
        return inspect_box(in);
    case KOSHI_SOLID_PRISM:
        return inspect_prism(in);
    case KOSHI_SOLID_BODY:
        return in->solid->shape->voxels ? inspect_voxels(in) : inspect_triangles(in);
    case KOSHI_SOLID_PATH:
        return inspect_wire(in);
    default:
        return inspect_rings(in);
    }
}

koshi_status koshi_find_asymmetry(const koshi_model *model, const koshi_geometry *geometry, int axis, double plane,
                                  koshi_asymmetry *out) {
    koshi_bounds all = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (const koshi_solid *solid = geometry->solids; solid < geometry->solids + geometry->count; solid++)
        if (solid->material != KOSHI_VACUUM) /* a cut-out may overshoot */
            koshi_widen_bounds(&all, solid->low, solid->high);
    *out = (koshi_asymmetry){0};
    if (all.low[0] > all.high[0])
        return KOSHI_OK;
    /* A ground or a half space may be drawn far larger than all that matters. */
    const double size = fmin(koshi_distance(all.low, all.high), 5 * KOSHI_C0 / model->highest_frequency);
    koshi_arena scratch = {.diag = koshi_diagnostics_of(model)};
    inspector in = {&scratch, geometry, axis, plane, TYPED * size, geometry->count > 1000 ? 3 : 7, .out = out};
    koshi_status status = KOSHI_OK;
    for (int s = geometry->count - 1; s >= 0 && status == KOSHI_OK && !out->solid; s--) {
        in.solid = &geometry->solids[s];
        status = inspect_solid(&in);
    }
    koshi_arena_release(&scratch);
    return status;
}
