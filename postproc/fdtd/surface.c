#include "postproc/fdtd/surface.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "kernels/fdtd/sample.h"
#include "postproc/fdtd/layered_far_field.h"
#include "postproc/fdtd/product.h"

#include <math.h>
#include <string.h>

/* The stretch of the surface along an axis for which a sample stands. */
static inline double sample_length(const koshi_recording *recording, int a, bool centred, int index) {
    const double *node = recording->mesh.axes[a].nodes + index;
    const double below = index > recording->surface.low[a] ? node[0] - node[-1] : 0;
    const double above = index < recording->surface.high[a] ? node[1] - node[0] : 0;
    return centred ? above : (below + above) / 2;
}

/* Adds `weight` e_n T_n(position) to a column of the matrix. */
static void add_polynomials(const koshi_recording *recording, int a, double position, double weight, int orders,
                            float *column, size_t stride) {
    const double *nodes = recording->mesh.axes[a].nodes;
    const double low = nodes[recording->surface.low[a]], high = nodes[recording->surface.high[a]],
                 x = (2 * position - low - high) / (high - low);
    double before = x, now = 1;
    for (int n = 0; n < orders; n++) {
        column[n * stride] += (float)((n ? 2 : 1) * weight * now);
        const double next = 2 * x * now - before;
        before = now;
        now = next;
    }
}

/* [order][sample]: integrates a patch along one axis. OpenFDTD carries samples to nodes and then to cell centres. */
static void fill_projection(const koshi_model *model, const koshi_recording *recording, const koshi_patch *patch, int a,
                            int orders, const koshi_matrix *out) {
    const koshi_axis *axis = &recording->mesh.axes[a];
    const bool centred = koshi_is_centred(patch->component, a);
    if (recording->layers.strata.count && a == recording->layers.normal) {
        for (int s = 0, index = patch->low[a]; s < patch->size[a]; s++, index++)
            out->values[(size_t)index * out->stride + (size_t)s] = (float)sample_length(recording, a, centred, index);
        return;
    }
    if (!model->openfdtd) {
        for (int s = 0, index = patch->low[a]; s < patch->size[a]; s++, index++)
            add_polynomials(recording, a, koshi_position_of(axis, centred, index),
                            sample_length(recording, a, centred, index), orders, out->values + s, out->stride);
        return;
    }
    for (int cell = 0; cell < axis->cells; cell++)
        for (int node = cell; node <= cell + 1; node++) {
            const koshi_stencil stencil = centred ? koshi_node_stencil(model, axis, patch->component / 3, node)
                                                  : (koshi_stencil){{node, node}, {1, 0}};
            for (int n = 0; n < 2; n++)
                add_polynomials(recording, a, koshi_position_of(axis, true, cell),
                                stencil.weight[n] * koshi_cell_width(axis, cell) / 2, orders,
                                out->values + stencil.cell[n] - patch->low[a], out->stride);
        }
}

typedef struct {
    const koshi_sums *source;
    const koshi_recording *recording;
    koshi_run_record *run;
    int face;
    const koshi_patch *patches;
    int slow, fast;         /* the face's axes, by their strides */
    float complex *sums[4]; /* [frequency][slot] */
    size_t sum_count;
    koshi_matrix along[6][4][2]; /* [face][field][slow or fast] */
    double complex *per_pulse;   /* [frequency] */
    float *scratch;              /* two halves for each thread */
    size_t half;
} projector;

/* A face's slow axis, for `fast` 0, or its fast one. */
static int face_axis(const koshi_mesh *mesh, int face, int fast) {
    const int v = (face / 2 + 1) % 3, w = (face / 2 + 2) % 3;
    return (mesh->axes[v].plan_axis < mesh->axes[w].plan_axis) != fast ? v : w;
}

static koshi_index slot_count(const koshi_patch *patch) {
    return (koshi_index)patch->size[0] * patch->size[1] * patch->size[2];
}

static size_t padded(int complex_count) {
    return (size_t)koshi_round_up(2 * (int64_t)complex_count, KOSHI_PRODUCT_COLUMNS);
}

