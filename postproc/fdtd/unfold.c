#include "postproc/fdtd/unfold.h"

#include "common/numbers.h"
#include "mesher/layout/folding.h"
#include "parser/fdtd/symmetry.h"
#include "postproc/fdtd/unfold_surface.h"

#include <stdlib.h>
#include <string.h>

/* One plane at a time. `whole` starts as a copy of `half`, and each step replaces its own members. */
typedef struct {
    const koshi_model *model;
    koshi_arena *arena;
    int axis, middle; /* the plane's node in the whole mesh */
    const koshi_recording *half;
    koshi_recording *whole;
} unfolder;

/* A range of nodes together with its image. */
static void span_both(const unfolder *u, int low[3], int high[3]) {
    low[u->axis] = u->middle - high[u->axis];
    high[u->axis] += u->middle;
}

/* The range itself for `side` 0, and its image for 1. One that starts in the plane is joined with its image. Gives
 * false if there is no such side. */
static bool place_range(const unfolder *u, int side, int low[3], int high[3]) {
    const int first = low[u->axis], last = high[u->axis];
    low[u->axis] = u->middle + (side || first == 0 ? -last : first);
    high[u->axis] = u->middle + (side ? -first : last);
    return !side || first > 0;
}

static void unfold_row(const unfolder *u, const koshi_lumped *item, koshi_edge_row *row) {
    const int a = u->axis, side = koshi_side_of_plane(u->model, item, a, u->model->symmetry.planes[a].at);
    const int along = row->axis == a ? row->count : 0;
    const bool crosses = side == 0 && along && row->at[a] == 0;
    row->at[a] = u->middle + (side < 0 || crosses ? -row->at[a] - along : row->at[a]);
    row->count *= 1 + crosses;
}

static void *copy_of(const unfolder *u, const void *items, int count, size_t size) {
    void *copy = koshi_allocate(u->arena, (size_t)count, size);
    return copy && count ? memcpy(copy, items, (size_t)count * size) : copy;
}

static koshi_status unfold_circuits(const unfolder *u) {
    const koshi_model *model = u->model;
    koshi_recording *r = u->whole;
    KOSHI_NEED(r->ports.items = copy_of(u, r->ports.items, r->ports.count, sizeof *r->ports.items));
    KOSHI_NEED(r->loads.items = copy_of(u, r->loads.items, r->loads.count, sizeof *r->loads.items));
    KOSHI_NEED(r->probes.items = copy_of(u, r->probes.items, r->probes.count, sizeof *r->probes.items));
    for (int n = 0; n < r->ports.count; n++)
        unfold_row(u, &model->ports.items[n], &r->ports.items[n].edges);
    for (int n = 0; n < r->loads.count && n < model->loads.count; n++)
        unfold_row(u, &model->loads.items[n], &r->loads.items[n]);
    for (int n = 0; n < r->probes.count; n++)
        unfold_row(u, &model->probes.items[n], &r->probes.items[n]);
    return KOSHI_OK;
}

static koshi_status unfold_mode_pictures(const unfolder *u, koshi_port_modes *modes) {
    const koshi_port_modes half = *modes;
    const int d = u->axis == koshi_other_axis(modes->axis, 1);
    modes->low[d] = u->middle - half.high[d];
    modes->high[d] = u->middle + half.high[d];
    if (!half.pictures)
        return KOSHI_OK;
    const int columns = modes->high[1] - modes->low[1];
    const size_t floats = koshi_picture_floats(modes);
    KOSHI_NEW(u->arena, modes->pictures, (size_t)modes->count * floats);
    for (size_t n = 0; n < (size_t)modes->count * floats; n++) {
        const int place = (int)(n % floats / 2), direction = (int)(n % 2);
        int cell[2] = {modes->low[0] + place / columns, modes->low[1] + place % columns};
        const int sign =
            cell[d] < u->middle ? koshi_parity(u->model, u->axis, koshi_other_axis(modes->axis, direction)) : 1;
        cell[d] = koshi_folded_index(true, cell[d] - u->middle);
        const int own = (cell[0] - half.low[0]) * (half.high[1] - half.low[1]) + cell[1] - half.low[1];
        modes->pictures[n] =
            cell[d] < half.low[d]
                ? NAN
                : (float)sign * half.pictures[n / floats * koshi_picture_floats(&half) + 2 * (size_t)own + n % 2];
    }
    return KOSHI_OK;
}

static koshi_status unfold_outline(const unfolder *u) {
    const koshi_outline *half = u->half->outline;
    koshi_outline *outline;
    KOSHI_NEED(u->whole->outline = outline = copy_of(u, half, 1, sizeof *half));
    span_both(u, outline->low, outline->high);
    outline->count = 0;
    KOSHI_NEW(u->arena, outline->facets, 2 * (size_t)half->count);
    for (int n = 0; n < 2 * half->count; n++) {
        koshi_facet facet = half->facets[n / 2];
        if (place_range(u, n % 2, facet.low, facet.high))
            outline->facets[outline->count++] = facet;
    }
    return KOSHI_OK;
}

