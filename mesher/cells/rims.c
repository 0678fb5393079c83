#include "mesher/cells/rims.h"

#include "common/catalogue.h"
#include "common/numbers.h"
#include "kernels/fdtd/parts.h"
#include "kernels/fdtd/sample.h"
#include "mesher/cells/cut_cells.h"
#include "mesher/cells/edge_field.h"
#include "mesher/geometry/rim.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

/* In cells: how far from a rim, and how far along it from where it was found, samples are scaled; and the thickest
 * plate that is not taken as two wedges. */
static const double REACH = 1.6, REACH_ALONG = 0.8, THICKEST = 3;

/* A sample whose static field is under this share of that round the rim says little, and keeps its plain scale. */
static const double FAINT = 0.08;

/* The scales of edges and faces stay within these, so that the time step stays an ordinary one. */
static const double LEAST_EDGE = 0.5, LEAST_FACE = 0.01, LARGEST_FACE = 2.5;

/* The loss at a rim depends on its thickness, by a logarithm. A sheet that has none is taken as a board's copper. */
static const double USUAL_FOIL = 35e-6;

/* A rim as the samples see it. Its numbers are rounded, so that the copies which are found from both of its faces are
 * equal as bytes. */
typedef struct {
    int cell[3];     /* held; its point lies in this one */
    float offset[3]; /* of that point from the cell's first node, in m */
    float outward[3], upward[3], base[3];
    float thickness, radius, angle, base_height, cover;
    uint32_t metal;
} held_rim;

typedef struct {
    koshi_index sample;
    uint32_t rim;
    float square; /* of their distance */
} offer;

typedef struct {
    koshi_cells *cells;
    koshi_catalogue rims;
    koshi_stack around;
    double permittivity[KOSHI_MAX_MATERIALS + 2];
    uint32_t *nearest; /* [component][node]: 1 + the number of its offer */
    offer *offers;
    size_t offer_count;
    koshi_edge_memo *memo;
} rim_list;

static float rounded(double value, double unit) {
    return (float)(round(value / unit * 0x1p16) * 0x1p-16 * unit) + 0.0F;
}

/* Past a wall the metal goes on, or has its image; only a sheet can lie in a magnetic or periodic one. */
static bool has_space_round(const koshi_mesh *mesh, const koshi_rim *rim) {
    const double clear = 6 * koshi_mesh_slack(mesh);
    for (int wall = 0; wall < 6; wall++) {
        const int a = wall / 2;
        const koshi_axis *axis = &mesh->axes[a];
        const double depth = (wall % 2 ? -1 : 1) * (rim->point[a] - axis->nodes[wall % 2 * axis->cells]);
        const bool goes_on = axis->wall[wall % 2] == KOSHI_WALL_PMC || axis->period;
        const bool runs_into_it = fabs(rim->outward[a]) + fabs(rim->upward[a]) < 0.5;
        if (depth < -clear ||
            (depth < clear && !runs_into_it && !(goes_on && rim->thickness == 0 && rim->outward[a] == 0)))
            return false;
    }
    return true;
}

static koshi_status add_rim(rim_list *list, const koshi_metal_node *own, const koshi_rim *rim, double cell) {
    const koshi_mesh *mesh = list->cells->scene->mesh;
    const bool is_staircase = rim->thickness < 1.5 * cell && koshi_axis_along(rim->upward) < 0;
    if (is_staircase || !has_space_round(mesh, rim))
        return KOSHI_OK;
    const double slack = koshi_mesh_slack(mesh), unit = 2000 * slack;
    held_rim held = {.thickness = rounded(rim->thickness, unit),
                     .radius = rounded(rim->radius, unit),
                     .angle = rounded(rim->angle, 1),
                     .base_height = rounded(rim->base_height, unit),
                     .cover = (float)rim->cover,
                     .metal = (uint32_t)(rim->metal - list->around.solids)};
    for (int a = 0; a < 3; a++) {
        const int node = koshi_nearest(&mesh->axes[a], false, rim->point[a]);
        const int first = koshi_max(0, node - (rim->point[a] < mesh->axes[a].nodes[node] - slack));
        held.cell[a] = first + own->at[a] - own->node[a];
        held.offset[a] = rounded(rim->point[a] - mesh->axes[a].nodes[first], unit);
        held.outward[a] = rounded(rim->outward[a], 1);
        held.upward[a] = rounded(rim->upward[a], 1);
        held.base[a] = rounded(rim->base[a], 1);
    }
    return koshi_catalogue_add(&list->rims, &held, &(uint32_t){0});
}

