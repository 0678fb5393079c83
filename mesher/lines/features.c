#include "mesher/lines/features.h"

#include "common/numbers.h"
#include "mesher/geometry/conductors.h"
#include "mesher/geometry/stack.h"
#include "mesher/lines/clearances.h"
#include "parser/fdtd/materials.h"

#include <math.h>
#include <string.h>

/* Cells at these, as shares of the cell that the wavelength asks for. */
static const double AT_RIM = 1.0 / 3, AT_FACE = 0.5, AT_WIRE = 0.6;
static const double AT_BEND = 0.25;  /* of an oblique wire, where its staircase is least like it */
static const double ACROSS_BARS = 2; /* cells */
static const double SLENDER = 4;     /* a bar's length over its width */
static const double SPARE = 0.9;     /* of the thickest radius, so that rounding a count of cells leaves a wire thin */
static const double SHORT_PIECE = 5; /* cells */
static const double FINEST = 1.0 / 500, TOUCH = 1.0 / 2000; /* of the largest cell */
enum { MOST_MARKED_WIRES = 64, ACROSS_CURVES = 12 };

typedef struct {
    koshi_arena *arena;
    const koshi_model *model;
    const koshi_geometry *geometry;
    koshi_survey *survey;
    const koshi_solid *solids;
    double cells[KOSHI_MAX_MATERIALS + 2]; /* that the wavelength asks for in each material */
    int number;                            /* of the solid in hand */
    koshi_stack around;                    /* it and the solids that touch it */
    koshi_stack beside;                    /* those that touch one of its sides */
    double cell;                           /* that the wavelength asks for in those */
    double touch;                          /* nearer than this, things touch */
    int oblique_wires;
    koshi_status status;
} surveyor;

static void add(surveyor *s, koshi_feature feature) {
    koshi_survey *survey = s->survey;
    koshi_feature *all = koshi_reserve(s->arena, survey->features, (size_t)survey->feature_count + 1, sizeof feature);
    s->status = all ? s->status : KOSHI_ENOMEM;
    feature.solid = s->number;
    if (all)
        (survey->features = all)[survey->feature_count++] = feature;
}

static koshi_status add_stretch(surveyor *s, int axis, const double low[3], const double high[3], double size) {
    KOSHI_APPEND(s->arena, s->survey->stretches, s->survey->stretch_count,
                 (koshi_stretch){axis, low[axis], high[axis], size});
    return KOSHI_OK;
}

static koshi_face face_of(const double low[3], const double high[3], int axis, double position) {
    koshi_face face = {axis, {low[0], low[1], low[2]}, {high[0], high[1], high[2]}};
    face.low[axis] = face.high[axis] = position;
    return face;
}

static double wavelength_cell(const surveyor *s, int material_number) {
    const koshi_material *material = &s->model->materials.items[material_number];
    const double top = s->model->variation.band[1];
    const double index = sqrt(fmax(1, cabs(koshi_permittivity(material, top)) * material->permeability));
    const double real_index = sqrt(fmax(1, creal(koshi_permittivity(material, top)) * material->permeability));
    /* In a conductor the field dies within the first cells, however small they are. */
    return KOSHI_C0 / (top * fmin(index, 4 * real_index)) /
           (s->model->mesh.cells_per_wavelength * s->survey->refinement);
}

/* The axis along which a metal solid is so thin that it acts as a sheet; or -1. */
static int sheet_normal(const surveyor *s, const koshi_solid *solid) {
    double extent[3];
    int thinnest = 0;
    for (int a = 0; a < 3; a++) {
        extent[a] = solid->high[a] - solid->low[a];
        thinnest = extent[a] < extent[thinnest] ? a : thinnest;
    }
    const double narrowest = fmin(extent[(thinnest + 1) % 3], extent[(thinnest + 2) % 3]);
    return solid->material == KOSHI_CONDUCTOR && solid->kind != KOSHI_SOLID_PATH && narrowest > s->touch &&
                   extent[thinnest] <=
                       fmin(narrowest / 2, s->survey->largest * s->survey->refinement * KOSHI_THICKEST_SHEET)
               ? thinnest
               : -1;
}

