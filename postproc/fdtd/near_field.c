/* Fields on the nodes of lines, planes and volumes. Declared in answers.h. */
#include "postproc/fdtd/answers.h"

#include "kernels/fdtd/sample.h"
#include "parser/fdtd/wires.h"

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

/* At a node or, if `centred`, at the middle of the edge that leaves it along the component. */
static double complex incident_at(const koshi_problem *problem, int component, const int at[3], bool centred,
                                  double frequency) {
    double point[3];
    for (int a = 0; a < 3; a++)
        point[a] = koshi_position_of(&problem->mesh.axes[a], centred && a == component, at[a]);
    double complex sum = 0;
    for (const koshi_wave *wave = problem->waves; wave < problem->waves + problem->plan.grid.wave_count; wave++)
        if (wave->amplitude[component] != 0)
            sum += wave->amplitude[component] * cexp(-2 * I * KOSHI_PI * frequency * koshi_wave_delay(wave, point));
    return sum;
}

/* An edge that leaves a thin wire holds the voltage from the wire's surface, most of which falls close to the wire.
 * Times the scale of its permittivity, it is the field that the flux gives, as on every other edge. */
typedef struct {
    int axis, at[3];
} spoke;

typedef struct {
    const koshi_problem *problem;
    koshi_catalogue spokes;
    double *scales;
    int *cutters, cutter_count; /* the solids that are not metal */
} spoke_list;

static bool is_cut_out(const spoke_list *list, const koshi_wire_edge *edge) {
    const koshi_problem *problem = list->problem;
    double point[3];
    for (int a = 0; a < 3; a++)
        point[a] = koshi_position_of(&problem->mesh.axes[a], a == edge->axis, edge->low[a]);
    for (int n = list->cutter_count - 1; n >= 0 && problem->solids + list->cutters[n] > edge->solid; n--)
        if (koshi_solid_contains(&problem->solids[list->cutters[n]], point,
                                 (koshi_slack){-koshi_mesh_slack(&problem->mesh)}))
            return true;
    return false;
}

static koshi_status add_spokes(void *context, const koshi_wire_edge *edge) {
    spoke_list *list = context;
    const koshi_mesh *mesh = &list->problem->mesh;
    if (edge->scale[KOSHI_E] == 1 || is_cut_out(list, edge))
        return KOSHI_OK;
    for (int n = 0; n < 12; n++) {
        const int *node = edge->nodes[n / 6], a = n % 6 / 2;
        spoke s = {a, {node[0], node[1], node[2]}};
        s.at[a] = koshi_wrapped_cell(&mesh->axes[a], node[a] - n % 2);
        const koshi_index index = koshi_id_index(mesh, a, s.at);
        uint32_t number, known = list->spokes.count;
        if (s.at[a] < 0 || s.at[a] == mesh->axes[a].cells ||
            koshi_catalogue_find(&list->problem->circuit_edges, &index, &number))
            continue;
        KOSHI_TRY(koshi_catalogue_add(&list->spokes, &s, &number));
        if (number == known)
            KOSHI_APPEND(list->spokes.arena, list->scales, known, edge->scale[KOSHI_E]);
    }
    return KOSHI_OK;
}

static koshi_status list_spokes(spoke_list *list) {
    const koshi_problem *problem = list->problem;
    for (int s = 0; s < problem->model.geometry.count; s++)
        if (problem->solids[s].material != KOSHI_CONDUCTOR)
            KOSHI_APPEND(list->spokes.arena, list->cutters, list->cutter_count, s);
    return koshi_visit_wires(problem, add_spokes, list);
}

/* The sums are of the scattered field, and the scale is for the total, which is zero on a spoke that is metal. */
static void scale_spokes(const spoke_list *list, const koshi_patch *patch, double frequency, double complex per_pulse,
                         float complex *sums) {
    for (uint32_t n = 0; n < list->spokes.count; n++) {
        const spoke *s = koshi_catalogue_key(&list->spokes, n);
        bool inside = s->axis == patch->component;
        koshi_index index = 0;
        for (int a = 0; a < 3; a++) {
            inside = inside && s->at[a] >= patch->low[a] && s->at[a] < patch->low[a] + patch->size[a];
            index += (s->at[a] - patch->low[a]) * patch->stride[a];
        }
        if (!inside)
            continue;
        const double complex incident = incident_at(list->problem, s->axis, s->at, true, frequency) / per_pulse;
        sums[index] = (float complex)(list->scales[n] * (sums[index] + incident) - incident);
    }
}

static koshi_status collect_with(const spoke_list *spokes, koshi_stepper *stepper, const koshi_recording *recording,
                                 koshi_run_record *run) {
    const koshi_problem *problem = spokes->problem;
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
                scale_spokes(spokes, patch, region->frequencies.values[f], per_pulse, sums);
                KOSHI_FOR_NODES (at, region)
                    *next++ = (float complex)(per_pulse * node_value(problem, patch, sums, at));
                koshi_free(arena, sums);
            }
        }
    }
    return KOSHI_OK;
}

koshi_status koshi_collect_regions(const koshi_problem *problem, koshi_stepper *stepper,
                                   const koshi_recording *recording, koshi_run_record *run) {
    koshi_arena scratch = {.diag = koshi_diagnostics_of(problem)};
    spoke_list spokes = {problem, {&scratch, sizeof(spoke)}};
    koshi_status status = problem->region_count ? list_spokes(&spokes) : KOSHI_OK;
    status = status == KOSHI_OK ? collect_with(&spokes, stepper, recording, run) : status;
    koshi_arena_release(&scratch);
    return status;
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
                    (output->scattered ? 0 : incident_at(answers->problem, 3 * field + a, at, false, frequency));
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
