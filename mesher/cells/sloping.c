/* A surface that slopes couples the components of a field, and no mean of the two permittivities within a cell can
 * stand for that: each leaves an error of first order in the cell size. Weights that overshoot can.
 *
 * Let A(s) be the mean permittivity over a sample's dual face, moved by s along the normal towards the weaker medium.
 * With A(s), a uniform field along a plane surface has no divergence on the mesh, whatever s. So the same holds for
 *
 *     epsilon = 4 A(s) - 3 A(4 s / 3),
 *
 * which draws the stronger medium back by s and piles what it removes just under the new surface. As nothing is lost,
 * the field along the surface has no error of first order. That leaves s free to cancel the error of the field along
 * the normal, for which A(0) makes the stronger medium act too large. The tensor stays diagonal and positive, so the
 * update and its stability are the ordinary ones. Permeability is treated alike. */
#include "mesher/cells/sloping.h"

#include "common/numbers.h"
#include "mesher/cells/fitting.h"
#include "mesher/geometry/crossings.h"

#include <math.h>
#include <string.h>

enum { MOST_CROSSINGS = 24, MOST_STRIPS = 12, MOST_PRESENT = 8 };

typedef struct {
    const koshi_stack *stack;
    const koshi_material_responses *media;
    const koshi_sample_cell *cell;
    double width[3]; /* of the cell, with its mirror image at a wall */
    double slack;
} surroundings;

static double between_0_and_1(double value) {
    return koshi_larger(0, koshi_smaller(1, value));
}

static double complex response_of(const surroundings *s, int material) {
    return s->media->response[s->cell->field][material];
}

/* A plasma's permittivity passes through zero. */
static double size_of(const surroundings *s, int material) {
    const double complex response = response_of(s, material);
    return koshi_larger(0.01, sqrt(creal(response) * creal(response) + cimag(response) * cimag(response)));
}

static bool differ(const surroundings *s, int one, int other) {
    return one != other &&
           (one == KOSHI_CONDUCTOR || other == KOSHI_CONDUCTOR || response_of(s, one) != response_of(s, other));
}

/* The materials along a line. Stretch n runs from start[n] to start[n + 1], as shares of the line. */
typedef struct {
    int count, material[MOST_CROSSINGS + 1];
    double start[MOST_CROSSINGS + 2];
    double normal[MOST_CROSSINGS + 1][3]; /* of the surface at which a stretch starts */
} profile;

static void insert_crossing(void *context, double share, const double normal[3]) {
    profile *p = context;
    if (p->count > MOST_CROSSINGS)
        return;
    int n = p->count++;
    for (; p->start[n - 1] > share; n--) {
        p->start[n] = p->start[n - 1];
        memcpy(p->normal[n], p->normal[n - 1], sizeof p->normal[n]);
    }
    p->start[n] = share;
    memcpy(p->normal[n], normal, sizeof p->normal[n]);
}

static int material_at(const surroundings *s, const koshi_segment *line, double share) {
    double point[3];
    koshi_point_on(line, share, point);
    for (int level = s->stack->count - 1; level >= 0; level--) {
        const koshi_solid *solid = koshi_stacked(s->stack, level);
        if (!solid->flat && !koshi_is_far_from(solid, point, point, s->slack) &&
            koshi_solid_contains(solid, point, (koshi_slack){s->slack}))
            return solid->material;
    }
    return KOSHI_VACUUM;
}

/* Surfaces that coincide leave no stretch between them, and those that part nothing are dropped. */
static void trace(const surroundings *s, const koshi_segment *line, profile *out) {
    const koshi_bounds box = koshi_bounds_of_segment(line, 0);
    out->count = 1;
    out->start[0] = 0;
    for (int level = 0; level < s->stack->count; level++)
        if (!koshi_stacked(s->stack, level)->flat &&
            !koshi_is_far_from(koshi_stacked(s->stack, level), box.low, box.high, s->slack))
            koshi_cross_solid(koshi_stacked(s->stack, level), line, s->slack, insert_crossing, out);
    const int crossed = out->count;
    out->start[crossed] = 1;
    out->count = 0;
    for (int n = 0; n < crossed; n++) {
        if (out->start[n + 1] - out->start[n] < 1e-5)
            continue;
        const int material = material_at(s, line, (out->start[n] + out->start[n + 1]) / 2), kept = out->count;
        if (kept > 0 && material == out->material[kept - 1])
            continue;
        out->material[out->count++] = material;
        out->start[kept] = kept > 0 ? out->start[n] : 0;
        memmove(out->normal[kept], out->normal[n], sizeof out->normal[n]);
    }
    out->start[out->count] = 1;
}