static void project(const projector *p, int field, int frequency, float *scratch) {
    static const double complex powers_of_j[4] = {1, I, -1, -I};
    koshi_product_code *product = KOSHI_SIMD_PICK(koshi_product);
    const koshi_patch *patch = &p->patches[field];
    const int slow_orders = p->recording->orders[p->slow], fast_orders = p->recording->orders[p->fast],
              columns = patch->size[p->fast];
    const koshi_matrix first = {scratch, padded(columns)}, turned = {scratch + p->half, padded(slow_orders)},
                       second = {scratch, turned.stride};
    product(first, p->along[p->face][field][0],
            (koshi_matrix){(float *)(p->sums[field] + frequency * slot_count(patch)), 2 * (size_t)columns}, slow_orders,
            patch->size[p->slow], 2 * columns);
    for (int column = 0; column < columns; column++)
        for (int n = 0; n < slow_orders; n++)
            ((float complex *)(turned.values + column * turned.stride))[n] =
                ((float complex *)(first.values + n * first.stride))[column];
    product(second, p->along[p->face][field][1], turned, fast_orders, columns, 2 * slow_orders);
    float complex *moments = p->run->moments + koshi_moment_index(p->recording, p->face, field, frequency);
    const bool slow_first = p->slow == (p->face / 2 + 1) % 3;
    for (int m = 0; m < fast_orders; m++)
        for (int n = 0; n < slow_orders; n++)
            moments[slow_first ? n * fast_orders + m : m * slow_orders + n] =
                (float complex)(((float complex *)(second.values + m * second.stride))[n] * powers_of_j[(m + n) % 4] *
                                p->per_pulse[frequency]);
}

/* The real part of E h* over the face, for a tangential E and the h that lies at the same points. */
static double overlap(const projector *p, int field, int frequency) {
    const koshi_patch *e = &p->patches[field], *h = &p->patches[3 - field];
    const koshi_surface *surface = &p->recording->surface;
    const bool centred[2] = {koshi_is_centred(e->component, p->slow), koshi_is_centred(e->component, p->fast)};
    double sum = 0;
    for (int i = surface->low[p->slow]; i <= surface->high[p->slow] - centred[0]; i++) {
        const float complex *e_row =
            p->sums[field] + frequency * slot_count(e) + (i - e->low[p->slow]) * e->size[p->fast];
        const float complex *h_row =
            p->sums[3 - field] + frequency * slot_count(h) + (i - h->low[p->slow]) * h->size[p->fast];
        double row = 0;
        for (int k = surface->low[p->fast]; k <= surface->high[p->fast] - centred[1]; k++) {
            const float complex a = e_row[k - e->low[p->fast]], b = h_row[k - h->low[p->fast]];
            row += sample_length(p->recording, p->fast, centred[1], k) *
                   ((double)crealf(a) * crealf(b) + (double)cimagf(a) * cimagf(b));
        }
        sum += row * sample_length(p->recording, p->slow, centred[0], i);
    }
    return sum;
}

static void project_task(void *context, int64_t task, int thread) {
    const projector *p = context;
    const int frequencies = p->recording->surface.frequencies.count;
    const int frequency = (int)(task % frequencies), field = (int)(task / frequencies); /* the short ones last */
    const unsigned saved = koshi_flush_subnormals();
    if (field < 4)
        project(p, field, frequency, p->scratch + 2 * p->half * (size_t)thread);
    else if (p->recording->mesh.axes[p->face / 2].wall[0] != KOSHI_WALL_PERIODIC)
        p->run->outflow[frequency] += (p->face % 2 ? 1 : -1) * (overlap(p, 0, frequency) - overlap(p, 1, frequency)) *
                                      pow(cabs(p->per_pulse[frequency]), 2);
    koshi_restore_subnormals(saved);
}

enum { PROJECTIONS = 6 * 4 * 2 };

/* Each task also writes a share of the sums' zeros, which takes the page faults out of the copies from the device. */
static void prepare_task(void *context, int64_t task, int thread) {
    (void)thread;
    const projector *p = context;
    const int face = (int)task / 8, field = (int)task / 2 % 4, fast = (int)task % 2, share = 2 * face + fast;
    const int a = face_axis(&p->recording->mesh, face, fast);
    const size_t first = p->sum_count * (size_t)share / 12, end = p->sum_count * (size_t)(share + 1) / 12;
    memset(p->sums[field] + first, 0, (end - first) * sizeof **p->sums);
    if (p->along[face][field][fast].values)
        fill_projection(p->source->model, p->recording, &p->recording->surface.patches[face / 2][face % 2][field], a,
                        p->recording->orders[a], &p->along[face][field][fast]);
}

