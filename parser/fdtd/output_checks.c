#include "parser/fdtd/output_checks.h"

#define REFUSE(record, key, ...)                                                                                       \
    koshi_refuse(model->scope.arena->diag, koshi_where((record)->origin.node, key), __VA_ARGS__)

static koshi_status require_own_runs(const koshi_model *model, const koshi_output *output, const char *key,
                                     int least_ports) {
    if (model->ports.count < least_ports)
        return REFUSE(output, key, "this needs %s; add to 'ports', or remove it",
                      least_ports > 1 ? "two ports or more" : "a port");
    if (koshi_run_count(model) < model->ports.count)
        return REFUSE(output, key, "this needs a run for each port; use 'excite: each'");
    return KOSHI_OK;
}

static koshi_status check_pairs(const koshi_model *model, const koshi_output *output) {
    const koshi_port_pair *pairs = output->pairs.items;
    if (output->type == KOSHI_MIXED_MODE && output->pairs.count == 0)
        return REFUSE(output, "type", "mixed-mode S needs its pairs; add pairs: [{positive: 1, negative: 2}]");
    for (int n = 0; n < 2 * output->pairs.count; n++) {
        const int port = pairs[n / 2].ports[n % 2];
        const char *key = n % 2 ? "negative" : "positive";
        if (port > model->ports.count)
            return REFUSE(&pairs[n / 2], key, "there is no port %d; the model has %d", port, model->ports.count);
        for (int earlier = 0; earlier < n; earlier++)
            if (pairs[earlier / 2].ports[earlier % 2] == port)
                return REFUSE(&pairs[n / 2], key, "port %d is in a pair already; name each port once", port);
        if (model->ports.items[port - 1].impedance != model->ports.items[pairs[n / 2].ports[0] - 1].impedance)
            return REFUSE(&pairs[n / 2], key, "the two ports of a pair have different impedances; make them equal");
    }
    return KOSHI_OK;
}

/* A mode's column of S needs only the runs of its own ports. */
static koshi_status require_driven_mode(const koshi_model *model, const koshi_output *output) {
    int driven = koshi_run_count(model);
    for (const koshi_port_pair *pair = output->pairs.items; pair && pair < output->pairs.items + output->pairs.count;
         pair++)
        driven -= (model->ports.items[pair->ports[0] - 1].amplitude != 0) !=
                  (model->ports.items[pair->ports[1] - 1].amplitude != 0);
    return driven > 0 ? KOSHI_OK
                      : REFUSE(output, "pairs", "no pair has a run for each of its ports; add both to 'excite'");
}

/* A step is mostly its low frequencies. */
static koshi_status check_step(const koshi_model *model, const koshi_output *output) {
    for (int port = 0; port < model->ports.count; port++)
        if (model->ports.items[port].type == KOSHI_PORT_WAVEGUIDE)
            return REFUSE(output, "type", "a waveguide passes no step; use 'type: group_delay'");
    if (model->lowest_frequency > 0.1001 * model->highest_frequency)
        return REFUSE(output, "type",
                      "a step needs a band that starts at %s or below, a tenth of its top; widen 'frequencies'",
                      koshi_with_prefix(model->highest_frequency / 10, "Hz").text);
    const double shortest = KOSHI_RISE_CYCLES / model->highest_frequency;
    if (output->rise_time > 0 && output->rise_time < 0.999 * shortest)
        return REFUSE(output, "rise_time",
                      "this band allows a rise time of %s or more; lengthen it, or raise the top frequency",
                      koshi_with_prefix(shortest, "s").text);
    return KOSHI_OK;
}

static koshi_status check_weights(const koshi_model *model, const koshi_output *output) {
    bool drives = false;
    KOSHI_TRY(require_own_runs(model, output, "weights", 1));
    if (output->weights.count != model->ports.count)
        return REFUSE(output, "weights",
                      "there are %d weights for %d ports; give one for each, with 0 for an idle port",
                      output->weights.count, model->ports.count);
    for (int port = 0; port < output->weights.count; port++)
        drives = drives || output->weights.items[port].amplitude != 0;
    return drives ? KOSHI_OK : REFUSE(output, "weights", "every weight is 0; drive a port");
}

static koshi_status check_interior(const koshi_model *model, const koshi_output *output) {
    enum { MOST_MASSES = 8 };
    bool has_tissue = false;
    if (model->openfdtd)
        return REFUSE(output, "type", "OpenFDTD's rules give no such output; remove 'rules'");
    if (output->masses.count > MOST_MASSES)
        return REFUSE(output, "masses", "there are %d masses; give at most %d", output->masses.count, MOST_MASSES);
    for (int s = 0; s < model->geometry.count; s++)
        has_tissue = has_tissue || model->materials.items[model->geometry.items[s].material_number].density > 0;
    if (output->type == KOSHI_SAR && !has_tissue)
        return REFUSE(output, "type", "SAR needs tissue; give a shape's material its 'density', such as 1000");
    return KOSHI_OK;
}

koshi_status koshi_check_output(const koshi_model *model, const koshi_output *output) {
    if (output->type >= KOSHI_LOSSES && output->type <= KOSHI_SURFACE_CURRENT)
        return check_interior(model, output);
    if (koshi_given(&output->origin, "weights"))
        KOSHI_TRY(check_weights(model, output));
    if (output->correlation)
        KOSHI_TRY(require_own_runs(model, output, "correlation", 2));
    if (!koshi_is_network_output(output))
        return KOSHI_OK;
    if (model->together || model->ports.count == 0 || output->type == KOSHI_BANDS)
        KOSHI_TRY(require_own_runs(model, output, "type", 1));
    KOSHI_TRY(check_pairs(model, output));
    KOSHI_TRY(require_driven_mode(model, output));
    return output->type == KOSHI_TDR ? check_step(model, output) : KOSHI_OK;
}