static void trace_both_ways(const surroundings *s, const double middle[3], const double direction[3], double reach,
                            profile *out) {
    koshi_segment line;
    for (int a = 0; a < 3; a++) {
        line.from[a] = middle[a] - reach * direction[a];
        line.run[a] = 2 * reach * direction[a];
    }
    trace(s, &line, out);
}

static bool parts_dielectrics(const surroundings *s, const profile *p, int n) {
    return p->material[n - 1] != KOSHI_CONDUCTOR && p->material[n] != KOSHI_CONDUCTOR &&
           differ(s, p->material[n - 1], p->material[n]);
}

/* The cell's extent along a unit vector. */
static double extent_along(const surroundings *s, const double direction[3]) {
    return fabs(direction[0]) * s->width[0] + fabs(direction[1]) * s->width[1] + fabs(direction[2]) * s->width[2];
}

/* Looks along the three axes for the sloping surface whose tangent plane passes nearest the sample. */
static bool find_normal(const surroundings *s, double normal[3]) {
    double nearest = INFINITY;
    for (int a = 0; a < 3; a++) {
        const double reach = (KOSHI_SLOPING_SIGHT - 0.5) * s->width[a];
        profile p;
        trace_both_ways(s, s->cell->point, (const double[3]){a == 0, a == 1, a == 2}, reach, &p);
        for (int n = 1; n < p.count; n++) {
            const double distance = fabs((2 * p.start[n] - 1) * reach * p.normal[n][a]);
            if (distance < nearest && parts_dielectrics(s, &p, n) && koshi_axis_along(p.normal[n]) < 0) {
                nearest = distance;
                memcpy(normal, p.normal[n], sizeof p.normal[n]);
            }
        }
    }
    return nearest < INFINITY;
}

typedef struct {
    double normal[3]; /* from the stronger medium to the weaker */
    double depth;     /* of the sample under the surface */
    double contrast;  /* over 1 */
    int strong, weak; /* materials */
    double strong_thickness, weak_thickness;
    double strong_middle[3]; /* a point half way through the stronger medium */
} interface;

/* How far the material of stretch `n` goes on, one way, as a share of the line. Infinite if past its end. */
static double run_of(const surroundings *s, const profile *p, int n, int step) {
    int last = n;
    while (last + step >= 0 && last + step < p->count && !differ(s, p->material[n], p->material[last + step]))
        last += step;
    if (last + step < 0 || last + step == p->count)
        return INFINITY;
    return step > 0 ? p->start[last + 1] - p->start[n] : p->start[n + 1] - p->start[last];
}

static bool find_interface(const surroundings *s, interface *out) {
    double direction[3] = {0}, reach = INFINITY;
    if (!find_normal(s, direction))
        return false;
    for (int a = 0; a < 3; a++)
        reach = koshi_smaller(reach, KOSHI_SLOPING_SIGHT * s->width[a] / koshi_larger(1e-9, fabs(direction[a])));
    profile p;
    trace_both_ways(s, s->cell->point, direction, reach, &p);
    int n = 0;
    for (int other = 1; other < p.count; other++)
        if (parts_dielectrics(s, &p, other) && koshi_axis_along(p.normal[other]) < 0 &&
            (n == 0 || fabs(p.start[other] - 0.5) < fabs(p.start[n] - 0.5)))
            n = other;
    if (n == 0)
        return false;
    const double ratio = size_of(s, p.material[n - 1]) / size_of(s, p.material[n]);
    const int outwards = ratio > 1 ? 1 : -1;
    out->strong = p.material[outwards > 0 ? n - 1 : n];
    out->weak = p.material[outwards > 0 ? n : n - 1];
    out->contrast = ratio > 1 ? ratio : 1 / ratio;
    out->depth = outwards * (2 * p.start[n] - 1) * reach;
    out->strong_thickness = 2 * reach * run_of(s, &p, outwards > 0 ? n - 1 : n, -outwards);
    out->weak_thickness = 2 * reach * run_of(s, &p, outwards > 0 ? n : n - 1, outwards);
    const double sign = copysign(1, outwards * koshi_dot(p.normal[n], direction));
    const double to_middle = outwards * (out->depth - koshi_smaller(reach, out->strong_thickness) / 2);
    for (int a = 0; a < 3; a++) {
        out->normal[a] = sign * p.normal[n][a];
        out->strong_middle[a] = s->cell->point[a] + to_middle * direction[a];
    }
    return true;
}