/* The node's own solids tell cheaply where there is no rim. Where there may be one, all that lie round it are asked. */
static koshi_status find_rims_from(rim_list *list, const koshi_metal_node *own, const double point[3],
                                   const double normal[3]) {
    const koshi_cells *cells = list->cells;
    const koshi_mesh *mesh = cells->scene->mesh;
    koshi_stack stack = koshi_stack_of(cells, own);
    koshi_rim_search search = {&stack, list->permittivity, koshi_mesh_slack(mesh)};
    koshi_rim rims[KOSHI_MOST_RIMS];
    double cell = 0;
    stack.seen = NULL;
    for (int a = 0; a < 3; a++) {
        const double below = koshi_cell_width(&mesh->axes[a], own->node[a] - 1),
                     above = koshi_cell_width(&mesh->axes[a], own->node[a]);
        search.reach[a] = 0.99 * koshi_smaller(below, above);
        cell = koshi_larger(cell, search.reach[a]);
    }
    search.thickest = THICKEST * cell;
    int count = koshi_find_rims(&search, point, normal, rims);
    if (count) {
        KOSHI_TRY(koshi_gather_stack(cells->arena, &cells->scene->geometry,
                                     koshi_bounds_of(point, point, (THICKEST + 1) * cell), &list->around));
        search.stack = &list->around;
        if (list->around.count != stack.count)
            count = koshi_find_rims(&search, point, normal, rims);
    }
    for (int n = 0; n < count; n++)
        KOSHI_TRY(add_rim(list, own, &rims[n], cell));
    return KOSHI_OK;
}

static koshi_status find_rims_at(rim_list *list, const koshi_metal_node *own) {
    const koshi_cells *cells = list->cells;
    const koshi_mesh *mesh = cells->scene->mesh;
    koshi_stack stack = koshi_stack_of(cells, own);
    stack.seen = NULL;
    for (int a = 0; a < 3; a++) {
        if (!(cells->marks[koshi_cell_index(cells, a, own->at)] & KOSHI_LEAVES_METAL))
            continue;
        koshi_trace t;
        koshi_trace_edge(mesh, &stack, a, own->node, &t);
        for (int n = 0; n < t.count; n++) {
            const koshi_solid *surface = koshi_stacked(&stack, t.at[n].level);
            const bool leaves =
                t.metal[n] ? t.at[n].share >= 0 && t.at[n].share < 1 : t.at[n].share > 0 && t.at[n].share <= 1;
            double point[3];
            koshi_point_on(&t.line, t.at[n].share, point);
            if (leaves && (surface->kind != KOSHI_SOLID_ELLIPSOID || surface->flat || stack.count > 1))
                KOSHI_TRY(find_rims_from(list, own, point, t.at[n].normal));
        }
    }
    return KOSHI_OK;
}

/* The cells round a rim, measured from its point. */
enum { BEFORE = 3, PLACES = 8 };
typedef struct {
    const held_rim *rim;
    double nodes[3][PLACES]; /* from BEFORE cells under its own */
    double along[3];
    double cell, cell_along; /* the largest across it, and that along it */
} frame;

static frame frame_of(const koshi_mesh *mesh, const held_rim *rim) {
    frame f = {rim};
    koshi_cross((double[]){rim->outward[0], rim->outward[1], rim->outward[2]},
                (double[]){rim->upward[0], rim->upward[1], rim->upward[2]}, f.along);
    for (int a = 0; a < 3; a++) {
        double *nodes = f.nodes[a] + BEFORE;
        nodes[0] = -rim->offset[a];
        for (int n = 0; n + 1 < PLACES - BEFORE; n++)
            nodes[n + 1] = nodes[n] + koshi_extended_width(&mesh->axes[a], rim->cell[a] + n);
        for (int n = 0; n > -BEFORE; n--)
            nodes[n - 1] = nodes[n] - koshi_extended_width(&mesh->axes[a], rim->cell[a] + n - 1);
        const double width = koshi_larger(nodes[1] - nodes[0], nodes[0] - nodes[-1]);
        f.cell = koshi_larger(f.cell, fabs(f.along[a]) < 0.99 ? width : 0);
        f.cell_along += fabs(f.along[a]) * width;
    }
    return f;
}

