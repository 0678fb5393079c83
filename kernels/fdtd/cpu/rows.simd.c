#include "kernels/fdtd/cpu/rows.h"

#include "common/numbers.h"
#include "kernels/fdtd/cpu/vector.h"
#include "kernels/fdtd/sample.h"

#include <string.h>

/* Rows (i, first_j) to (i, end_j - 1). */
typedef struct {
    int i, first_j, end_j;
} rows;

static const koshi_grid *grid_of(const koshi_row_work *work) {
    return &work->tables->host->stepper.plan.grid;
}

static float *row_of_h(const koshi_row_work *work, int a, int i, int j) {
    return koshi_host_component(work->tables->host, 3 + a) + koshi_slot(grid_of(work), (int[]){i, j, 0});
}

/* Mur's condition, ghost' = (inner - ratio * ghost) + ratio * inner', for the ghosts beside row (i, j): the bracket
 * before h is updated, and the rest after. */
static void apply_side_wall(const koshi_row_work *work, int i, int j, int axis, int side, bool h_is_new) {
    const koshi_grid *grid = grid_of(work);
    const int beside = axis == 0 ? j : i;
    const float *ratios = work->tables->side_ratios[axis][side] + 2 * beside * grid->stride[1];
    for (int turn = 1; turn < 3; turn++, ratios += grid->size[2]) {
        const int along = (axis + turn) % 3;
        if (along == 2 && koshi_is_mur_ghost(grid, 1 - axis, beside))
            continue;
        float *inner = row_of_h(work, along, i, j), *ghost = inner + (2 * side - 1) * grid->stride[axis];
        for (int k = 0; k < grid->size[2]; k += LANES)
            AT(ghost + k) = h_is_new ? fuse(AT(ratios + k), AT(inner + k), AT(ghost + k))
                                     : fuse_minus(AT(ratios + k), AT(ghost + k), AT(inner + k));
        for (int end = 0; along != 2 && end < 2; end++) /* outside two walls at once */
            if (grid->mur[2][end])
                ghost[koshi_ghost_slot(grid, 2, end)] = 0;
    }
}

KOSHI_INLINE void apply_side_walls(const koshi_row_work *work, rows r, bool h_is_new) {
    const koshi_grid *grid = grid_of(work);
    for (int side = 0; side < 2; side++) {
        if (grid->mur[0][side] && r.i == koshi_inner_slot(grid, 0, side))
            for (int j = r.first_j; j < r.end_j; j++)
                apply_side_wall(work, r.i, j, 0, side, h_is_new);
        const int inner = koshi_inner_slot(grid, 1, side);
        if (grid->mur[1][side] && r.first_j <= inner && inner < r.end_j)
            apply_side_wall(work, r.i, inner, 1, side, h_is_new);
    }
}

/* The same at the ends of the rows, where the update overwrites the ghosts. The bracket for the next step is taken at
 * once, while the row is in cache. Between batches the fields may be written, so their first step takes it afresh. */
static __attribute__((noinline)) void apply_end_walls(const koshi_row_work *work, rows r, bool h_is_new) {
    const koshi_grid *grid = grid_of(work);
    const koshi_index pitch = grid->stride[1];
    koshi_row_ends *ends = work->tables->row_ends + (koshi_index)r.i * grid->size[1] + r.first_j;
    /* On a high wall's node only the normal component is real. */
    const int counts[2] = {r.end_j - r.first_j - koshi_is_mur_ghost(grid, 1, r.end_j - 1),
                           koshi_is_mur_ghost(grid, 0, r.i) ? 0 : r.end_j - r.first_j};
    float *const first = row_of_h(work, 0, r.i, r.first_j);
    for (int side = 0; side < 2; side++)
        for (int a = 0; a < 2 && grid->mur[2][side]; a++) {
            float *ghost = first + a * grid->component_stride + koshi_ghost_slot(grid, 2, side);
            for (int n = 0; n < counts[a]; n++, ghost += pitch) {
                const float ratio = ends[n].ratio[side][a], inner = ghost[1 - 2 * side];
                const float outer = h_is_new ? fuse_one(ratio, inner, ends[n].bracket[side][a]) : *ghost;
                *ghost = outer;
                ends[n].bracket[side][a] = fuse_one(-ratio, outer, inner);
            }
        }
}

