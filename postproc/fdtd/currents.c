#include "postproc/fdtd/currents.h"

#include "postproc/fdtd/budget.h"
#include "postproc/fdtd/chart.h"
#include "postproc/fdtd/interior.h"

static bool map_holds(const koshi_current_map *map, const koshi_facet *facet) {
    bool holds = true;
    for (int a = 0; a < 3; a++)
        holds = holds && facet->low[a] >= map->low[a] && facet->high[a] <= map->high[a];
    return holds;
}

static koshi_facet edge_facet(const koshi_metal_edge *edge) {
    koshi_facet facet = {0, {edge->at[0], edge->at[1], edge->at[2]}, {edge->at[0], edge->at[1], edge->at[2]}};
    facet.high[edge->axis]++;
    return facet;
}

koshi_status koshi_fill_current_map(const koshi_answers *answers, koshi_current_map *map) {
    const koshi_recorded_metal *metal = &answers->recording->interior.metal;
    const koshi_output *output = map->output;
    koshi_output_nodes(&answers->recording->mesh, output, true, map->low, map->high);
    KOSHI_NEED(map->currents =
                   koshi_allocate(answers->arena, (size_t)output->frequencies.count, sizeof(float complex *)));
    for (int f = 0, recorded; f < output->frequencies.count; f++) {
        KOSHI_TRY(koshi_find_recorded(answers, output, &metal->frequencies, output->frequencies.values[f], &recorded));
        map->currents[f] = answers->recording->runs[map->run].currents + (size_t)recorded * (size_t)metal->edges.count;
    }
    for (int n = 0; n < metal->edges.count; n++) {
        const koshi_facet facet = edge_facet(&metal->edges.items[n]);
        if (map_holds(map, &facet))
            KOSHI_APPEND(answers->arena, map->edges.items, map->edges.count, n);
    }
    if (map->edges.count == 0)
        koshi_warn(answers->arena->diag, output->origin.node->where,
                   "there is no metal here to carry a current; check the output's plane and ranges");
    return KOSHI_OK;
}

/* The size of the current on face or wire number `n`; NaN if the map does not show it. */
static double size_on(const koshi_recorded_metal *metal, const koshi_current_map *map, const float complex *currents,
                      bool of_wires, int n, koshi_facet *facet) {
    if (of_wires) {
        *facet = edge_facet(&metal->edges.items[n]);
        return metal->edges.items[n].width == 0 && map_holds(map, facet) ? cabsf(currents[n]) : NAN;
    }
    const koshi_metal_face *face = &metal->faces.items[n];
    for (int a = 0; a < 3; a++) {
        facet->low[a] = face->at[a];
        facet->high[a] = face->at[a] + (a != face->normal);
    }
    double power = 0;
    for (int along = 0; along < 2; along++) {
        const int *pair = face->edges[along];
        power += koshi_power((currents[pair[0]] + currents[pair[1]]) /
                             (metal->edges.items[pair[0]].width + metal->edges.items[pair[1]].width));
    }
    return map_holds(map, facet) ? sqrt(power) : NAN;
}

koshi_status koshi_picture_currents(const koshi_answers *answers, const koshi_current_map *map, int frequency,
                                    bool of_wires, int levels, koshi_current_picture *out) {
    static const char *const quantities[2][2] = {{"|J| (A/m)", "|J| (dB re 1 A/m)"}, {"|I| (A)", "|I| (dB re 1 A)"}};
    const koshi_recorded_metal *metal = &answers->recording->interior.metal;
    const koshi_output *output = map->output;
    const int count = of_wires ? metal->edges.count : metal->faces.count;
    koshi_facet facet;
    double peak = 1e-12;
    for (int n = 0; n < count; n++)
        peak = fmax(peak, size_on(metal, map, map->currents[frequency], of_wires, n, &facet));
    *out = (koshi_current_picture){.quantity = quantities[of_wires][output->decibels],
                                   .title = of_wires ? "Current on wires" : "Surface current"};
    koshi_scale_ends(output, output->decibels ? koshi_decibels(peak * peak) : peak, 40, out->range);
    for (int n = 0; n < count; n++) {
        const double size = size_on(metal, map, map->currents[frequency], of_wires, n, &facet);
        if (isnan(size))
            continue;
        const double shown = output->decibels ? koshi_decibels(size * size) : size;
        facet.material =
            (int)fmax(0, fmin(levels - 1, levels * (shown - out->range[0]) / (out->range[1] - out->range[0])));
        KOSHI_APPEND(answers->arena, out->facets.items, out->facets.count, facet);
    }
    return KOSHI_OK;
}