/* A thin sheet lies on whichever of its faces touches a dielectric. */
static double sheet_level(const surveyor *s, const koshi_solid *sheet, int normal) {
    for (int level = 0; level < s->around.count; level++) {
        const koshi_solid *other = koshi_stacked(&s->around, level);
        if (other->material > KOSHI_CONDUCTOR && fabs(other->high[normal] - sheet->low[normal]) < s->touch)
            return sheet->low[normal];
    }
    for (int level = 0; level < s->around.count; level++) {
        const koshi_solid *other = koshi_stacked(&s->around, level);
        if (other->material > KOSHI_CONDUCTOR && fabs(other->low[normal] - sheet->high[normal]) < s->touch)
            return sheet->high[normal];
    }
    return sheet->low[normal];
}

static koshi_status gather_neighbours(surveyor *s, const double low[3], const double high[3]) {
    KOSHI_TRY(koshi_gather_stack(s->arena, s->geometry, koshi_bounds_of(low, high, s->touch), &s->around));
    s->cell = s->survey->largest;
    for (int level = 0; level < s->around.count; level++)
        s->cell = fmin(s->cell, s->cells[koshi_stacked(&s->around, level)->material]);
    return KOSHI_OK;
}

/* Adds a face or rim if, somewhere on it, there is metal on one side only. Says whether it did. */
static bool add_if_exposed(surveyor *s, koshi_feature feature) {
    const koshi_face *face = &feature.face;
    const int a = face->axis, b = (a + 1) % 3, c = (a + 2) % 3;
    int balance = 0;
    for (int n = 0; n < 13; n++) { /* a lattice that no two points of share a row or a column */
        double point[3];
        point[b] = face->low[b] + (face->high[b] - face->low[b]) * (n + 0.5) / 13;
        point[c] = face->low[c] + (face->high[c] - face->low[c]) * (n * 5 % 13 + 0.5) / 13;
        for (int side = -1; side <= 1; side += 2) {
            point[a] = face->low[a] + side * s->touch;
            const bool metal = koshi_edge_is_metal(&s->beside, a, point, s->touch / 100);
            balance -= side * metal;
        }
        feature.outward = balance ? (balance > 0 ? 1 : -1) : feature.outward;
    }
    if (feature.outward)
        add(s, feature);
    return feature.outward != 0;
}

/* The last node of a slender bar or strip holds the charge of half a cell beyond its end, which lengthens it unless
 * that cell is as small as those across it. */
static double cell_at_tip(const surveyor *s, const koshi_solid *metal, int axis) {
    double width = 0;
    for (int turn = 1; turn < 3; turn++)
        width = fmax(width, metal->high[(axis + turn) % 3] - metal->low[(axis + turn) % 3]);
    const bool is_slender = width > s->touch && metal->high[axis] - metal->low[axis] > SLENDER * width;
    return is_slender && metal->kind != KOSHI_SOLID_PATH ? width / (2 * s->survey->refinement) : INFINITY;
}

/* The two corners at the end of a plate act much as the rim of a sheet. A wall that fills the model has no end. */
static bool is_plate(const surveyor *s, const koshi_solid *metal) {
    bool is_thin = false, has_end = false;
    for (int a = 0; a < 3; a++) {
        const double extent = metal->high[a] - metal->low[a];
        const bool fills = extent > s->survey->high[a] - s->survey->low[a] - s->touch;
        is_thin = is_thin || (!fills && extent < 2 * s->cell * s->survey->refinement);
        has_end = has_end || (!fills && extent >= 2 * s->cell * s->survey->refinement);
    }
    return is_thin && has_end;
}

