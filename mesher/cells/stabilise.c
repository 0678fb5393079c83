#include "mesher/cells/stabilise.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"

#include <math.h>

/* The packer may round a scale down by this factor. */
static const double ROUNDING = 1 - 1.0 / 50;

/* An edge that would be scaled by more is metal. */
static const double LARGEST_SCALE = 300;

enum { MOST_HELD = 512 }; /* nodes along an axis: a tile, and the PML between it and the mesh */

typedef struct {
    koshi_cells *cells;
    double limit; /* (2 / c dt)^2 mu, with the least permeability */
    double width[3][MOST_HELD], dual[3][MOST_HELD], stiffness[3][2][MOST_HELD]; /* from the first held node */
    float *claims, *shortfalls;                                                 /* [axis][node], of edges */
} stabiliser;

typedef struct {
    koshi_index index;
    double permittivity, factor; /* the factor is g */
    double bound;                /* what the bare mesh takes of the permittivity */
    double capacitance;          /* over permittivity, times the limit */
    double spare;                /* of that product */
    double open;                 /* length, in m */
    int axis;
} live_edge;

static double instant(const koshi_cells *cells, int field, uint32_t number) {
    const koshi_sample *sample = &cells->samples[number];
    if (number == KOSHI_VACUUM)
        return 1;
    return koshi_larger(cells->scene->stiffness.least[field],
                        koshi_instant_response(cells->scene->model, field, &sample->blend)) *
           (sample->scale == 1 ? 1 : ROUNDING * sample->scale);
}

/* False for metal, unless it is a film so resistive that its field still moves. */
static bool read_edge(const stabiliser *s, int a, const int at[3], live_edge *edge) {
    const double overdamped = 20; /* sigma dt / eps0 */
    const koshi_cells *cells = s->cells;
    const koshi_scene *scene = cells->scene;
    const koshi_index index = koshi_cell_index(cells, a, at);
    const koshi_sample *sample = &cells->samples[cells->numbers[index]];
    if (sample->is_metal && !sample->is_gap &&
        (sample->blend.conductivity == 0 || sample->blend.conductivity * scene->mesh->dt > overdamped * KOSHI_EPSILON0))
        return false;
    double bound = 0, capacitance = s->limit;
    for (int b = 0; b < 3; b++) {
        const int place = at[b] - cells->held.low[b];
        bound += s->stiffness[b][b == a][place] / s->limit;
        capacitance *= b == a ? 1 / s->width[b][place] : s->dual[b][place];
    }
    const double least = scene->stiffness.least[KOSHI_E], usual = bound / least; /* the square of the Courant number */
    *edge = (live_edge){index, sample->is_metal ? least : instant(cells, KOSHI_E, cells->numbers[index]), 1, bound,
                        capacitance};
    edge->open = s->width[a][at[a] - cells->held.low[a]] * (1 - sample->covered);
    edge->axis = a;
    if (edge->permittivity < ROUNDING * least) { /* three tenths of it are kept for its faces, if there is room */
        edge->factor = sqrt(koshi_smaller(1, koshi_larger(usual, 0.7) * edge->permittivity / bound));
    }
    edge->bound *= edge->factor * edge->factor;
    edge->spare = capacitance * koshi_larger(1e-6 * least, ROUNDING * edge->permittivity - edge->bound);
    return true;
}

typedef struct {
    live_edge edges[4];
    int count;
    double stiffness; /* k0 */
    double ratio;     /* 1 / mu, with mu over the least */
    double area;      /* whole, in square metres */
    koshi_index index;
} live_face;

static void read_face(const stabiliser *s, int normal, const int at[3], live_face *face) {
    const koshi_cells *cells = s->cells;
    const uint32_t number = cells->numbers[koshi_cell_index(cells, 3 + normal, at)];
    face->count = 0;
    face->area = 1;
    face->index = koshi_cell_index(cells, 3 + normal, at);
    face->stiffness = s->dual[normal][at[normal] - cells->held.low[normal]];
    face->ratio =
        number == KOSHI_CONDUCTOR ? 0 : cells->scene->stiffness.least[KOSHI_H] / instant(cells, KOSHI_H, number);
    for (int turn = 1; turn < 3; turn++) {
        const int along = (normal + turn) % 3;
        int edge[3] = {at[0], at[1], at[2]};
        face->area *= s->width[along][at[along] - cells->held.low[along]];
        for (int side = 0; side < 2; side++, edge[3 - normal - along]++)
            face->count += read_edge(s, along, edge, &face->edges[face->count]);
    }
    face->stiffness /= face->area;
}