/* Of a held node, or with `half` of the middle of the cell after it. */
static double position(const frame *f, int a, int node, bool half) {
    const double *nodes = &f->nodes[a][BEFORE + node - f->rim->cell[a]];
    return half ? (nodes[0] + nodes[1]) / 2 : nodes[0];
}

/* Each sample takes the nearest rim. Of two equally near, it takes the same one in any tile. */
static koshi_status bid(rim_list *list, uint32_t number, koshi_index index, float square) {
    const offer made = {index, number, square};
    if (!list->nearest[index]) {
        KOSHI_APPEND(list->cells->arena, list->offers, list->offer_count, made);
        list->nearest[index] = (uint32_t)list->offer_count;
        return KOSHI_OK;
    }
    offer *best = &list->offers[list->nearest[index] - 1];
    const size_t skipped = offsetof(held_rim, offset);
    if (square < best->square ||
        (square == best->square &&
         memcmp((const char *)koshi_catalogue_key(&list->rims, number) + skipped,
                (const char *)koshi_catalogue_key(&list->rims, best->rim) + skipped, sizeof(held_rim) - skipped) < 0))
        *best = made;
    return KOSHI_OK;
}

static koshi_status bid_round(rim_list *list, const frame *f, uint32_t number) {
    const koshi_cells *cells = list->cells;
    const double reach = REACH * f->cell, reach_along = REACH_ALONG * f->cell_along;
    koshi_slots box;
    for (int a = 0; a < 3; a++) {
        box.low[a] = f->rim->cell[a] - (fabs(f->along[a]) < 0.99 ? 2 : 1);
        box.high[a] = f->rim->cell[a] + (fabs(f->along[a]) < 0.99 ? 3 : 2);
    }
    box = koshi_common_slots(box, cells->averaged);
    for (int component = 0; component < 6; component++) {
        double offsets[3][PLACES];
        if (fabs(f->along[component % 3]) > 0.9999)
            continue;
        for (int a = 0; a < 3; a++)
            for (int node = box.low[a]; node < box.high[a]; node++)
                offsets[a][node - box.low[a]] = position(f, a, node, koshi_is_centred(component, a));
        KOSHI_FOR_BOX (at, box.low, box.high) {
            const double offset[3] = {offsets[0][at[0] - box.low[0]], offsets[1][at[1] - box.low[1]],
                                      offsets[2][at[2] - box.low[2]]};
            const double square = koshi_dot(offset, offset), along = koshi_dot(offset, f->along);
            if (fabs(along) <= reach_along && square - along * along <= reach * reach)
                KOSHI_TRY(bid(list, number, koshi_cell_index(cells, component, at), (float)square));
        }
    }
    return KOSHI_OK;
}

/* A rim's static field, with the plane across it: z = origin + the sum over the axes of position * slope. */
typedef struct {
    koshi_edge_shape shape;
    double complex origin, slope[3];
    double along[3];
    double typical; /* strength of the field, a cell away */
} field;

static field field_of(const frame *f, koshi_edge_shape shape, const float outward[3], const float upward[3],
                      double complex origin) {
    field out = {shape, origin};
    koshi_cross((double[]){outward[0], outward[1], outward[2]}, (double[]){upward[0], upward[1], upward[2]}, out.along);
    for (int a = 0; a < 3; a++)
        out.slope[a] = outward[a] + I * upward[a];
    const double complex corner = isinf(shape.thickness) ? 0 : I * shape.thickness / 2;
    out.typical = 0.6 * creal(koshi_edge_potential(&shape, corner + 0.7 * f->cell)) / (0.7 * f->cell);
    return out;
}

static double complex across(const field *own, const double point[3]) {
    return own->origin + point[0] * own->slope[0] + point[1] * own->slope[1] + point[2] * own->slope[2];
}