/* A side of the solid in hand. It makes a rim wherever it bounds a sheet, and a face wherever it bounds thick metal. */
static void add_side(void *context, const koshi_face *side) {
    surveyor *s = context;
    const koshi_solid *own = &s->solids[s->number];
    const bool metal = own->material == KOSHI_CONDUCTOR;
    bool bounds_metal = false;
    if (koshi_gather_stack(s->arena, s->geometry, koshi_bounds_of(side->low, side->high, 2 * s->touch), &s->beside))
        s->status = KOSHI_ENOMEM;
    for (int level = 0; level < s->beside.count; level++) {
        const koshi_solid *other = koshi_stacked(&s->beside, level);
        if (metal ? other != own : other->material != KOSHI_CONDUCTOR || other > own)
            continue;
        const int normal = sheet_normal(s, other);
        koshi_feature feature = {normal < 0 ? KOSHI_FEATURE_FACE : KOSHI_FEATURE_RIM, *side, .normal = normal,
                                 .size = fmin(s->cell * (normal < 0 && !is_plate(s, other) ? AT_FACE : AT_RIM),
                                              cell_at_tip(s, other, side->axis))};
        bool meets = normal != side->axis;
        for (int a = 0; a < 3; a++) {
            feature.face.low[a] = fmax(side->low[a], other->low[a]);
            feature.face.high[a] = fmin(side->high[a], other->high[a]);
            meets = meets && feature.face.low[a] < feature.face.high[a] + s->touch;
        }
        feature.face.low[side->axis] = feature.face.high[side->axis] = side->low[side->axis];
        if (normal >= 0) {
            feature.level = sheet_level(s, other, normal);
            feature.face.low[normal] = feature.face.high[normal] = (other->low[normal] + other->high[normal]) / 2;
        }
        bounds_metal = (meets && add_if_exposed(s, feature)) || bounds_metal;
    }
    if (!metal && !bounds_metal && !own->flat)
        add(s, (koshi_feature){KOSHI_FEATURE_SOFT, *side, .size = s->cell});
}

static void add_ends(surveyor *s, const koshi_solid *solid, int axis) {
    for (int end = 0; end < 2; end++) {
        const koshi_face face = face_of(solid->low, solid->high, axis, (end ? solid->high : solid->low)[axis]);
        add_side(s, &face);
    }
}

/* Adds the sides of a prism that lie along the axes, and says whether all do. */
static bool add_polygon(surveyor *s, const koshi_solid *solid) {
    const koshi_shape *prism = solid->shape;
    bool square = true;
    for (int n = 0; n < solid->polygon->count; n++) {
        const double *p = solid->polygon->sides[n].from, *q = solid->polygon->sides[n].to;
        const int which = fabs(p[1] - q[1]) < fabs(p[0] - q[0]), along = koshi_other_axis(prism->axis, !which);
        koshi_face side = face_of(solid->low, solid->high, koshi_other_axis(prism->axis, which), p[which]);
        side.low[along] = fmin(p[!which], q[!which]);
        side.high[along] = fmax(p[!which], q[!which]);
        square = square && fabs(p[which] - q[which]) < s->touch;
        if (fabs(p[which] - q[which]) < s->touch && side.high[along] - side.low[along] > s->touch)
            add_side(s, &side);
    }
    return square;
}

/* The staircase of a tilted plate is truest if it ends just inside the plate's rims, as a level sheet's last line does.
 */
static void add_outermost_stairs(surveyor *s, const koshi_solid *plate) {
    const double size = s->cell * AT_FACE;
    for (int n = 0; n < 6; n++) {
        const double place = n % 2 ? plate->high[n / 2] - size / 3 : plate->low[n / 2] + size / 3;
        add(s, (koshi_feature){KOSHI_FEATURE_SOFT, face_of(plate->low, plate->high, n / 2, place), .size = size});
    }
}

/* Adds a solid's flat sides. Gives the axes across which it is curved or sloping, as bits. */
static unsigned add_sides(surveyor *s, const koshi_solid *solid) {
    if (solid->shape->shape == KOSHI_SHAPE_STL) {
        double low[3], high[3];
        for (int a = 0; a < 3; a++)
            low[a] = solid->low[a] - s->touch, high[a] = solid->high[a] + s->touch;
        return koshi_body_faces(solid, low, high, add_side, s) && !solid->flat ? 0 : 7;
    }
    const int along = koshi_axis_along(solid->frame[0]);
    for (int a = 0; a < 3; a++)
        if (solid->kind == KOSHI_SOLID_BOX || (a == along && solid->kind != KOSHI_SOLID_ELLIPSOID) ||
            (solid->kind == KOSHI_SOLID_BODY && koshi_is_aligned(solid)))
            add_ends(s, solid, a);
    if (solid->kind == KOSHI_SOLID_BOX || solid->kind == KOSHI_SOLID_BODY)
        return 0;
    koshi_width thickness;
    if (solid->material == KOSHI_CONDUCTOR && koshi_is_tilted_plate(solid, &thickness) &&
        thickness.size < s->cell * AT_FACE)
        add_outermost_stairs(s, solid);
    if (solid->kind == KOSHI_SOLID_PRISM && !solid->shape->pose && add_polygon(s, solid))
        return 0;
    const bool straight = solid->kind == KOSHI_SOLID_PRISM || solid->shape->shape == KOSHI_SHAPE_CYLINDER;
    return along >= 0 && straight ? 7 & ~(1U << along) : 7;
}