static koshi_status copy_region(const unfolder *u, int from, int to, float complex *const *given, float complex **out) {
    const koshi_region *half = &u->half->regions[from], *whole = &u->whole->regions[to];
    const size_t nodes = koshi_node_count(half->low, half->high), layers = 3 * (size_t)half->frequencies.count;
    float complex *next;
    KOSHI_NEW(u->arena, next, layers * koshi_node_count(whole->low, whole->high));
    out[to] = next;
    for (size_t layer = 0; layer < layers; layer++) {
        const float parity = (float)koshi_parity(u->model, u->axis, 3 * half->field + (int)(layer % 3));
        KOSHI_FOR_NODES (at, whole) {
            size_t index = 0;
            for (int a = 0; a < 3; a++)
                index = index * (size_t)(half->high[a] - half->low[a] + 1) +
                        (size_t)((a == u->axis ? abs(at[a] - u->middle) : at[a]) - half->low[a]);
            *next++ = (at[u->axis] < u->middle ? parity : 1) * given[from][layer * nodes + index];
        }
    }
    return KOSHI_OK;
}

static koshi_status unfold_regions(const unfolder *u) {
    koshi_recording *whole = u->whole;
    const int most = 2 * u->half->region_count;
    whole->region_count = 0;
    KOSHI_NEW(u->arena, whole->regions, most);
    for (koshi_run_record *run = whole->runs; run < whole->runs + whole->run_count && run->regions; run++) {
        KOSHI_NEED(run->regions = koshi_allocate(u->arena, (size_t)most, sizeof(float complex *)));
        KOSHI_NEED(run->incident = koshi_allocate(u->arena, (size_t)most, sizeof(float complex *)));
    }
    for (int n = 0; n < most; n++) {
        koshi_region region = u->half->regions[n / 2];
        if (!place_range(u, n % 2, region.low, region.high))
            continue;
        whole->regions[whole->region_count++] = region;
        for (int run = 0; run < whole->run_count && whole->runs[run].regions; run++) {
            const koshi_run_record *half = &u->half->runs[run];
            KOSHI_TRY(copy_region(u, n / 2, whole->region_count - 1, half->regions, whole->runs[run].regions));
            if (whole->has_exact_wave)
                KOSHI_TRY(copy_region(u, n / 2, whole->region_count - 1, half->incident, whole->runs[run].incident));
        }
    }
    return KOSHI_OK;
}

/* The power in loads and ports is that of all of them already. */
static koshi_status double_losses(const unfolder *u, koshi_run_record *run) {
    const koshi_recorded_losses *losses = &u->half->interior.losses;
    const int count = losses->frequencies.count * losses->sinks.count;
    KOSHI_NEED(run->losses = copy_of(u, run->losses, count, sizeof *run->losses));
    for (int n = 0; n < count; n++)
        run->losses[n] *= losses->sinks.items[n % losses->sinks.count].kind >= KOSHI_SINK_LOADS ? 1 : 2;
    return KOSHI_OK;
}

/* Replaces `layers` arrays over the half's tissue by arrays over the whole's. */
static koshi_status mirror_cells(const unfolder *u, int layers, float **values) {
    const koshi_tissue *half = &u->half->interior.tissue, *whole = &u->whole->interior.tissue;
    const float *given = *values;
    KOSHI_NEW(u->arena, *values, (size_t)layers * koshi_tissue_cells(whole));
    float *next = *values;
    for (int layer = 0; layer < layers; layer++, given += koshi_tissue_cells(half))
        KOSHI_FOR_BOX (at, whole->low, whole->high) {
            int cell[3] = {at[0], at[1], at[2]};
            cell[u->axis] = koshi_folded_index(true, at[u->axis] - u->middle);
            *next++ = cell[u->axis] < half->low[u->axis] ? 0 : given[koshi_tissue_index(half, cell)];
        }
    return KOSHI_OK;
}

static koshi_status unfold_tissue(const unfolder *u) {
    koshi_tissue *tissue = &u->whole->interior.tissue;
    span_both(u, tissue->low, tissue->high);
    KOSHI_TRY(mirror_cells(u, 1, &tissue->masses));
    KOSHI_TRY(mirror_cells(u, 1, &tissue->fills));
    for (koshi_run_record *run = u->whole->runs; run < u->whole->runs + u->whole->run_count; run++)
        if (run->absorbed)
            KOSHI_TRY(mirror_cells(u, tissue->frequencies.count, &run->absorbed));
    return KOSHI_OK;
}