/* The s that cancels the error along the normal, which is the root of a static problem in one dimension. This fits the
 * roots for all normals, cells of sides up to 2.7 : 1 and contrasts up to 150, to 0.02 of a cell (rms). It is less in a
 * layer so thin that drawing both its faces back would lose some of it. */
static double retreat(const surroundings *s, const interface *surface) {
    const double extent = extent_along(s, surface->normal);
    double mean_face = 0, largest_face = 0; /* the dual faces' extents along the normal */
    for (int a = 0; a < 3; a++) {
        const double face = extent - fabs(surface->normal[a]) * s->width[a];
        mean_face += surface->normal[a] * surface->normal[a] * face;
        largest_face = koshi_larger(largest_face, face);
    }
    const double wanted = sqrt(koshi_larger(0, extent * mean_face)) * (0.394 - 0.187 / sqrt(surface->contrast));
    return koshi_smaller(wanted, koshi_larger(0, 3.0 / 8 * (surface->strong_thickness - largest_face)));
}

/* From 1 down to 0 for what faces cannot measure: a gap narrower than a cell, which they would bridge, and a grain or a
 * fibre of the stronger medium, which may pass between them. A thin plate of it is no such thing. */
static double resolution(const surroundings *s, const interface *surface) {
    const double *n = surface->normal, extent = extent_along(s, n);
    double resolved = between_0_and_1(surface->weak_thickness / extent - 0.5);
    if (surface->strong_thickness > 2.5 * extent)
        return resolved;
    for (int a = 0; a < 3 && resolved > 0; a++) {
        const int b = (a + 1) % 3, c = (a + 2) % 3;
        const double length = sqrt(n[b] * n[b] + n[c] * n[c]);
        double tangent[3] = {0};
        if (length < 0.5)
            continue;
        tangent[b] = n[c] / length;
        tangent[c] = -n[b] / length;
        profile p;
        trace_both_ways(s, surface->strong_middle, tangent, extent_along(s, tangent), &p);
        int middle = 0;
        while (p.start[middle + 1] < 0.5)
            middle++;
        resolved = koshi_smaller(resolved, between_0_and_1(2 * (p.start[middle + 1] - p.start[middle]) - 1));
    }
    return resolved;
}

/* From 1 down to 0 where the components hardly couple: near a mesh plane, and for a component that lies in the surface.
 * There the diagonal of the averaged tensor is right in each cell, where the faces are right only over many. Its error
 * grows as the step in permittivity times the square of the angle, and resonates if the two differ in sign. */
static double coupling(const surroundings *s, const interface *surface) {
    const double *n = surface->normal;
    const double largest = koshi_larger(n[0] * n[0], koshi_larger(n[1] * n[1], n[2] * n[2]));
    const double sine = koshi_smaller(sqrt(koshi_larger(0, 1 - largest)), 2 * fabs(n[s->cell->axis]));
    const double complex ratio = response_of(s, surface->strong) * conj(response_of(s, surface->weak)) /
                                 (size_of(s, surface->weak) * size_of(s, surface->weak));
    return between_0_and_1((creal(ratio) < 0 ? 25 : 2.5) * sine * sqrt(cabs(ratio - 1)) - 1);
}