/* A curved dielectric that is thick against its extent may resonate, and then magnifies the mesh's dispersion: it gets
 * up to twice the wavelength's cells, until it is so large that its resonances merge. A negative permittivity adds
 * surface plasmons, whose fields are steeper still. A part that is small within its model may have fewer cells. */
static double cell_in_curved_dielectric(const surveyor *s, const koshi_solid *solid, double extent) {
    const double across_bulk = 24, across_plasmonic = 40, most_across = 96, refinement = s->survey->refinement;
    const koshi_material *material = &s->model->materials.items[solid->material];
    koshi_width widths[3] = {{INFINITY}};
    if (solid->kind < KOSHI_SOLID_BODY)
        koshi_measure_solid(solid, widths);
    for (int a = 0; a < 3; a++)
        widths[0].size = fmin(widths[0].size, solid->high[a] - solid->low[a]);
    if (widths[0].size < extent / 3)
        return fmax(s->cell / 3, extent / (ACROSS_CURVES * refinement));
    bool is_plasmonic = false;
    for (int end = 0; end < 2; end++) {
        const double complex epsilon = koshi_permittivity(material, s->model->variation.band[end]);
        is_plasmonic = is_plasmonic || (creal(epsilon) < 0 && cabs(epsilon) < 100);
    }
    const double least_across = is_plasmonic ? across_plasmonic : across_bulk;
    const double across = fmax(least_across, fmin(most_across, 2 * extent / (s->cell * refinement)));
    const double model_size = koshi_distance(s->survey->low, s->survey->high);
    return fmax(fmin(s->cell / (is_plasmonic ? 4 : 3), model_size / (2 * least_across * refinement)),
                extent / (across * refinement));
}

/* The echo of such a resonator can be a small remainder of what it scatters forwards, so the air needs finer cells too.
 */
static koshi_status refine_air_round(surveyor *s, const koshi_solid *solid, int axis, double cell) {
    const double everywhere[2][3] = {{-INFINITY, -INFINITY, -INFINITY}, {INFINITY, INFINITY, INFINITY}};
    const double cells = (solid->high[axis] - solid->low[axis]) / (s->cell * s->survey->refinement);
    if (!s->model->plane_wave.origin.node || cells < 8 || cell >= s->cell)
        return KOSHI_OK;
    const double in_air =
        KOSHI_C0 / (s->model->variation.band[1] * s->model->mesh.cells_per_wavelength * s->survey->refinement);
    return add_stretch(s, axis, everywhere[0], everywhere[1], in_air * fmax(0.5, cell / s->cell));
}

/* The width of a tilted bar or strip, which needs nodes all along it; or infinity. */
static double width_of_bar(const koshi_solid *solid) {
    koshi_width widths[3] = {{0}, {INFINITY}};
    if (solid->kind < KOSHI_SOLID_BODY && solid->material == KOSHI_CONDUCTOR && !koshi_may_bend(solid))
        koshi_measure_solid(solid, widths);
    return widths[2].size > SLENDER * widths[1].size && koshi_axis_along(widths[2].direction) < 0 ? widths[1].size
                                                                                                  : INFINITY;
}

/* The wall of a gentle taper, such as a horn, crosses few cells for its length, so those along it may be longer. */
static double share_at_slope(const koshi_solid *solid, int axis) {
    const double steep = 0.5;
    if ((solid->kind != KOSHI_SOLID_CONE && solid->kind != KOSHI_SOLID_PYRAMID) ||
        koshi_axis_along(solid->frame[0]) != axis)
        return AT_FACE;
    const double rise = fmax(fabs(solid->half[1][1] - solid->half[0][1]), fabs(solid->half[1][2] - solid->half[0][2]));
    return fmax(AT_FACE, fmin(1, AT_FACE * steep * solid->length / rise));
}