/* The least multiple of these d that covers the face's term: by Sherman and Morrison, the root of a quadratic. */
static double multiple_needed(const live_face *face, const double d[4]) {
    double plain = 0, mixed = 0, scaled = 0;
    for (int n = 0; n < face->count; n++) {
        const double inverse = face->stiffness / d[n], factor = face->edges[n].factor;
        plain += inverse;
        mixed += inverse * factor;
        scaled += inverse * factor * factor;
    }
    double spread = 0; /* plain * scaled - mixed^2, without the cancellation */
    for (int n = 0; n < face->count; n++)
        spread += plain * face->stiffness / d[n] * pow(face->edges[n].factor - mixed / plain, 2);
    const double half = (face->ratio * plain - scaled) / 2, root = sqrt(half * half + face->ratio * spread);
    return half >= 0 ? half + root : face->ratio * spread / (root - half);
}

/* The share of its edges' spare capacitance that a face would take if it had them to itself. */
static double claim_of(const live_face *face) {
    double d[4];
    for (int n = 0; n < face->count; n++)
        d[n] = face->edges[n].spare;
    const double claim = face->count ? multiple_needed(face, d) : 0;
    return claim > 1e-9 ? claim : 0;
}

/* The voltage that a unit field, normal to the metal, puts on the longest edge of a triangle or a trapezium. */
static double voltage_in(const live_face *face) {
    const live_edge *edges = face->edges;
    if (face->count == 2 && edges[0].axis != edges[1].axis)
        return edges[0].open * edges[1].open / hypot(edges[0].open, edges[1].open);
    return face->count == 3 ? fabs(edges[1].open - edges[edges[0].axis == edges[1].axis ? 0 : 2].open) : 0;
}

/* A larger area adds magnetic energy, and a larger capacitance electric. Their sum is least at this area, which spares
 * the edges of a small corner, where they would need far more. */
static koshi_status enlarge(const stabiliser *s, live_face *face, double multiple) {
    const double best = 2 * voltage_in(face) / (face->area * sqrt(s->limit));
    const koshi_sample *old = &s->cells->samples[s->cells->numbers[face->index]];
    const double factor = koshi_smaller(multiple, best / old->scale);
    if (factor <= 1 || old->covered == 0)
        return KOSHI_OK;
    koshi_sample *sample = koshi_edit_sample(s->cells, face->index);
    KOSHI_NEED(sample);
    sample->scale *= (float)factor;
    face->ratio /= factor;
    return KOSHI_OK;
}

static koshi_status settle(const stabiliser *s, live_face *face, double claim) {
    enum { HALVINGS = 16 };
    double given[4], d[4], high = 0;
    for (int n = 0; n < face->count; n++) {
        d[n] = given[n] = face->edges[n].spare * claim / s->claims[face->edges[n].index];
        high = koshi_larger(high, given[n]);
    }
    KOSHI_TRY(enlarge(s, face, multiple_needed(face, given)));
    const double multiple = multiple_needed(face, given);
    if (multiple <= 1)
        return KOSHI_OK;
    high *= multiple;
    double low = high * 1e-14;
    for (int round = 0; round <= HALVINGS; round++) {
        const double level = round < HALVINGS ? sqrt(low * high) : high;
        for (int n = 0; n < face->count; n++)
            d[n] = koshi_larger(given[n], level);
        *(multiple_needed(face, d) <= 1 ? &high : &low) = level;
    }
    for (int n = 0; n < face->count; n++)
        s->shortfalls[face->edges[n].index] += (float)((d[n] - given[n]) / face->edges[n].capacitance);
    return KOSHI_OK;
}