/* The half's edges keep their numbers, and `images` gets those of their images. One in the plane is its own. */
static koshi_status unfold_metal(const unfolder *u, int *images) {
    const koshi_recorded_metal *half = &u->half->interior.metal;
    koshi_recorded_metal *metal = &u->whole->interior.metal;
    const int a = u->axis;
    KOSHI_NEW(u->arena, metal->edges.items, 2 * (size_t)half->edges.count);
    KOSHI_NEW(u->arena, metal->faces.items, 2 * (size_t)half->faces.count);
    for (int n = 0; n < half->edges.count; n++) {
        koshi_metal_edge edge = half->edges.items[n];
        const int own = edge.at[a], image = -own - (edge.axis == a);
        images[n] = image == own ? n : metal->edges.count++;
        edge.at[a] = u->middle + image;
        metal->edges.items[images[n]] = edge;
        edge.at[a] = u->middle + own;
        metal->edges.items[n] = edge;
    }
    metal->faces.count = 0;
    for (const koshi_metal_face *own = half->faces.items; own < half->faces.items + half->faces.count; own++) {
        koshi_metal_face face = *own;
        face.at[a] += u->middle;
        metal->faces.items[metal->faces.count++] = face;
        if (own->normal == a && own->at[a] == 0)
            continue;
        face.at[a] = u->middle - own->at[a] - (own->normal != a);
        for (int e = 0; e < 4; e++) {
            const int edge = own->edges[e / 2][e % 2];
            face.edges[e / 2][e % 2] = images[edge];
            if (images[edge] == edge) /* it also stands for half of the image's width */
                metal->edges.items[edge].width += (float)(koshi_cell_width(&u->half->mesh.axes[a], 0) / 2);
        }
        metal->faces.items[metal->faces.count++] = face;
    }
    return KOSHI_OK;
}

/* A current mirrors as E does. That of an edge in the plane is the sum of both sides'. */
static koshi_status unfold_currents(const unfolder *u) {
    const koshi_recorded_metal *half = &u->half->interior.metal, *metal = &u->whole->interior.metal;
    int *images;
    KOSHI_NEW(u->arena, images, half->edges.count);
    KOSHI_TRY(unfold_metal(u, images));
    for (koshi_run_record *run = u->whole->runs; run < u->whole->runs + u->whole->run_count; run++) {
        const float complex *given = run->currents;
        KOSHI_NEW(u->arena, run->currents, (size_t)half->frequencies.count * (size_t)metal->edges.count);
        for (int f = 0; f < half->frequencies.count && given; f++) {
            float complex *currents = run->currents + (size_t)f * (size_t)metal->edges.count;
            for (int n = 0; n < half->edges.count; n++, given++) {
                currents[n] = *given;
                currents[images[n]] += (float)koshi_parity(u->model, u->axis, half->edges.items[n].axis) * *given;
            }
        }
    }
    koshi_free(u->arena, images);
    return KOSHI_OK;
}

static koshi_status unfold_once(const unfolder *u) {
    const koshi_interior *interior = &u->half->interior;
    koshi_recording *whole = u->whole;
    KOSHI_NEED(whole->runs = copy_of(u, whole->runs, whole->run_count, sizeof *whole->runs));
    KOSHI_TRY(unfold_circuits(u));
    KOSHI_NEED(whole->modes.items = copy_of(u, whole->modes.items, whole->modes.count, sizeof *whole->modes.items));
    for (int n = 0; n < whole->modes.count; n++)
        KOSHI_TRY(unfold_mode_pictures(u, &whole->modes.items[n]));
    if (whole->outline)
        KOSHI_TRY(unfold_outline(u));
    KOSHI_TRY(unfold_regions(u));
    KOSHI_TRY(koshi_unfold_surface(u->model, u->axis, u->half, whole));
    for (int run = 0; run < whole->run_count; run++)
        if (whole->runs[run].losses)
            KOSHI_TRY(double_losses(u, &whole->runs[run]));
    if (interior->tissue.frequencies.count)
        KOSHI_TRY(unfold_tissue(u));
    return interior->metal.frequencies.count ? unfold_currents(u) : KOSHI_OK;
}

koshi_status koshi_unfold_recording(const koshi_model *model, const koshi_recording *part,
                                    const koshi_recording **out) {
    koshi_mesh mesh;
    KOSHI_TRY(koshi_unfold_mesh(model, &part->mesh, &mesh));
    *out = part;
    for (int a = 0; a < 3; a++) {
        if (!koshi_is_halved(model, a))
            continue;
        unfolder u = {model, model->scope.arena, a, part->mesh.axes[a].cells, *out};
        KOSHI_NEED(u.whole = copy_of(&u, *out, 1, sizeof *u.whole));
        u.whole->mesh.axes[a] = mesh.axes[a];
        u.whole->solved_mesh = &part->mesh;
        KOSHI_TRY(unfold_once(&u));
        *out = u.whole;
    }
    return KOSHI_OK;
}

koshi_status koshi_unfold_materials(const koshi_model *model, const koshi_mesh *part, koshi_material_grid *grid) {
    const koshi_material_grid half = *grid;
    for (int a = 0; a < 3; a++)
        if (koshi_is_halved(model, a))
            span_both(&(unfolder){.axis = a, .middle = part->axes[a].cells}, grid->low, grid->high);
    KOSHI_NEW(model->scope.arena, grid->materials, koshi_material_count(grid));
    KOSHI_FOR_BOX (at, grid->low, grid->high) {
        int cell[3];
        for (int a = 0; a < 3; a++)
            cell[a] = koshi_is_halved(model, a) ? koshi_folded_index(true, at[a] - part->axes[a].cells) : at[a];
        grid->materials[koshi_material_index(grid, at)] = (uint8_t)koshi_cell_material(&half, cell);
    }
    return KOSHI_OK;
}