static koshi_status prepare(koshi_arena *arena, int threads, projector *p) {
    const koshi_surface *surface = &p->recording->surface;
    for (int field = 0; field < 4; field++)
        KOSHI_NEW(arena, p->sums[field], p->sum_count + KOSHI_MOMENT_SLACK);
    for (int face = 0; face < 6; face++)
        for (int n = 0; n < 8 && surface->has_face[face / 2][face % 2]; n++) {
            const int a = face_axis(&p->recording->mesh, face, n % 2);
            koshi_matrix *along = &p->along[face][n / 2][n % 2];
            along->stride = (size_t)surface->patches[face / 2][face % 2][n / 2].size[a];
            KOSHI_NEW(arena, along->values,
                      (size_t)koshi_round_up(p->recording->orders[a], KOSHI_PRODUCT_ROWS) * along->stride);
        }
    koshi_parallel_for(threads, PROJECTIONS, prepare_task, p);
    return KOSHI_OK;
}

static koshi_status collect_faces(koshi_arena *arena, projector *p) {
    const koshi_surface *surface = &p->recording->surface;
    const int frequencies = surface->frequencies.count, *orders = p->recording->orders;
    KOSHI_NEW(arena, p->per_pulse, frequencies);
    for (int f = 0; f < frequencies; f++)
        p->per_pulse[f] = 1 / koshi_recorded_pulse(p->recording, surface->frequencies.values[f]);
    koshi_index largest = 0;
    int longest = 0;
    for (int face = 0; face < 6; face++)
        for (const koshi_patch *patch = surface->patches[face / 2][face % 2], *end = patch + 4; patch < end; patch++) {
            largest = slot_count(patch) > largest ? slot_count(patch) : largest;
            longest =
                koshi_max(longest, koshi_max(patch->size[face / 2 == 0], koshi_max(patch->size[2], patch->size[1])));
        }
    const int most_orders = koshi_max(orders[0], koshi_max(orders[1], orders[2]));
    p->half = padded(koshi_max(longest, most_orders) + KOSHI_PRODUCT_ROWS) * padded(most_orders) / 2;
    p->sum_count = (size_t)(largest * frequencies);
    const int threads = p->sum_count > 50000 ? p->source->threads : 1;
    KOSHI_NEW(arena, p->scratch, 2 * p->half * (size_t)threads);
    KOSHI_TRY(prepare(arena, threads, p));

    for (p->face = 0; p->face < 6; p->face++) {
        if (!surface->has_face[p->face / 2][p->face % 2])
            continue;
        p->patches = surface->patches[p->face / 2][p->face % 2];
        p->slow = face_axis(&p->recording->mesh, p->face, 0);
        p->fast = face_axis(&p->recording->mesh, p->face, 1);
        for (int field = 0; field < 4; field++)
            KOSHI_TRY(p->source->read(p->source->context, p->patches[field].offset,
                                      slot_count(&p->patches[field]) * frequencies, (float *)p->sums[field]));
        koshi_parallel_for(threads, 5 * (int64_t)frequencies, project_task, p);
    }
    return KOSHI_OK;
}

koshi_status koshi_collect_surface(const koshi_sums *sums, koshi_recording *recording, koshi_run_record *run) {
    const koshi_surface *surface = &recording->surface;
    if (surface->frequencies.count == 0)
        return KOSHI_OK;
    const double wavenumber = koshi_top_wavenumber(recording);
    for (int a = 0; a < 3; a++)
        recording->orders[a] = koshi_moments_needed(
            wavenumber *
            (recording->mesh.axes[a].nodes[surface->high[a]] - recording->mesh.axes[a].nodes[surface->low[a]]) / 2);
    if (recording->layers.strata.count)
        recording->orders[recording->layers.normal] = recording->mesh.axes[recording->layers.normal].cells + 1;
    KOSHI_NEW(sums->model->scope.arena, run->moments, koshi_moment_count(recording) + KOSHI_MOMENT_SLACK);
    KOSHI_NEW(sums->model->scope.arena, run->outflow, surface->frequencies.count);
    koshi_arena arena = {.diag = sums->model->scope.arena->diag};
    const koshi_status status = collect_faces(&arena, &(projector){sums, recording, run});
    koshi_arena_release(&arena);
    return status;
}
