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
        bool inside = sample->component == patch->component;
        koshi_index index = 0;
        for (int a = 0; a < 3; a++) {
            inside = inside && sample->at[a] >= patch->low[a] && sample->at[a] < patch->low[a] + patch->size[a];
            index += (sample->at[a] - patch->low[a]) * patch->stride[a];
        }
        if (!inside)
            continue;
        const double complex incident =
            koshi_incident_of(sums, recording, sample->component, sample->at, frequency) / per_pulse;
        values[index] = (float complex)(sample->factor * (values[index] + incident) - incident);
    }
}

/* Carried to the nodes as the scattered field is, so that the two cancel in a shadow. `values` is work space. */
static void note_incident(const koshi_sums *sums, const koshi_mesh *mesh, const koshi_region *region,
                          const koshi_patch *patch, float complex *values, float complex *out) {
    KOSHI_FOR_BOX (offset, ((int[]){0, 0, 0}), patch->size) {
        const int at[3] = {patch->low[0] + offset[0], patch->low[1] + offset[1], patch->low[2] + offset[2]};
        values[offset[0] * patch->stride[0] + offset[1] * patch->stride[1] + offset[2] * patch->stride[2]] =
            (float complex)sums->incident(sums->context, patch->component, at);
    }
    KOSHI_FOR_NODES (at, region)
        *out++ = (float complex)node_value(sums->model, mesh, patch, values, at);
}

static void apply_node_factors(const koshi_sums *sums, const koshi_region *region, int component,
                               float complex *values) {
    for (int n = 0; n < sums->node_factors.count; n++) {
        const koshi_sample_factor *node = &sums->node_factors.items[n];
        bool inside = node->component == component;
        size_t index = 0;
        for (int a = 0; a < 3; a++) {
            inside = inside && node->at[a] >= region->low[a] && node->at[a] <= region->high[a];
            index = index * (size_t)(region->high[a] - region->low[a] + 1) + (size_t)(node->at[a] - region->low[a]);
        }
        if (inside)
            values[index] *= (float)node->factor;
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
                if (sums->incident)
                    note_incident(sums, &recording->mesh, region, patch, values,
                                  run->incident[r] + (next - run->regions[r]) - nodes);
                koshi_free(arena, values);
            }
        }
    }
    return KOSHI_OK;
}
