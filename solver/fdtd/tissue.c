#include "solver/fdtd/tissue.h"

#include "mesher/plan/interior.h"
#include "postproc/fdtd/interior.h"
#include "solver/fdtd/dissipation.h"

#include <string.h>

typedef struct {
    koshi_inner_fields *fields;
    koshi_tissue *tissue;
    koshi_loss_table centre; /* of the band */
    float *lossiness;        /* [cell]: the mean of tissue's -Im epsilon, times the volume */
    koshi_stack near;
} survey;

/* The material that all twelve edges of a cell are plainly of, or -1. */
static int sole_material(koshi_cell_reader *cells, const int at[3]) {
    const uint32_t first = koshi_read_number(cells, 0, at);
    for (int edge = 1; edge < 12; edge++) {
        int corner[3] = {at[0], at[1], at[2]};
        corner[(edge / 4 + 1) % 3] += edge & 1;
        corner[(edge / 4 + 2) % 3] += edge >> 1 & 1;
        if (koshi_read_number(cells, edge / 4, corner) != first)
            return -1;
    }
    return first < (uint32_t)cells->scene->model->materials.count ? (int)first : -1;
}

static int material_at(const koshi_stack *stack, const double point[3]) {
    for (int level = stack->count - 1; level >= 0; level--) {
        const koshi_solid *solid = koshi_stacked(stack, level);
        if (!solid->flat && koshi_solid_contains(solid, point, (koshi_slack){0}))
            return solid->material;
    }
    return KOSHI_VACUUM;
}

static void add_share(const survey *s, size_t cell, int material, double share, double volume) {
    const double density = s->fields->problem->model.materials.items[material].density;
    if (density <= 0)
        return;
    s->tissue->masses[cell] += (float)(share * volume * density);
    s->tissue->fills[cell] += (float)share;
    s->lossiness[cell] += (float)(share * volume * fabs(s->centre.of_material[material]));
}

/* A cell that a surface may cross is sampled at 4 x 4 x 4 points. */
static koshi_status weigh_cell(survey *s, const int at[3]) {
    enum { SIDE = 4 };
    const koshi_mesh *mesh = &s->fields->problem->mesh;
    const size_t cell = koshi_tissue_index(s->tissue, at);
    koshi_bounds box;
    double volume = 1;
    for (int a = 0; a < 3; a++) {
        box.low[a] = mesh->axes[a].nodes[at[a]];
        box.high[a] = mesh->axes[a].nodes[at[a] + 1];
        volume *= box.high[a] - box.low[a];
    }
    const int material = sole_material(&s->fields->cells, at);
    if (material >= 0) {
        add_share(s, cell, material, 1, volume);
        return KOSHI_OK;
    }
    KOSHI_TRY(koshi_gather_stack(s->fields->scratch, &s->fields->problem->scene.geometry, box, &s->near));
    KOSHI_FOR_BOX (step, ((int[]){0, 0, 0}), ((int[]){SIDE, SIDE, SIDE})) {
        double point[3];
        for (int a = 0; a < 3; a++)
            point[a] = box.low[a] + (step[a] + 0.5) / SIDE * (box.high[a] - box.low[a]);
        add_share(s, cell, material_at(&s->near, point), 1.0 / (SIDE * SIDE * SIDE), volume);
    }
    return KOSHI_OK;
}

/* An edge's loss goes to the four cells round it, as they hold lossy tissue. */
static void share_out(const survey *s, int axis, const int at[3], double watts, float *absorbed) {
    const koshi_tissue *tissue = s->tissue;
    size_t cells[4];
    int count = 0;
    double total = 0;
    for (int corner = 0; corner < 4; corner++) {
        int cell[3] = {at[0], at[1], at[2]};
        cell[(axis + 1) % 3] -= corner & 1;
        cell[(axis + 2) % 3] -= corner >> 1;
        bool inside = true;
        for (int a = 0; a < 3; a++)
            inside = inside && cell[a] >= tissue->low[a] && cell[a] < tissue->high[a];
        if (inside)
            total += s->lossiness[cells[count++] = koshi_tissue_index(tissue, cell)];
    }
    for (int n = 0; n < count && total > 0; n++)
        absorbed[cells[n]] += (float)(watts * s->lossiness[cells[n]] / total);
}

static void absorb(const survey *s, float *absorbed) {
    const koshi_model *model = &s->fields->problem->model;
    koshi_loss_table table;
    koshi_list_losses(model, KOSHI_E, s->fields->frequency, &table);
    for (int axis = 0; axis < 3; axis++)
        KOSHI_FOR_PATCH (at, koshi_inner_patch(s->fields, axis)) {
            const koshi_sample_loss loss = koshi_loss_at(s->fields, &table, axis, at);
            double watts = 0;
            for (int part = 0; part < KOSHI_BLEND_PARTS; part++)
                watts += model->materials.items[loss.sample.blend.material[part]].density > 0 ? loss.watts[part] : 0;
            if (watts != 0)
                share_out(s, axis, at, watts, absorbed);
        }
}

koshi_status koshi_measure_tissue(koshi_inner_fields *fields, koshi_tissue *tissue, koshi_run_record *run) {
    const koshi_model *model = &fields->problem->model;
    koshi_arena *arena = model->scope.arena;
    const koshi_region box = koshi_bound_interior(&fields->problem->scene, KOSHI_SAR, KOSHI_E);
    if (box.high[0] < 0)
        return KOSHI_OK;
    koshi_free(arena, tissue->masses);
    koshi_free(arena, tissue->fills);
    memcpy(tissue->low, box.low, sizeof box.low);
    memcpy(tissue->high, box.high, sizeof box.high);
    const size_t count = koshi_tissue_cells(tissue);
    survey s = {fields, tissue};
    koshi_list_losses(model, KOSHI_E, koshi_band_centre(model), &s.centre);
    KOSHI_TRY(koshi_add_output_frequencies(model, KOSHI_SAR, &tissue->frequencies));
    KOSHI_NEW(arena, tissue->masses, count);
    KOSHI_NEW(arena, tissue->fills, count);
    KOSHI_NEW(arena, run->absorbed, count * (size_t)tissue->frequencies.count);
    KOSHI_NEW(fields->scratch, s.lossiness, count);
    KOSHI_FOR_BOX (at, tissue->low, tissue->high)
        KOSHI_TRY(weigh_cell(&s, at));
    for (int f = 0; f < tissue->frequencies.count; f++) {
        KOSHI_TRY(koshi_load_inner_field(fields, KOSHI_E, tissue->frequencies.values[f], &(bool){0}));
        absorb(&s, run->absorbed + (size_t)f * count);
    }
    return KOSHI_OK;
}