/* The mean of the potential along a line, by Gauss's rule on each side of where it enters or leaves the metal. */
static double complex mean_potential(const field *own, double complex from, double complex to) {
    static const double places[3] = {0.1127016654, 0.5, 0.8872983346}, weights[3] = {5.0 / 18, 8.0 / 18, 5.0 / 18};
    if (fabs(creal(to - from)) + fabs(cimag(to - from)) < own->shape.slack)
        return koshi_edge_potential(&own->shape, from);
    double shares[4] = {0, 0, 0, 1};
    double complex sum = 0;
    koshi_clip_to_metal(&own->shape, from, to, shares + 1);
    if (shares[1] == shares[2])
        shares[1] = shares[2] = 0;
    for (int n = 0; n < 9; n++) {
        const double start = shares[n / 3], length = shares[n / 3 + 1] - start;
        if (length > 0)
            sum += length * weights[n % 3] *
                   koshi_edge_potential(&own->shape, from + (start + length * places[n % 3]) * (to - from));
    }
    return sum;
}

/* A sample's line and the rectangle across it: an edge and its dual face, or the dual edge of a face. */
typedef struct {
    int axis;
    bool is_edge;
    double low[3], high[3], middle; /* the rectangle lies at `middle` along the axis */
    double centre[3];               /* the line passes through it */
    double covered[4];              /* of an edge; or of a face's edges, in the order of side_of */
    double plain;                   /* by Dey and Mittra's rule: 1 / the edge's scale, or the face's scale */
    bool is_grounded[4];            /* the sides that stay at the metal's potential when it recedes */
} stencil;

/* Side n runs along the next axis for n < 2, and otherwise along the one after; odd ones lie on the upper side. */
static int side_of(const stencil *s, const field *own, int n, double complex ends[2]) {
    const int along = (s->axis + 1 + n / 2) % 3, other = 3 - s->axis - along;
    double point[3];
    point[s->axis] = s->middle;
    point[other] = (n % 2 ? s->high : s->low)[other];
    for (int end = 0; end < 2; end++) {
        point[along] = (end ? s->high : s->low)[along];
        ends[end] = across(own, point);
    }
    return along;
}

static void line_of(const stencil *s, const field *own, double complex ends[2]) {
    double point[3] = {s->centre[0], s->centre[1], s->centre[2]};
    for (int end = 0; end < 2; end++) {
        point[s->axis] = (end ? s->high : s->low)[s->axis];
        ends[end] = across(own, point);
    }
}

/* Whether the metal is where the rim alone would have it. More may border a face, as it may end an edge. */
static bool fits(const stencil *s, const field *own) {
    const double tolerance = 0.25;
    for (int n = 0; n < (s->is_edge ? 1 : 4); n++) {
        double complex ends[2];
        double shares[2];
        if (s->is_edge)
            line_of(s, own, ends);
        else
            side_of(s, own, n, ends);
        koshi_clip_to_metal(&own->shape, ends[0], ends[1], shares);
        const bool is_next_rim = !s->is_edge && s->covered[n] == 1 && shares[1] == shares[0];
        if (fabs(shares[1] - shares[0] - s->covered[n]) > tolerance && !is_next_rim)
            return false;
    }
    return true;
}

/* As the stencil's `plain`, for this field. `trust` falls to 0 where the sample holds little of it. */
static double ratio_of(const stencil *s, const field *own, double *trust) {
    double complex ends[2];
    double flux = 0;
    for (int n = 0; n < 4; n++) {
        const int along = side_of(s, own, n, ends), other = 3 - s->axis - along;
        if (fabs(own->along[along]) < 1e-4 || s->is_grounded[n])
            continue;
        const double complex mean = mean_potential(own, ends[0], ends[1]);
        flux += (n == 0 || n == 3 ? 1 : -1) * own->along[along] * (s->is_edge ? cimag(mean) : -creal(mean)) /
                (s->high[other] - s->low[other]);
    }
    line_of(s, own, ends);
    const double complex rise = koshi_edge_potential(&own->shape, ends[1]) - koshi_edge_potential(&own->shape, ends[0]);
    const double gradient = (s->is_edge ? creal(rise) : cimag(rise)) / (s->high[s->axis] - s->low[s->axis]);
    const double strength = pow((s->is_edge ? flux : gradient) / (FAINT * own->typical), 2);
    *trust = flux * gradient > 0 ? strength / (1 + strength) : 0;
    return *trust == 0 ? s->plain : s->is_edge ? gradient / flux : flux / gradient;
}