/* Cut cells are of second order in the radius of curvature, and the field at metal is steeper than in a dielectric. */
static koshi_status add_curve(surveyor *s, const koshi_solid *solid, int axis) {
    const koshi_survey *survey = s->survey;
    const double extent = solid->high[axis] - solid->low[axis];
    bool metal = solid->material == KOSHI_CONDUCTOR, sheet = sheet_normal(s, solid) >= 0;
    for (int level = 0; level < s->around.count && koshi_stacked(&s->around, level) < solid; level++) {
        const koshi_solid *other = koshi_stacked(&s->around, level);
        const koshi_bounds inside =
            koshi_bounds_of(other->low, other->high, solid->material == KOSHI_VACUUM ? s->touch : -s->touch);
        if (solid->material == KOSHI_CONDUCTOR || !other->hollowed ||
            !koshi_bounds_meet(&inside, solid->low, solid->high))
            continue;
        metal = true;
    }
    const double usual = fmin(s->cell * (sheet   ? AT_RIM
                                         : metal ? share_at_slope(solid, axis)
                                                 : 1),
                              width_of_bar(solid) / ACROSS_BARS / survey->refinement);
    const double least = fmin(usual / 2, extent / (2 * survey->refinement)); /* a via need not look round */
    const koshi_face middle = face_of(solid->low, solid->high, axis, solid->low[axis] + extent / 2);
    if (metal && extent < 4 * usual)
        add(s, (koshi_feature){KOSHI_FEATURE_SOFT, middle, .size = least});
    const double size = fmin(usual, metal ? fmax(least, extent / (ACROSS_CURVES * survey->refinement))
                                          : cell_in_curved_dielectric(s, solid, extent));
    if (!metal)
        KOSHI_TRY(refine_air_round(s, solid, axis, size));
    return add_stretch(s, axis, solid->low, solid->high, size);
}

/* Whether other metal lies at a point of the shape in hand. */
static bool is_joint(const surveyor *s, const double point[3]) {
    const koshi_bounds at = koshi_bounds_of(point, point, s->touch);
    for (int level = 0; level < s->around.count; level++) {
        const koshi_solid *other = koshi_stacked(&s->around, level);
        if (other - s->solids != s->number && other->material == KOSHI_CONDUCTOR &&
            koshi_bounds_meet(&at, other->low, other->high))
            return true;
    }
    return false;
}

static koshi_status add_wire(surveyor *s, const double from[3], const double to[3], double radius) {
    double low[3], high[3], run[3];
    for (int a = 0; a < 3; a++) {
        low[a] = fmin(from[a], to[a]);
        high[a] = fmax(from[a], to[a]);
        run[a] = high[a] - low[a] < s->touch ? 0 : high[a] - low[a];
    }
    const int along = koshi_axis_along(run);
    const double least = radius / (SPARE * (along < 0 ? KOSHI_THICKEST_OBLIQUE_WIRE : KOSHI_THICKEST_STRAIGHT_WIRE));
    const bool thick = least > s->cell * s->survey->refinement;
    const double size =
        thick ? fmin(s->cell * AT_FACE, radius / (2 * s->survey->refinement)) : fmax(s->cell * AT_WIRE, least);
    /* The short pieces of a curve would ask for lines everywhere. */
    const bool marked = along >= 0 || (koshi_norm(run) > SHORT_PIECE * size && s->oblique_wires < MOST_MARKED_WIRES);
    s->oblique_wires += marked && along < 0;
    const double at_bend = along < 0 && marked ? fmin(size, fmax(s->cell * AT_BEND, least)) : size;
    const double at_ends[2] = {is_joint(s, from) ? at_bend : size, is_joint(s, to) ? at_bend : size};
    koshi_survey *survey = s->survey;
    koshi_strand strand = {{from[0], from[1], from[2]},
                           {to[0], to[1], to[2]},
                           radius,
                           thick || (along >= 0 && s->number >= 0 && koshi_is_pin(&s->solids[s->number])) ? 0 : least,
                           along < 0,
                           .first_feature = survey->feature_count,
                           .first_stretch = survey->stretch_count};
    for (int a = 0; a < 3; a++) { /* a flat curve's plane is one line, and sets its height over a ground */
        for (int end = 0; end < (run[a] > 0 ? 2 * marked : 1); end++)
            add(s, (koshi_feature){along >= 0 && a != along ? KOSHI_FEATURE_WIRE : KOSHI_FEATURE_END,
                                   face_of(low, high, a, (end ? high : low)[a]), .normal = along,
                                   .size = a == along   ? fmin(size, run[a])
                                           : run[a] > 0 ? at_ends[end != (from[a] > to[a])]
                                                        : fmin(at_ends[0], at_ends[1]),
                                   .least = strand.least, .strand = survey->strand_count});
    }
    strand.feature_count = survey->feature_count - strand.first_feature;
    KOSHI_APPEND(s->arena, survey->strands, survey->strand_count, strand);
    for (int a = 0; a < 3; a++) {
        low[a] -= thick && a != along ? radius : 0;
        high[a] += thick && a != along ? radius : 0;
        KOSHI_TRY(add_stretch(s, a, low, high, a == along ? s->cell * AT_WIRE : size));
    }
    return KOSHI_OK;
}