/* koshi_apply_skin, with the values of two poles in one short vector. */
KOSHI_INLINE void step_skin(const koshi_row_work *work, int poles, bool lit, int first, int end) {
    typedef float four __attribute__((vector_size(16)));
    typedef double halves __attribute__((vector_size(16)));
    const koshi_cpu_tables *tables = work->tables;
    const koshi_plan *plan = &tables->host->stepper.plan;
    const koshi_index stride = plan->grid.component_stride, pitch = plan->grid.stride[1];
    const koshi_pole_pair *const pairs = tables->skin_pairs;
    float(*const media)[2] = tables->skin_media;
    float *fields = koshi_host_component(tables->host, 3),
          *kept = tables->host->state + plan->grid.skin_offset + (koshi_index)first * (2 * poles + 1);
    for (const koshi_skin_sample *next = plan->skin + first, *last = plan->skin + end; next < last; next++) {
        const koshi_skin_sample sample = *next;
        const koshi_pole_pair *pair = pairs + (size_t)sample.id * (size_t)((poles + 1) / 2);
        float old = kept[2 * poles];
        if (lit)
            old += koshi_skin_incident(&plan->grid, &plan->tables, work->moment, sample);
        four sum = {media[sample.id][1] * old};
        for (int left = poles; left > 0; left -= 2, pair++) {
            double bits[2] = {0, 0}; /* of one pole each */
            memcpy(bits, kept, left > 1 ? sizeof bits : sizeof bits[0]);
            four y = (four)(halves){bits[0], bits[1]};
            sum += *(const four *)pair->out * y;
            y += *(const four *)pair->own * y + *(const four *)pair->other * (four){y[1], y[0], y[3], y[2]} +
                 *(const four *)pair->drive * old;
            memcpy(kept, &y, left > 1 ? sizeof bits : sizeof bits[0]);
            kept += left > 1 ? 4 : 2;
        }
        if (poles > 1)
            sum += (four){sum[2], sum[3], sum[2], sum[3]};
        float *h = fields + sample.axis * stride + sample.row * pitch + sample.column;
        *kept++ = *h += media[sample.id][0] * (sum[0] + sum[1]);
    }
}

static __attribute__((noinline)) void apply_skin(const koshi_row_work *work, int first, int end) {
    const int poles = grid_of(work)->skin_pole_count;
    if (work->lit || poles > 2)
        step_skin(work, poles, work->lit, first, end);
    else if (poles == 1)
        step_skin(work, 1, false, first, end);
    else
        step_skin(work, 2, false, first, end);
}

/* koshi_apply_edge, with the places and metrics looked up beforehand. */
static void apply_edges(const koshi_row_work *work, int first, int end) {
    const koshi_host_fields *host = work->tables->host;
    const koshi_plan *plan = &host->stepper.plan;
    float *fields = host->fields;
    koshi_edge_state *kept = (koshi_edge_state *)(host->state + plan->grid.edge_offset);
    for (int number = first; number < end; number++) {
        const koshi_edge_stencil *s = &work->tables->stencils[number];
        const koshi_edge *edge = &plan->tables.edges[number];
        const float curl =
            s->weight[0] * (fields[s->at[0]] - fields[s->at[1]]) + s->weight[1] * (fields[s->at[2]] - fields[s->at[3]]);
        const koshi_incident incident =
            plan->grid.wave_count
                ? koshi_incident_at(&plan->grid, &plan->tables, work->moment, edge->component, edge->at)
                : (koshi_incident){0};
        const koshi_edge_state next = koshi_step_edge(edge, kept[number], fields[s->own], curl, work->moment, incident);
        kept[number] = next;
        fields[s->own] = work->record[2 * number] = next.field;
        work->record[2 * number + 1] = next.curl;
    }
}

KOSHI_INLINE void update_field(const koshi_row_work *work, int field, rows r) {
    const koshi_cpu_tables *tables = work->tables;
    const int row = r.i * grid_of(work)->size[1], *first = field == KOSHI_E ? tables->first_edge : tables->first_skin;
    if (field == KOSHI_H && tables->has_mur) {
        if (tables->row_ends && work->is_first_step)
            apply_end_walls(work, r, false);
        apply_side_walls(work, r, false);
    }
    KOSHI_SIMD_NAME(koshi_yee)(work, field, r.i, r.first_j, r.end_j);
    if (first && first[row + r.first_j] < first[row + r.end_j])
        (field == KOSHI_E ? apply_edges : apply_skin)(work, first[row + r.first_j], first[row + r.end_j]);
    if (field == KOSHI_H && tables->has_mur) {
        if (tables->row_ends)
            apply_end_walls(work, r, true);
        apply_side_walls(work, r, true);
    }
}