static double blended_ratio(const stencil *s, const field *own) {
    double trust;
    const double ratio = koshi_smaller(ratio_of(s, own, &trust), s->is_edge ? 1 / LEAST_EDGE : LARGEST_FACE);
    return s->plain + trust * (ratio - s->plain);
}

/* On a substrate the energy is that of the cover everywhere, with the plate's own field, plus the substrate's excess,
 * which sees only a sheet in its surface. */
static double scale_of_edge(const koshi_scene *scene, const frame *f, const stencil *s, const field *own,
                            const koshi_sample *sample) {
    const held_rim *rim = f->rim;
    const double whole = 1 / koshi_larger(1e-3, blended_ratio(s, own));
    if (rim->cover == 0)
        return whole;
    float outward[3];
    for (int a = 0; a < 3; a++)
        outward[a] = isinf(rim->thickness) ? rim->outward[a] * sqrtf(2) - rim->base[a] : rim->outward[a];
    const field sheet = field_of(f, (koshi_edge_shape){0, 0, own->shape.slack, .memo = own->shape.memo}, outward,
                                 rim->base, -I * rim->base_height);
    const double permittivity =
        cabs(koshi_blend_response(scene->model, KOSHI_E, &sample->blend, koshi_band_centre(scene->model)));
    const double share = koshi_smaller(1, rim->cover / permittivity);
    return share == 1 ? whole : share * whole + (1 - share) / koshi_larger(1e-3, blended_ratio(s, &sheet));
}

/* Wheeler's rule, by letting the metal recede a little. The face's edges in it go with it. Those in other metal keep
 * their share of the plain wall. */
static double wall_of_face(const frame *f, stencil face, field own, double plain_wall) {
    const stencil *s = &face;
    int in_metal = 0, in_other = 0;
    for (int n = 0; n < 4; n++) {
        double complex ends[2];
        double shares[2];
        side_of(s, &own, n, ends);
        koshi_clip_to_metal(&own.shape, ends[0], ends[1], shares);
        face.is_grounded[n] = s->covered[n] == 1 && shares[1] > shares[0];
        in_metal += s->covered[n] == 1;
        in_other += s->covered[n] == 1 && !face.is_grounded[n];
    }
    const bool is_wedge = isinf(own.shape.thickness);
    double trust, ignored;
    if (own.shape.thickness == 0)
        own.shape.thickness = koshi_smaller(USUAL_FOIL, f->cell / 8);
    const double step = koshi_smaller(own.shape.thickness / 16, f->cell / 50), before = ratio_of(s, &own, &trust);
    own.origin += is_wedge ? step / sin(own.shape.angle / 2) : step;
    own.shape.thickness -= 2 * step;
    own.shape.radius -= own.shape.radius > 0 ? step : 0;
    own.shape.slack = koshi_smaller(own.shape.slack, step / 100);
    const double wall = koshi_larger(0, (ratio_of(s, &own, &ignored) - before) / step) +
                        (in_other ? plain_wall * in_other / in_metal : 0);
    return plain_wall + trust * (wall - plain_wall);
}

static double covered_of(const koshi_cells *cells, int axis, const int at[3]) {
    const koshi_sample *edge = koshi_sample_at(cells, axis, at);
    return edge->is_metal ? 1 : edge->covered;
}

static stencil stencil_of(const koshi_cells *cells, const frame *f, int component, const int at[3]) {
    stencil s = {component % 3, component < 3, .plain = 1 - koshi_sample_at(cells, component, at)->covered};
    for (int a = 0; a < 3; a++) {
        const bool centred = koshi_is_centred(component, a);
        s.centre[a] = position(f, a, at[a], centred);
        s.low[a] = position(f, a, at[a] - !centred, !centred);
        s.high[a] = position(f, a, at[a] + centred, !centred);
    }
    s.middle = s.centre[s.axis];
    s.covered[0] = covered_of(cells, s.axis, at);
    for (int n = 0; n < 4 && !s.is_edge; n++) {
        const int along = (s.axis + 1 + n / 2) % 3;
        int edge[3] = {at[0], at[1], at[2]};
        edge[3 - s.axis - along] += n % 2;
        s.covered[n] = covered_of(cells, along, edge);
    }
    return s;
}