static koshi_status add_solid(surveyor *s, const koshi_solid *solid) {
    int flat_axes = 0;
    for (int a = 0; a < 3; a++)
        flat_axes += solid->high[a] - solid->low[a] < s->touch;
    if (solid->kind == KOSHI_SOLID_PATH ||
        (koshi_is_pin(solid) && solid->shape->radius[0] < s->cell * s->survey->refinement * AT_FACE / 2))
        return add_wire(s, solid->shape->from, solid->shape->to, solid->shape->radius[0]);
    if (flat_axes > 1)
        return flat_axes == 2 ? add_wire(s, solid->low, solid->high, 0) : KOSHI_OK;
    const int normal = sheet_normal(s, solid);
    const unsigned curved = add_sides(s, solid);
    if (normal >= 0)
        add(s,
            (koshi_feature){KOSHI_FEATURE_FACE, face_of(solid->low, solid->high, normal, sheet_level(s, solid, normal)),
                            .normal = -1, .size = s->cell * (curved ? AT_RIM : 1)});
    const koshi_body *body = solid->body;
    for (int a = 0; a < 3; a++) {
        if (a == normal || solid->high[a] - solid->low[a] < s->touch)
            continue;
        double size = fmin(solid->flat ? INFINITY : s->cells[solid->material],
                           koshi_cell_in_skin(s->model, &s->around, solid, a) / s->survey->refinement);
        for (int u = 0; u < 3 && body && normal < 0; u++)
            if (fabs(solid->frame[u][a]) > 0.5)
                size = fmin(size, body->detail[u] / s->survey->refinement);
        if (size < s->survey->largest)
            KOSHI_TRY(add_stretch(s, a, solid->low, solid->high, size));
        if (curved >> a & 1)
            KOSHI_TRY(add_curve(s, solid, a));
    }
    return KOSHI_OK;
}

static void corners_of(const koshi_lumped *item, double low[3], double high[3]) {
    for (int a = 0; a < 3; a++) {
        const bool single = koshi_given(&item->origin, "at");
        low[a] = single ? item->at[a] : fmin(item->from[a], item->to[a]);
        high[a] = single ? item->at[a] : fmax(item->from[a], item->to[a]);
    }
}

static koshi_status add_lumped(surveyor *s, const koshi_lumped *item) {
    double low[3], high[3];
    corners_of(item, low, high);
    KOSHI_TRY(gather_neighbours(s, low, high));
    if (koshi_has_corners(item)) {
        for (int n = 0; n < 6; n++)
            add(s, (koshi_feature){KOSHI_FEATURE_FACE, face_of(low, high, n / 2, (n % 2 ? high : low)[n / 2]),
                                   .normal = -1, .size = s->cell});
        return KOSHI_OK;
    }
    if (koshi_given(&item->origin, "at")) {
        low[item->axis] -= s->cell * AT_WIRE / 2;
        high[item->axis] += s->cell * AT_WIRE / 2;
    }
    const double run[3] = {high[0] - low[0], high[1] - low[1], high[2] - low[2]};
    if (koshi_axis_along(run) < 0 && koshi_wire_under(s->geometry, item)) /* it takes the wire's own edges */
        return KOSHI_OK;
    KOSHI_TRY(add_wire(s, low, high, 0));
    for (int a = 0; a < 3 && koshi_axis_along(run) < 0; a++) { /* a staircase must fit into an oblique gap */
        low[a] -= item->width / 2 * fabs(item->across[a]);
        high[a] += item->width / 2 * fabs(item->across[a]);
        if (run[a] > s->touch)
            KOSHI_TRY(add_stretch(s, a, low, high, koshi_norm(run) / (2 * s->survey->refinement)));
    }
    return KOSHI_OK;
}