typedef struct {
    int count, material[MOST_PRESENT];
    double weight[MOST_PRESENT];
} mixture;

/* With no room left, a material counts as the last. */
static void mix_in(mixture *m, int material, double weight) {
    int part = 0;
    while (part < m->count && m->material[part] != material)
        part++;
    if (part == m->count && part < MOST_PRESENT) {
        m->material[m->count] = material;
        m->weight[m->count++] = 0;
    }
    m->weight[koshi_min(part, MOST_PRESENT - 1)] += weight;
}

static void add_mixture(mixture *sum, const mixture *term, double factor) {
    for (int part = 0; part < term->count; part++)
        mix_in(sum, term->material[part], factor * term->weight[part]);
}

static double mean_size(const surroundings *s, const mixture *m) {
    double sum = 0;
    for (int part = 0; part < m->count; part++)
        sum += m->weight[part] * size_of(s, m->material[part]);
    return sum;
}

/* Where lines cross one axis of a box, and the share that each stands for: Gauss's two points between cuts, which lie
 * at the sample and at the flat ends of solids. */
typedef struct {
    int count;
    double at[2 * MOST_STRIPS], share[2 * MOST_STRIPS];
} quadrature;

static void place_lines(const surroundings *s, int a, double low, double middle, double high, quadrature *out) {
    *out = (quadrature){high == low, {low}, {1}};
    for (double from = low; from < high - s->slack;) {
        double to = high;
        const bool has_room = out->count < 2 * (MOST_STRIPS - 1);
        for (int n = -1; has_room && n < 2 * s->stack->count; n++) {
            const koshi_solid *solid = koshi_stacked(s->stack, koshi_max(0, n) / 2);
            const double cut = n < 0 ? middle : n % 2 ? solid->high[a] : solid->low[a];
            to = cut > from + s->slack && cut < to ? cut : to;
        }
        for (int side = -1; side <= 1; side += 2) {
            out->at[out->count] = (from + to + side * (to - from) / sqrt(3)) / 2;
            out->share[out->count++] = (to - from) / (high - low) / 2;
        }
        from = to;
    }
}

/* The dielectrics' shares of the cell, or of its dual face alone, moved along the normal. Lines run along the axis on
 * which the surface rises most, so that the shares follow it smoothly. False if all is metal. */
static bool measure(const surroundings *s, const interface *surface, bool face_only, double shift, mixture *out) {
    const koshi_sample_cell *cell = s->cell;
    double low[3], middle[3], high[3], total = 0, steepest = -1;
    int along = 0;
    for (int a = 0; a < 3; a++) {
        const bool is_flat = face_only && a == cell->axis;
        middle[a] = cell->point[a] + shift * surface->normal[a];
        low[a] = middle[a] - (is_flat ? 0 : cell->point[a] - cell->low[a]);
        high[a] = middle[a] + (is_flat ? 0 : cell->high[a] - cell->point[a]);
        if (!is_flat && fabs(surface->normal[a]) * s->width[a] > steepest) {
            steepest = fabs(surface->normal[a]) * s->width[a];
            along = a;
        }
    }
    const int b = (along + 1) % 3, c = (along + 2) % 3;
    quadrature rows, columns;
    place_lines(s, b, low[b], middle[b], high[b], &rows);
    place_lines(s, c, low[c], middle[c], high[c], &columns);
    mixture found = {0};
    for (int n = 0; n < rows.count * columns.count; n++) {
        koshi_segment line = {0};
        line.from[along] = low[along];
        line.run[along] = high[along] - low[along];
        line.from[b] = rows.at[n / columns.count];
        line.from[c] = columns.at[n % columns.count];
        profile p;
        trace(s, &line, &p);
        for (int k = 0; k < p.count; k++) {
            const double share =
                rows.share[n / columns.count] * columns.share[n % columns.count] * (p.start[k + 1] - p.start[k]);
            if (p.material[k] == KOSHI_CONDUCTOR)
                continue;
            mix_in(&found, p.material[k], share);
            total += share;
        }
    }
    *out = (mixture){0};
    if (total > 0)
        add_mixture(out, &found, 1 / total);
    return total > 0;
}

