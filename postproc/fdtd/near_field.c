#include "postproc/fdtd/near_field.h"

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
    koshi_output_nodes(&answers->recording->mesh, output, true, out->low, out->high);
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
                    (output->scattered ? 0
                     : answers->recording->has_exact_wave
                         ? answers->recording->runs[run].incident[number][index]
                         : koshi_incident_phasor(answers->recording, 3 * field + a, at, false, frequency));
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