static koshi_status scale_sample(koshi_cells *cells, const frame *f, koshi_index index, koshi_edge_memo *memo) {
    const koshi_scene *scene = cells->scene;
    const held_rim *rim = f->rim;
    const int component = (int)(index / cells->volume);
    int at[3];
    for (int a = 0; a < 3; a++)
        at[a] = cells->held.low[a] +
                (int)(index % cells->volume / cells->stride[a] % (cells->held.high[a] - cells->held.low[a]));
    const koshi_sample old = *koshi_sample_at(cells, component, at);
    if (old.is_metal || cells->marks[index] & KOSHI_STAIRCASE ||
        (component >= 3 && koshi_face_is_metal(cells, component - 3, at)))
        return KOSHI_OK;
    const koshi_edge_shape shape = {
        rim->thickness, rim->angle, 2 * koshi_mesh_slack(scene->mesh), rim->radius,
        fmax(fabs(f->along[0]), fmax(fabs(f->along[1]), fabs(f->along[2]))) > 0.9999 ? memo : NULL};
    const field own = field_of(f, shape, rim->outward, rim->upward, isinf(rim->thickness) ? 0 : I * rim->thickness / 2);
    const stencil s = stencil_of(cells, f, component, at);
    if (!fits(&s, &own))
        return KOSHI_OK;
    koshi_sample *sample = koshi_edit_sample(cells, index);
    KOSHI_NEED(sample);
    sample->scale = (float)(s.is_edge ? scale_of_edge(scene, f, &s, &own, &old)
                                      : koshi_larger(LEAST_FACE, blended_ratio(&s, &own)));
    if (!s.is_edge && scene->geometry.solids[rim->metal].shape->conductivity > 0) {
        sample->wall = (float)wall_of_face(f, s, own, old.wall);
        sample->metal = sample->wall > 0 ? 1 + rim->metal : 0;
    }
    return KOSHI_OK;
}

static koshi_status scale_with(rim_list *list, frame **frames) {
    koshi_cells *cells = list->cells;
    for (int n = 0; n < cells->metal_node_count; n++)
        KOSHI_TRY(find_rims_at(list, &cells->metal_nodes[n]));
    if (list->rims.count == 0)
        return KOSHI_OK;
    KOSHI_NEW(cells->arena, *frames, list->rims.count);
    KOSHI_NEED(list->nearest = koshi_fresh_work(cells));
    for (uint32_t n = 0; n < list->rims.count; n++) {
        (*frames)[n] = frame_of(cells->scene->mesh, koshi_catalogue_key(&list->rims, n));
        KOSHI_TRY(bid_round(list, &(*frames)[n], n));
    }
    KOSHI_NEW(cells->arena, list->memo, 1);
    for (size_t n = 0; n < list->offer_count; n++)
        KOSHI_TRY(scale_sample(cells, &(*frames)[list->offers[n].rim], list->offers[n].sample, list->memo));
    return KOSHI_OK;
}

koshi_status koshi_scale_at_rims(koshi_cells *cells) {
    const koshi_scene *scene = cells->scene;
    rim_list list = {cells, {cells->arena, sizeof(held_rim)}};
    frame *frames = NULL;
    for (int m = 0; m < scene->model->materials.count; m++)
        list.permittivity[m] =
            cbrt(cabs(scene->responses[0].response[KOSHI_E][m] * scene->responses[1].response[KOSHI_E][m] *
                      scene->responses[2].response[KOSHI_E][m]));
    const koshi_status status = scale_with(&list, &frames);
    void *const arrays[] = {frames, list.rims.keys, list.rims.slots, list.around.numbers, list.offers, list.memo};
    for (size_t n = 0; n < KOSHI_COUNT(arrays); n++)
        koshi_free(cells->arena, arrays[n]);
    return status;
}