static const koshi_lumped *lumped_at(const koshi_model *model, int n) {
    const int ports = model->ports.count, loads = model->loads.count;
    return n < ports           ? &model->ports.items[n]
           : n < ports + loads ? &model->loads.items[n - ports]
                               : &model->probes.items[n - ports - loads];
}

static void measure_extent(const surveyor *s, int lumped_count) {
    const koshi_model *model = s->model;
    koshi_survey *survey = s->survey;
    for (int a = 0; a < 3; a++)
        survey->low[a] = INFINITY, survey->high[a] = -INFINITY;
    for (int n = -lumped_count; n < model->geometry.count; n++) {
        koshi_solid place = n < 0 ? (koshi_solid){0} : s->solids[n];
        if (n < 0)
            corners_of(lumped_at(model, n + lumped_count), place.low, place.high);
        else if (place.material == KOSHI_VACUUM && n > 0) /* a cut-out may overshoot */
            continue;
        for (int a = 0; a < 3; a++) {
            survey->low[a] = fmin(survey->low[a], place.low[a]);
            survey->high[a] = fmax(survey->high[a], place.high[a]);
        }
    }
}

/* A periodic cell's coefficients are wanted to a hundredth, in phase too. Across the cell, finer cells cost little. */
static koshi_status refine_across_cell(surveyor *s) {
    const koshi_model *model = s->model;
    const double everywhere[2][3] = {{-INFINITY, -INFINITY, -INFINITY}, {INFINITY, INFINITY, INFINITY}};
    for (int a = 0; a < 3 && koshi_has_plane_wave(model) && !koshi_given(&model->mesh.origin, "cells_per_wavelength");
         a++) {
        if (model->walls[(a + 1) % 3][0] != KOSHI_WALL_PERIODIC || model->walls[(a + 2) % 3][0] != KOSHI_WALL_PERIODIC)
            continue;
        KOSHI_TRY(add_stretch(s, a, everywhere[0], everywhere[1], wavelength_cell(s, KOSHI_VACUUM) / 2));
        for (const koshi_solid *solid = s->solids; solid < s->solids + model->geometry.count; solid++)
            if (solid->material > KOSHI_CONDUCTOR)
                KOSHI_TRY(add_stretch(s, a, solid->low, solid->high, wavelength_cell(s, solid->material) / 2));
    }
    return KOSHI_OK;
}

koshi_status koshi_survey_model(koshi_arena *arena, const koshi_model *model, const koshi_geometry *geometry,
                                koshi_survey *out) {
    const struct koshi_mesh_axes *hints = &model->mesh;
    const int lumped_count = model->ports.count + model->loads.count + model->probes.count;
    *out = (koshi_survey){.refinement = hints->refinement * model->variation.refinement};
    surveyor s = {arena, model, geometry, out, geometry->solids};
    measure_extent(&s, lumped_count);

    /* A model that is small against the wavelength is all near field, which varies on the model's own scale. */
    const double size = koshi_distance(out->low, out->high);
    double largest = KOSHI_C0 / model->variation.band[1] / hints->cells_per_wavelength;
    largest = fmin(largest, fmin(hints->largest > 0 ? hints->largest : INFINITY, size > 0 ? size / 5 : INFINITY));
    out->largest = fmax(largest, hints->smallest) / out->refinement;
    out->smallest = (hints->smallest > 0 ? hints->smallest : largest * FINEST) / out->refinement;
    s.touch = largest * TOUCH;
    for (int m = 0; m < model->materials.count; m++)
        s.cells[m] = fmin(out->largest, wavelength_cell(&s, m));
    for (; s.number < model->geometry.count; s.number++) {
        if (model->geometry.items[s.number].is_of_board)
            continue;
        KOSHI_TRY(gather_neighbours(&s, s.solids[s.number].low, s.solids[s.number].high));
        KOSHI_TRY(add_solid(&s, &s.solids[s.number]));
    }
    s.number = -1;
    KOSHI_TRY(refine_across_cell(&s));
    for (int n = 0; n < lumped_count; n++)
        if (!lumped_at(model, n)->is_on_board)
            KOSHI_TRY(add_lumped(&s, lumped_at(model, n)));
    return s.status;
}
