#include "solver/fdtd/tissue.h"

#include "mesher/plan/interior.h"
#include "postproc/fdtd/answers.h"
#include "postproc/fdtd/interior.h"
#include "solver/fdtd/dissipation.h"
#include "solver/fdtd/sides.h"

#include <string.h>

/* The tissue of one material in a cell near a curved surface. Those of a cell stand together. */
typedef struct {
    koshi_sided_point centroid;
    double volume;
} piece;

typedef struct {
    koshi_inner_fields *fields;
    koshi_tissue *tissue;
    koshi_loss_table centre; /* of the band */
    float *lossiness;        /* [cell]: the mean of tissue's -Im epsilon, times the volume */
    koshi_stack near;
    koshi_sides sides[3];
    KOSHI_LIST(piece) pieces;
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

static void add_share(const survey *s, size_t cell, int material, double share, double volume) {
    const double density = s->fields->problem->model.materials.items[material].density;
    if (density <= 0)
        return;
    s->tissue->masses[cell] += (float)(share * volume * density);
    s->tissue->fills[cell] += (float)share;
    s->lossiness[cell] += (float)(share * volume * fabs(s->centre.of_material[material]));
}

/* The cell's own pieces start at `first`. */
static koshi_status add_to_piece(survey *s, int first, const koshi_sided_point *part, double volume) {
    if (s->fields->problem->model.materials.items[part->material].density <= 0)
        return KOSHI_OK;
    int n = first;
    while (n < s->pieces.count && s->pieces.items[n].centroid.material != part->material)
        n++;
    if (n == s->pieces.count)
        KOSHI_APPEND(s->fields->scratch, s->pieces.items, s->pieces.count, (piece){*part});
    piece *own = &s->pieces.items[n];
    own->volume += volume;
    for (int a = 0; a < 3; a++)
        own->centroid.point[a] += (part->point[a] - own->centroid.point[a]) * volume / own->volume;
    return KOSHI_OK;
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
    const int first = s->pieces.count;
    KOSHI_FOR_BOX (step, ((int[]){0, 0, 0}), ((int[]){SIDE, SIDE, SIDE})) {
        koshi_sided_point part = {{at[0], at[1], at[2]}};
        for (int a = 0; a < 3; a++)
            part.point[a] = box.low[a] + (step[a] + 0.5) / SIDE * (box.high[a] - box.low[a]);
        part.material = koshi_material_at(&s->near, part.point);
        add_share(s, cell, part.material, 1.0 / (SIDE * SIDE * SIDE), volume);
        if (s->sides[0].materials && koshi_holds_slopes(&s->near))
            KOSHI_TRY(add_to_piece(s, first, &part, volume / (SIDE * SIDE * SIDE)));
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

/* By its material's own loss and the field on its own side. NaN where that cannot be found. */
static double power_in_piece(const survey *s, const koshi_loss_table *table, const piece *p) {
    const koshi_material *material = &s->fields->problem->model.materials.items[p->centroid.material];
    double watts = 0;
    for (int a = 0; a < 3; a++) {
        koshi_sided_fit fit;
        double complex field = 0;
        if (!koshi_fit_one_side(&s->sides[a], &p->centroid, &fit))
            return NAN;
        for (int n = 0; n < fit.count; n++)
            field += fit.terms[n].weight * s->fields->values[a][fit.terms[n].slot];
        watts += table->watts * table->of_material[material->along[a]] * koshi_power(field) * p->volume;
    }
    return watts;
}

/* The samples at a curved surface take the right power together, but their weights move it from cell to cell. So those
 * cells share it out again, as their true tissue and field ask. */
static koshi_status reshare_at_surfaces(const survey *s, const koshi_loss_table *table, float *absorbed) {
    double *watts, before = 0, after = 0; /* [piece]: of its cell, on the last piece of each; otherwise NaN */
    KOSHI_NEW(s->fields->scratch, watts, s->pieces.count);
    for (int n = 0; n < s->pieces.count; n++) {
        const piece *p = &s->pieces.items[n];
        watts[n] = power_in_piece(s, table, p);
        if (n > 0 && memcmp(p->centroid.at, p[-1].centroid.at, sizeof p->centroid.at) == 0) {
            watts[n] += watts[n - 1];
            watts[n - 1] = NAN;
        }
    }
    for (int pass = 0; pass < 2; pass++)
        for (int n = 0; n < s->pieces.count; n++) {
            float *cell = &absorbed[koshi_tissue_index(s->tissue, s->pieces.items[n].centroid.at)];
            if (pass == 0 && !isnan(watts[n]))
                before += *cell, after += watts[n];
            else if (!isnan(watts[n]) && after != 0)
                *cell = (float)(watts[n] * before / after);
        }
    koshi_free(s->fields->scratch, watts);
    return KOSHI_OK;
}

static koshi_status absorb(const survey *s, float *absorbed) {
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
    return reshare_at_surfaces(s, &table, absorbed);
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
    KOSHI_TRY(
        koshi_map_sides(fields->scratch, fields->problem, &fields->problem->monitors.interiors[KOSHI_E], s.sides));
    KOSHI_FOR_BOX (at, tissue->low, tissue->high)
        KOSHI_TRY(weigh_cell(&s, at));
    for (int f = 0; f < tissue->frequencies.count; f++) {
        KOSHI_TRY(koshi_load_inner_field(fields, KOSHI_E, tissue->frequencies.values[f], &(bool){0}));
        KOSHI_TRY(absorb(&s, run->absorbed + (size_t)f * count));
    }
    return KOSHI_OK;
}
