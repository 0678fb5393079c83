#include "solver/fdtd/inner_fields.h"

koshi_status koshi_load_inner_field(koshi_inner_fields *fields, int field, double frequency, bool *is_monitored) {
    const int number = koshi_find_frequency(&fields->problem->monitors.interiors[field].frequencies, frequency);
    const double complex per_pulse = 1 / koshi_recorded_pulse(fields->recording, frequency);
    *is_monitored = number >= 0;
    fields->frequency = frequency;
    for (int component = 3 * field; component < 3 * field + 3 && number >= 0; component++) {
        const koshi_patch *patch = koshi_inner_patch(fields, component);
        const koshi_index slots = (koshi_index)patch->size[0] * patch->size[1] * patch->size[2];
        if (!fields->values[component])
            KOSHI_NEW(fields->scratch, fields->values[component], slots);
        float complex *values = fields->values[component];
        KOSHI_TRY(fields->sums->read(fields->sums->context, patch->offset + number * slots, slots, (float *)values));
        KOSHI_FOR_PATCH (at, patch) {
            float complex *value = &values[koshi_patch_slot(patch, at)];
            *value = (float complex)(*value * per_pulse +
                                     koshi_incident_of(fields->sums, fields->recording, component, at, frequency));
        }
    }
    return KOSHI_OK;
}

double complex koshi_inner_value(const koshi_inner_fields *fields, int component, const int at[3]) {
    const koshi_index slot = koshi_patch_slot(koshi_inner_patch(fields, component), at);
    return slot < 0 ? 0 : fields->values[component][slot];
}

double koshi_sample_span(const koshi_axis *axis, bool centred, int index) {
    const double *node = axis->nodes + index;
    return centred ? node[1] - node[0] : (node[index < axis->cells] - node[-(index > 0)]) / 2;
}