static bool overshoot(const surroundings *s, const interface *surface, double shift, mixture *out) {
    mixture near, far;
    if (!measure(s, surface, true, shift, &near) || !measure(s, surface, true, shift * 4 / 3, &far))
        return false;
    *out = (mixture){0};
    add_mixture(out, &near, 4);
    add_mixture(out, &far, -3);
    for (int part = 0; part < out->count; part++) /* only the weaker medium may go below nothing */
        if (out->weight[part] < 0 &&
            (out->material[part] != surface->weak || mean_size(s, out) < size_of(s, surface->weak))) {
            *out = near;
            break;
        }
    return true;
}

/* A harmonic mean, as the sum of its derivatives by each material's size. That is exact for lossless materials, and
 * carries loss and dispersion to first order. */
typedef struct {
    double inverse;
    mixture slopes;
} series;

static void add_in_series(const surroundings *s, series *sum, const mixture *part, double share) {
    const double size = mean_size(s, part);
    sum->inverse += share / size;
    add_mixture(&sum->slopes, part, share / (size * size));
}

/* Rounds a mixture of the surface's two media to so few values that an id stays a byte. The size is kept to about a
 * hundredth of a cell, and what the stronger medium loses by lying in series to a sixth. */
static void round_pair(const surroundings *s, const interface *surface, mixture *m) {
    const double strong = size_of(s, surface->strong), weak = size_of(s, surface->weak), range = log(surface->contrast);
    double weight = 0;
    for (int part = 0; part < m->count; part++) {
        if (m->material[part] != surface->strong && m->material[part] != surface->weak)
            return;
        weight += m->material[part] == surface->strong ? m->weight[part] : 0;
    }
    const double exact = mean_size(s, m), levels = round(32 + 4 * koshi_smaller(range, 8));
    const bool are_alike = range < 1e-3; /* in size, though not in loss */
    const double in_parallel = are_alike ? weight : (exact - weak) / (strong - weak);
    const double level = round(levels * (are_alike ? weight : log(exact / weak) / range)) / levels;
    const double size = weak * exp(level * range);
    const double kept = in_parallel > 0 && level < 1 ? round(3 * weight / in_parallel) / 3 : 1;
    weight = level == 1 ? 1 : kept * (are_alike ? level : (size - weak) / (strong - weak));
    *m = (mixture){2, {surface->strong, surface->weak}, {weight, level == 1 ? 0 : (size - weight * strong) / weak}};
}

/* A negative weight would make a lossy medium active, and could raise the speed of light. Where it could, the stronger
 * medium gives up as much as leaves the response at the centre of the band. */
static koshi_blend passive_blend(const surroundings *s, const interface *surface, mixture *m) {
    const koshi_material *pair[2] = {koshi_material_along(s->media, surface->strong),
                                     koshi_material_along(s->media, surface->weak)};
    const bool is_electric = s->cell->field == KOSHI_E;
    const double complex weak = response_of(s, surface->weak);
    const bool is_harmless = weak == (is_electric ? pair[1]->epsilon : pair[1]->permeability) &&
                             creal(weak) <= (is_electric ? pair[0]->epsilon : pair[0]->permeability);
    double plain = 0;
    for (int part = 0; part < m->count; part++) {
        const double weight = m->weight[part], size = size_of(s, surface->strong);
        if (weight < 0 && is_harmless)
            plain = weight * creal(weak);
        else if (weight < 0)
            mix_in(m, surface->strong, weight * creal(weak * conj(response_of(s, surface->strong))) / (size * size));
    }
    koshi_blend blend = koshi_make_blend(s->media, s->cell->field, m->count, m->material, m->weight);
    blend.relative += (float)plain;
    return blend;
}

/* With the mirror image of a cell at a wall. */
static double full_width(const koshi_sample_cell *cell, int a) {
    return (1 + (cell->low[a] == cell->point[a] || cell->high[a] == cell->point[a])) * (cell->high[a] - cell->low[a]);
}

