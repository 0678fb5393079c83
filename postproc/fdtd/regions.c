#include "postproc/fdtd/regions.h"

#include "kernels/fdtd/sample.h"

static double complex node_value(const koshi_model *model, const koshi_mesh *mesh, const koshi_patch *patch,
                                 const float complex *sums, const int at[3]) {
    koshi_stencil stencils[3];
    for (int a = 0; a < 3; a++)
        stencils[a] = koshi_is_centred(patch->component, a)
                          ? koshi_node_stencil(model, &mesh->axes[a], patch->component / 3, at[a])
                          : (koshi_stencil){{at[a], at[a]}, {1, 0}};
    double complex value = 0;
    for (int corner = 0; corner < 8; corner++) {
        double weight = 1;
        koshi_index index = 0;
        for (int a = 0; a < 3; a++) {
            weight *= stencils[a].weight[corner >> a & 1];
            index += (stencils[a].cell[corner >> a & 1] - patch->low[a]) * patch->stride[a];
        }
        if (weight != 0)
            value += weight * sums[index];
    }
    return value;
}

/* The sums are of the scattered field, and a factor is for the total, which is zero on an edge that is metal. */
static void apply_factors(const koshi_sums *sums, const koshi_recording *recording, const koshi_patch *patch,
                          double frequency, double complex per_pulse, float complex *values) {
    for (int n = 0; n < sums->factors.count; n++) {
        const koshi_sample_factor *sample = &sums->factors.items[n];
        const koshi_index index = sample->component == patch->component ? koshi_patch_slot(patch, sample->at) : -1;
        if (index < 0)
            continue;
        const double complex incident =
            koshi_incident_of(sums, recording, sample->component, sample->at, frequency) / per_pulse;
        values[index] = (float complex)(sample->factor * (values[index] + incident) - incident);
    }
}

/* Carried to the nodes as the scattered field is, so that the two cancel in a shadow. Where a metal layer cuts its
 * edges, the wave takes its own factor over from `scattered`. */
static koshi_status note_incident(const koshi_sums *sums, const koshi_mesh *mesh, const koshi_region *region,
                                  const koshi_patch *patch, float complex *scattered, float complex *out) {
    const koshi_index slots = (koshi_index)patch->size[0] * patch->size[1] * patch->size[2];
    float complex *held;
    KOSHI_NEW(sums->model->scope.arena, held, 2 * slots);
    float complex *lacking = held + slots;
    KOSHI_FOR_BOX (offset, ((int[]){0, 0, 0}), patch->size) {
        const int at[3] = {patch->low[0] + offset[0], patch->low[1] + offset[1], patch->low[2] + offset[2]};
        const koshi_index slot = koshi_patch_slot(patch, at);
        held[slot] = (float complex)sums->incident(sums->context, patch->component, at);
        lacking[slot] = held[slot] * (float)(sums->bare_factor(sums->context, patch->component, at) - 1);
    }
    KOSHI_FOR_NODES (at, region) {
        const float complex moved = (float complex)node_value(sums->model, mesh, patch, lacking, at);
        *out++ = (float complex)node_value(sums->model, mesh, patch, held, at) + moved;
        *scattered++ -= moved;
    }
    koshi_free(sums->model->scope.arena, held);
    return KOSHI_OK;
}

/* Of a node among a region's; -1 if it lies outside. */
static koshi_index node_number(const koshi_region *region, const int at[3]) {
    koshi_index number = 0;
    for (int a = 0; a < 3; a++) {
        if (at[a] < region->low[a] || at[a] > region->high[a])
            return -1;
        number = number * (region->high[a] - region->low[a] + 1) + at[a] - region->low[a];
    }
    return number;
}

static void apply_node_factors(const koshi_sums *sums, const koshi_region *region, int component,
                               float complex *values) {
    for (int n = 0; n < sums->node_factors.count; n++) {
        const koshi_sample_factor *node = &sums->node_factors.items[n];
        const koshi_index number = node->component == component ? node_number(region, node->at) : -1;
        if (number >= 0)
            values[number] *= (float)node->factor;
    }
}

/* One component at one frequency. */
typedef struct {
    int region, component;
    double frequency;
    double complex per_pulse;
    const float complex *samples; /* the sums */
    float complex *nodes;         /* their scattered field */
    float complex *incident;      /* NULL if the recording's formula serves */
} layer;

/* The total field is what is fitted, since in a dense body it is far smaller than either of its parts. */
static void mend_sided_nodes(const koshi_sums *sums, const koshi_recording *recording, const layer *l) {
    const koshi_sided_region *sided = &sums->sided[l->region];
    for (int n = 0; n < sided->nodes.count; n++) {
        const koshi_sided_point *node = &sided->nodes.items[n];
        const koshi_index number = node_number(&recording->regions[l->region], node->at);
        koshi_sided_fit fit;
        double complex total = 0;
        if (!koshi_fit_one_side(&sided->sides[l->component], node, &fit))
            continue;
        for (const struct koshi_sided_term *term = fit.terms; term < fit.terms + fit.count; term++)
            total += term->weight * (l->per_pulse * l->samples[term->slot] +
                                     koshi_incident_of(sums, recording, l->component, term->at, l->frequency));
        l->nodes[number] = (float complex)(
            total - (l->incident ? l->incident[number]
                                 : koshi_incident_phasor(recording, l->component, node->at, false, l->frequency)));
    }
}

koshi_status koshi_collect_regions(const koshi_sums *sums, const koshi_recording *recording, koshi_run_record *run) {
    koshi_arena *arena = sums->model->scope.arena;
    KOSHI_NEED(run->regions = koshi_allocate(arena, (size_t)recording->region_count, sizeof(float complex *)));
    KOSHI_NEED(run->incident = koshi_allocate(arena, (size_t)recording->region_count, sizeof(float complex *)));
    for (int r = 0; r < recording->region_count; r++) {
        const koshi_region *region = &recording->regions[r];
        const size_t nodes = koshi_node_count(region->low, region->high);
        KOSHI_NEW(arena, run->regions[r], 3 * (size_t)region->frequencies.count * nodes);
        if (sums->incident)
            KOSHI_NEW(arena, run->incident[r], 3 * (size_t)region->frequencies.count * nodes);
        float complex *next = run->regions[r], *values;
        for (int f = 0; f < region->frequencies.count; f++) {
            const double complex per_pulse = 1 / koshi_recorded_pulse(recording, region->frequencies.values[f]);
            for (const koshi_patch *patch = region->patches; patch < region->patches + 3; patch++) {
                const koshi_index slots = (koshi_index)patch->size[0] * patch->size[1] * patch->size[2];
                KOSHI_NEW(arena, values, slots);
                KOSHI_TRY(sums->read(sums->context, patch->offset + f * slots, slots, (float *)values));
                apply_factors(sums, recording, patch, region->frequencies.values[f], per_pulse, values);
                KOSHI_FOR_NODES (at, region)
                    *next++ = (float complex)(per_pulse * node_value(sums->model, &recording->mesh, patch, values, at));
                apply_node_factors(sums, region, patch->component, next - nodes);
                float complex *incident = sums->incident ? run->incident[r] + (next - run->regions[r]) - nodes : NULL;
                if (incident)
                    KOSHI_TRY(note_incident(sums, &recording->mesh, region, patch, next - nodes, incident));
                if (sums->sided)
                    mend_sided_nodes(sums, recording,
                                     &(layer){r, patch->component, region->frequencies.values[f], per_pulse, values,
                                              next - nodes, incident});
                koshi_free(arena, values);
            }
        }
    }
    return KOSHI_OK;
}
