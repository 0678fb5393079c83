#include "mesher/cells/rim_scale.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"
#include "mesher/cells/thin_walls.h"

#include <math.h>

/* A sample whose static field is under this share of that round the rim says little, and keeps its plain scale. */
static const double FAINT = 0.08;

/* The scales of edges and faces stay within these, so that the time step stays an ordinary one. */
static const double LEAST_EDGE = 0.5, LEAST_FACE = 0.01, LARGEST_FACE = 2.5;

/* The loss at a rim depends on its thickness, by a logarithm. A sheet that has none is taken as a board's copper. */
static const double USUAL_FOIL = 35e-6;

/* A rim's static field, with the plane across it: z = origin + the sum over the axes of position * slope. */
typedef struct {
    koshi_edge_shape shape;
    double complex origin, slope[3];
    double along[3];
    double typical; /* strength of the field, a cell away */
    bool is_tilted; /* a plate in no plane of the mesh, whose staircase parts its two sides a little away from it */
} field;

static field field_of(const koshi_rim_frame *f, koshi_edge_shape shape, const float outward[3], const float upward[3],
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

/* By Schwarz's reflection, the field on one side of a plate goes on behind it as minus that on the other. */
static double complex potential_from(const field *own, double complex from, double complex z) {
    const double complex potential = koshi_edge_potential(&own->shape, z);
    const bool is_behind = own->is_tilted && cimag(from) * cimag(z) < 0 &&
                           creal(from) + creal(z - from) * cimag(from) / cimag(from - z) < 0;
    return is_behind ? -potential : potential;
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
                   potential_from(own, (from + to) / 2, from + (start + length * places[n % 3]) * (to - from));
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
    bool ends_on_stairs[2];         /* of an edge; such an end is at the metal's potential */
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
    double complex rise = 0;
    for (int end = 0; end < 2; end++)
        rise += s->ends_on_stairs[end] ? 0 : (end ? 1 : -1) * koshi_edge_potential(&own->shape, ends[end]);
    const double gradient = (s->is_edge ? creal(rise) : cimag(rise)) / (s->high[s->axis] - s->low[s->axis]);
    const double strength = pow((s->is_edge ? flux : gradient) / (FAINT * own->typical), 2);
    *trust = flux * gradient > 0 ? strength / (1 + strength) : 0;
    return *trust == 0 ? s->plain : s->is_edge ? gradient / flux : flux / gradient;
}

/* Beside a staircase an edge is only ever lengthened: the ratios that would shorten one are mostly the noise of the
 * steps. */
static double blended_ratio(const stencil *s, const field *own) {
    double trust;
    const double ratio = koshi_smaller(ratio_of(s, own, &trust), s->is_edge ? 1 / LEAST_EDGE : LARGEST_FACE);
    return own->is_tilted && ratio < s->plain ? s->plain : s->plain + trust * (ratio - s->plain);
}

/* On a substrate the energy is that of the cover everywhere, with the plate's own field, plus the substrate's excess,
 * which sees only a sheet in its surface. */
static double scale_of_edge(const koshi_scene *scene, const koshi_rim_frame *f, const stencil *s, const field *own,
                            const koshi_sample *sample) {
    const koshi_held_rim *rim = f->rim;
    const double whole = 1 / koshi_larger(1e-3, blended_ratio(s, own));
    if (rim->cover == 0)
        return whole;
    float outward[3];
    for (int a = 0; a < 3; a++)
        outward[a] = isinf(rim->thickness) ? rim->outward[a] * sqrtf(2) - rim->base[a] : rim->outward[a];
    field sheet = field_of(f, (koshi_edge_shape){0, 0, own->shape.slack, .memo = own->shape.memo}, outward, rim->base,
                           -I * rim->base_height);
    sheet.is_tilted = own->is_tilted;
    const double permittivity =
        cabs(koshi_blend_response(scene->model, KOSHI_E, &sample->blend, koshi_band_centre(scene->model)));
    const double share = koshi_smaller(1, rim->cover / permittivity);
    return share == 1 ? whole : share * whole + (1 - share) / koshi_larger(1e-3, blended_ratio(s, &sheet));
}

/* Wheeler's rule, by letting the metal recede a little. The face's edges in it go with it. Those in other metal keep
 * their share of the plain wall. */
static double wall_of_face(const koshi_rim_frame *f, stencil face, field own, double plain_wall) {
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

static stencil stencil_of(const koshi_cells *cells, const koshi_rim_frame *f, int component, const int at[3]) {
    stencil s = {component % 3, component < 3, .plain = 1 - koshi_sample_at(cells, component, at)->covered};
    for (int a = 0; a < 3; a++) {
        const bool centred = koshi_is_centred(component, a);
        s.centre[a] = koshi_place_in_frame(f, a, at[a], centred);
        s.low[a] = koshi_place_in_frame(f, a, at[a] - !centred, !centred);
        s.high[a] = koshi_place_in_frame(f, a, at[a] + centred, !centred);
    }
    s.middle = s.centre[s.axis];
    s.covered[0] = covered_of(cells, s.axis, at);
    for (int n = 0; n < 4 && !s.is_edge; n++) {
        const int along = (s.axis + 1 + n / 2) % 3;
        int edge[3] = {at[0], at[1], at[2]};
        edge[3 - s.axis - along] += n % 2;
        s.covered[n] = covered_of(cells, along, edge);
    }
    for (int end = 0; end < 2 && s.is_edge && f->rim->is_tilted; end++) {
        int node[3] = {at[0], at[1], at[2]};
        node[s.axis] += end;
        s.ends_on_stairs[end] = koshi_is_on_stairs(cells, node);
    }
    return s;
}

koshi_status koshi_scale_by_rim(koshi_cells *cells, const koshi_rim_frame *f, koshi_index index,
                                koshi_edge_memo *memo) {
    const koshi_scene *scene = cells->scene;
    const koshi_held_rim *rim = f->rim;
    const int component = (int)(index / cells->volume);
    int at[3];
    for (int a = 0; a < 3; a++)
        at[a] = cells->held.low[a] +
                (int)(index % cells->volume / cells->stride[a] % (cells->held.high[a] - cells->held.low[a]));
    const koshi_sample old = *koshi_sample_at(cells, component, at);
    const bool is_by_stairs = cells->marks[index] & (KOSHI_STAIRCASE | KOSHI_BY_STAIRS);
    if (old.is_metal || (rim->is_tilted ? component >= 3 : is_by_stairs) ||
        (component >= 3 && koshi_face_is_metal(cells, component - 3, at)))
        return KOSHI_OK;
    const koshi_edge_shape shape = {
        rim->thickness, rim->angle, 2 * koshi_mesh_slack(scene->mesh), rim->radius,
        fmax(fabs(f->along[0]), fmax(fabs(f->along[1]), fabs(f->along[2]))) > 0.9999 ? memo : NULL};
    field own = field_of(f, shape, rim->outward, rim->upward, isinf(rim->thickness) ? 0 : I * rim->thickness / 2);
    const stencil s = stencil_of(cells, f, component, at);
    own.is_tilted = rim->is_tilted;
    if (!is_by_stairs && !fits(&s, &own))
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