/* Whether a face, or an edge of it, has been made quicker than the bare mesh. */
static bool may_have_term(const koshi_cells *cells, int normal, koshi_index node) {
    const uint32_t *numbers = cells->numbers + node, plain = cells->plain_count;
    const int b = (normal + 1) % 3, c = (normal + 2) % 3;
    const uint32_t five[5] = {numbers[(3 + normal) * cells->volume], numbers[b * cells->volume],
                              numbers[b * cells->volume + cells->stride[c]], numbers[c * cells->volume],
                              numbers[c * cells->volume + cells->stride[b]]};
    for (int n = 0; n < 5; n++)
        if (five[n] >= plain && cells->samples[five[n]].scale < 1)
            return true;
    return false;
}

/* The nodes of the core, and so many more on each side. */
static koshi_slots round_core(const koshi_cells *cells, int below, int above) {
    koshi_slots box = cells->core;
    for (int a = 0; a < 3; a++)
        box.low[a] -= below, box.high[a] += above;
    return box;
}

static koshi_status visit_faces(const stabiliser *s, koshi_slots box, bool to_settle) {
    KOSHI_FOR_BOX (at, box.low, box.high)
        for (int normal = 0; normal < 3; normal++) {
            if (!may_have_term(s->cells, normal, koshi_cell_index(s->cells, 0, at)))
                continue;
            live_face face;
            read_face(s, normal, at, &face);
            const double claim = claim_of(&face);
            if (to_settle && claim > 0)
                KOSHI_TRY(settle(s, &face, claim));
            for (int n = 0; n < face.count && !to_settle; n++)
                s->claims[face.edges[n].index] += (float)claim;
        }
    return KOSHI_OK;
}

static koshi_status raise_edge(const stabiliser *s, int a, const int at[3]) {
    koshi_cells *cells = s->cells;
    const koshi_index index = koshi_cell_index(cells, a, at);
    live_edge edge;
    if ((s->shortfalls[index] == 0 && !cells->samples[cells->numbers[index]].is_gap) || !read_edge(s, a, at, &edge))
        return KOSHI_OK;
    const double needed = koshi_larger(edge.permittivity, edge.bound) + s->shortfalls[index] / ROUNDING;
    koshi_sample *sample = koshi_edit_sample(cells, index);
    KOSHI_NEED(sample);
    if (sample->is_gap)
        sample->least = (float)needed;
    else
        sample->scale *= (float)(needed / edge.permittivity / (sample->scale == 1 ? ROUNDING : 1));
    if (sample->scale > LARGEST_SCALE && !sample->is_gap)
        cells->numbers[index] = KOSHI_CONDUCTOR;
    return KOSHI_OK;
}

koshi_status koshi_stabilise(koshi_cells *cells) {
    const koshi_scene *scene = cells->scene;
    stabiliser s = {cells, pow(2 / (KOSHI_C0 * scene->mesh->dt), 2) * scene->stiffness.least[KOSHI_H]};
    for (int a = 0; a < 3; a++)
        for (int node = cells->held.low[a], place = 0; node < cells->held.high[a]; node++, place++) {
            const koshi_axis *axis = &scene->mesh->axes[a];
            s.width[a][place] = koshi_extended_width(axis, node);
            s.dual[a][place] = (koshi_extended_width(axis, node - 1) + s.width[a][place]) / 2;
            for (int centred = 0; centred < 2; centred++)
                s.stiffness[a][centred][place] =
                    koshi_stiffness_along(&scene->stiffness, scene->mesh, a, centred, node);
        }
    KOSHI_NEED(s.claims = koshi_fresh_work(cells));
    s.shortfalls = s.claims + 3 * cells->volume;
    /* One node more than the core is raised on each side, from which a wall's outside may be copied. */
    KOSHI_TRY(visit_faces(&s, round_core(cells, 3, 2), false));
    KOSHI_TRY(visit_faces(&s, round_core(cells, 2, 1), true));
    const koshi_slots raised = round_core(cells, 1, 1);
    KOSHI_FOR_BOX (at, raised.low, raised.high)
        for (int a = 0; a < 3; a++)
            KOSHI_TRY(raise_edge(&s, a, at));
    return KOSHI_OK;
}