static koshi_bounds box_round(const koshi_sample_cell *cell, double widths) {
    koshi_bounds box;
    for (int a = 0; a < 3; a++) {
        box.low[a] = cell->point[a] - widths * full_width(cell, a);
        box.high[a] = cell->point[a] + widths * full_width(cell, a);
    }
    return box;
}

koshi_bounds koshi_sloping_sight(const koshi_sample_cell *cell) {
    return box_round(cell, KOSHI_SLOPING_SIGHT);
}

double koshi_rate_slopes(const koshi_mesh *mesh, const koshi_solid *solid) {
    const double fewest_cells = 6, enough_cells = 8; /* across its middle width */
    if (solid->kind == KOSHI_SOLID_BOX || solid->material == KOSHI_CONDUCTOR || solid->flat ||
        solid->shape->shape == KOSHI_SHAPE_VOXELS)
        return 0;
    double cell[3], cells[3];
    for (int a = 0; a < 3; a++) {
        cell[a] = koshi_largest_cell_along(mesh, solid, a);
        cells[a] = (solid->high[a] - solid->low[a]) / cell[a];
    }
    if (solid->shape->is_of_board && cells[2] < 0.5) /* the rims of a solder mask hold next to no energy */
        return 0;
    if (solid->kind < KOSHI_SOLID_BODY) {
        koshi_width widths[3];
        koshi_measure_solid(solid, widths);
        for (int w = 0; w < 3; w++) {
            const double *way = widths[w].direction;
            cells[w] = widths[w].size / koshi_norm((double[]){way[0] * cell[0], way[1] * cell[1], way[2] * cell[2]});
        }
    }
    const double middle = fmax(fmin(cells[0], cells[1]), fmin(fmax(cells[0], cells[1]), cells[2]));
    return between_0_and_1((middle - fewest_cells) / (enough_cells - fewest_cells));
}

double koshi_slopes_near(const koshi_stack *stack, const koshi_sample_cell *cell) {
    double most = 0;
    for (int level = 0; level < stack->count; level++) {
        const koshi_solid *solid = koshi_stacked(stack, level);
        if (solid->slopes <= most)
            continue;
        const koshi_bounds reach = box_round(cell, KOSHI_SLOPING_REACH);
        most = koshi_relate_box(solid, reach.low, reach.high) == KOSHI_CUT ? solid->slopes : most;
    }
    return most;
}

bool koshi_average_sloping(const koshi_stack *stack, const koshi_material_responses *media,
                           const koshi_sample_cell *cell, double slopes, koshi_blend *out) {
    surroundings s = {stack, media, cell, .slack = INFINITY};
    for (int a = 0; a < 3; a++) {
        s.width[a] = full_width(cell, a);
        s.slack = koshi_smaller(s.slack, 1e-6 * s.width[a]);
    }
    interface surface;
    if (!find_interface(&s, &surface))
        return false;
    const double resolved = slopes * resolution(&s, &surface), share = resolved * coupling(&s, &surface);
    const double shift = share > 0 ? retreat(&s, &surface) : 0, margin = 0.55 * extent_along(&s, surface.normal);
    if (resolved == 0 || surface.depth < -margin || surface.depth > margin + shift * 4 / 3)
        return false;

    series sum = {0};
    mixture part;
    if (share > 0) {
        if (!overshoot(&s, &surface, shift, &part))
            return false;
        add_in_series(&s, &sum, &part, share);
    }
    if (share < 1) { /* Kottke's tensor: the harmonic mean along the normal, and the arithmetic mean across it */
        const double across = surface.normal[cell->axis] * surface.normal[cell->axis];
        if (!measure(&s, &surface, false, 0, &part))
            return false;
        add_in_series(&s, &sum, &part, (1 - share) * (1 - across));
        for (int m = 0; m < part.count; m++)
            add_in_series(&s, &sum, &(mixture){1, {part.material[m]}, {1}}, (1 - share) * across * part.weight[m]);
    }
    part = (mixture){0};
    add_mixture(&part, &sum.slopes, 1 / (sum.inverse * sum.inverse));
    round_pair(&s, &surface, &part);
    *out = passive_blend(&s, &surface, &part);
    return true;
}
