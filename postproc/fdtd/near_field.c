/* Fields on the nodes of lines, planes and volumes. Declared in answers.h. */
#include "postproc/fdtd/answers.h"

#include "kernels/sample.h"

static double complex node_value(const koshi_problem *problem, const koshi_patch *patch, const float complex *sums,
                                 const int at[3]) {
    koshi_stencil stencils[3];
    for (int a = 0; a < 3; a++)
        stencils[a] = koshi_is_centred(patch->component, a)
                          ? koshi_node_stencil(&problem->model, &problem->mesh.axes[a], patch->component / 3, at[a])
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

koshi_status koshi_collect_regions(const koshi_problem *problem, koshi_stepper *stepper,
                                   const koshi_recording *recording, koshi_run_record *run) {
    koshi_arena *arena = problem->model.scope.arena;
    KOSHI_NEED(run->regions = koshi_allocate(arena, (size_t)problem->region_count, sizeof(float complex *)));
    for (int r = 0; r < problem->region_count; r++) {
        const koshi_region *region = &problem->regions[r];
        KOSHI_NEW(arena, run->regions[r],
                  3 * (size_t)region->frequencies.count * koshi_node_count(region->low, region->high));
        float complex *next = run->regions[r], *sums;
        for (int f = 0; f < region->frequencies.count; f++) {
            const double complex per_pulse = 1 / koshi_recorded_pulse(recording, region->frequencies.values[f]);
            for (const koshi_patch *patch = region->patches; patch < region->patches + 3; patch++) {
                const koshi_index slots = (koshi_index)patch->size[0] * patch->size[1] * patch->size[2];
                KOSHI_NEW(arena, sums, slots);
                KOSHI_TRY(stepper->backend->read_spectra(stepper, patch->offset + f * slots, slots, (float *)sums));
                KOSHI_FOR_NODES (at, region)
                    *next++ = (float complex)(per_pulse * node_value(problem, patch, sums, at));
                koshi_free(arena, sums);
            }
        }
    }
    return KOSHI_OK;
}

/* Finds a recorded region that holds the map at this frequency, and the frequency's place in it. Both searches start
 * where the last ended. */
static bool find_region(const koshi_recording *recording, const koshi_field_map *map, double frequency, int *number,
                        int *place) {
    for (int tried = 0; tried < recording->region_count; tried++, *number = (*number + 1) % recording->region_count) {
        const koshi_region *region = &recording->regions[*number];
        bool holds = region->field == koshi_output_field(map->output);
        for (int a = 0; a < 3; a++)
            holds = holds && region->low[a] <= map->low[a] && region->high[a] >= map->high[a];
        if (holds && (*place = koshi_find_frequency_near(&region->frequencies, frequency, *place)) >= 0)
            return true;
    }
    return false;
}

static double complex incident_at(const koshi_problem *problem, int component, const int at[3], double frequency) {
    const double point[3] = {problem->mesh.axes[0].nodes[at[0]], problem->mesh.axes[1].nodes[at[1]],
                             problem->mesh.axes[2].nodes[at[2]]};
    double complex sum = 0;
    for (const koshi_wave *wave = problem->waves; wave < problem->waves + problem->plan.grid.wave_count; wave++)
        if (wave->amplitude[component] != 0)
            sum += wave->amplitude[component] * cexp(-2 * I * KOSHI_PI * frequency * koshi_wave_delay(wave, point));
    return sum;
}

koshi_status koshi_make_field_map(const koshi_answers *answers, const koshi_output *output, int run,
                                  koshi_field_map *out) {
    const int field = koshi_output_field(output);
    *out = (koshi_field_map){output, .run = run};
    koshi_output_nodes(&answers->problem->mesh, output, true, out->low, out->high);
    out->count = koshi_node_count(out->low, out->high);
    KOSHI_NEW(answers->arena, out->values, 3 * (size_t)output->frequencies.count * out->count);
    float complex *next = out->values;
    for (int f = 0, number = 0, recorded = 0; f < output->frequencies.count; f++) {
        const double frequency = output->frequencies.values[f];
        if (!find_region(answers->recording, out, frequency, &number, &recorded))
            return koshi_refuse(answers->arena->diag, output->origin.node->where,
                                "%s was not recorded here at %s; solve this file with 'koshi run'",
                                field == KOSHI_E ? "E" : "H", koshi_with_prefix(frequency, "Hz").text);
        const koshi_region *region = &answers->recording->regions[number];
        for (int a = 0; a < 3; a++)
            KOSHI_FOR_NODES (at, out) {
                size_t index = 3 * (size_t)recorded + (size_t)a;
                for (int b = 0; b < 3; b++)
                    index = index * (size_t)(region->high[b] - region->low[b] + 1) + (size_t)(at[b] - region->low[b]);
                const double complex value =
                    answers->recording->runs[run].regions[number][index] +
                    (output->scattered ? 0 : incident_at(answers->problem, 3 * field + a, at, frequency));
                *next++ = (float complex)(field == KOSHI_E ? value : value / KOSHI_ETA0);
            }
    }
    return KOSHI_OK;
}

double koshi_field_magnitude(const koshi_field_map *map, int frequency, size_t node) {
    double power = 0;
    for (int a = 0; a < 3; a++)
        power += koshi_power(koshi_field_at(map, frequency, a, node));
    return sqrt(power);
}