static __attribute__((noinline)) void update_h(const koshi_row_work *work, rows r) {
    update_field(work, KOSHI_H, r);
}

static __attribute__((noinline)) void update_e(const koshi_row_work *work, rows r) {
    update_field(work, KOSHI_E, r);
}

/* Copies tangential h in a box of rows that has just been updated across the periodic axes from `axis` on, and so to
 * all its images. */
static void copy_to_images(const koshi_row_work *work, int axis, koshi_slots box, unsigned components) {
    const koshi_grid *grid = grid_of(work);
    for (; axis < 2; axis++)
        for (int side = 0; side < 2 && grid->periodic[axis]; side++) {
            const int source = koshi_inner_slot(grid, axis, side), image = koshi_ghost_slot(grid, axis, 1 - side);
            const unsigned tangential = components & ~(1U << axis);
            if (source < box.low[axis] || source >= box.high[axis])
                continue;
            koshi_slots images = box;
            images.low[axis] = image;
            images.high[axis] = image + 1;
            for (int a = 0; a < 3; a++)
                for (int i = images.low[0]; tangential >> a & 1 && i < images.high[0]; i++) {
                    float *to = row_of_h(work, a, i, images.low[1]);
                    memcpy(to, to + (source - image) * grid->stride[axis],
                           (size_t)((images.high[1] - images.low[1]) * grid->stride[1]) * sizeof *to);
                }
            copy_to_images(work, axis + 1, images, tangential);
        }
}

/* As koshi_host_wrap, for what the update of these rows has set: themselves, and the ghosts of a Mur wall. */
static void wrap(const koshi_row_work *work, rows r, unsigned components) {
    const koshi_grid *grid = grid_of(work);
    koshi_slots box = {{r.i, r.first_j}, {r.i + 1, r.end_j}};
    for (int axis = 0; axis < 2; axis++) {
        box.low[axis] -= grid->mur[axis][0] && box.low[axis] == koshi_inner_slot(grid, axis, 0);
        box.high[axis] += grid->mur[axis][1] && box.high[axis] == koshi_ghost_slot(grid, axis, 1);
    }
    for (int a = 0; a < 2 && grid->periodic[2]; a++)
        for (int i = box.low[0]; i < box.high[0]; i++) {
            float *ghost = row_of_h(work, a, i, box.low[1]) + koshi_ghost_slot(grid, 2, 0);
            for (int j = box.low[1]; j < box.high[1]; j++, ghost += grid->stride[1]) {
                ghost[0] = ghost[grid->cells[2]];
                ghost[1 + grid->cells[2]] = ghost[1];
            }
        }
    copy_to_images(work, 0, box, components);
}

/* The last nodes go first, since all of their h but the normal component is then overwritten. */
static void update_with_seams(const koshi_row_work *work, int field, rows r) {
    const koshi_grid *grid = grid_of(work);
    const int last[2] = {koshi_wall_node(grid, 0, 1), koshi_wall_node(grid, 1, 1)};
    for (int at_last_0 = grid->periodic[0] && r.i == grid->first[0]; at_last_0 >= 0; at_last_0--)
        for (int at_last_1 = grid->periodic[1] && r.first_j == grid->first[1]; at_last_1 >= 0; at_last_1--) {
            const rows own = {at_last_0 ? last[0] : r.i, at_last_1 ? last[1] : r.first_j,
                              at_last_1 ? last[1] + 1 : r.end_j};
            (field == KOSHI_E ? update_e : update_h)(work, own);
            if (field == KOSHI_H)
                wrap(work, own, at_last_0 || at_last_1 ? (unsigned)(at_last_0 | at_last_1 << 1) : 7);
        }
}

static void update(const koshi_row_work *work, unsigned fields, int i, int first_j, int end_j) {
    const koshi_grid *grid = grid_of(work);
    const bool is_periodic = koshi_has_seam(grid);
    for (rows r = {i, first_j}; r.first_j < end_j; r.first_j = r.end_j) {
        r.end_j = koshi_min(end_j, r.first_j + work->tables->chunk_rows);
        if (fields & KOSHI_UPDATE_H)
            is_periodic ? update_with_seams(work, KOSHI_H, r) : update_h(work, r);
        if (fields & KOSHI_UPDATE_E)
            is_periodic ? update_with_seams(work, KOSHI_E, r) : update_e(work, r);
    }
}

const koshi_row_code KOSHI_SIMD_NAME(koshi_rows) = {LANES, update};
