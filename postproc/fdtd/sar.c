#include "postproc/fdtd/sar.h"

#include "postproc/fdtd/budget.h"
#include "postproc/fdtd/interior.h"
#include "postproc/fdtd/mass_average.h"

static koshi_sar_peak peak_at(const koshi_tissue *tissue, const float *values, size_t cell) {
    koshi_sar_peak peak = {values[cell]};
    for (int a = 2; a >= 0; a--) {
        const size_t size = (size_t)(tissue->high[a] - tissue->low[a]);
        peak.at[a] = tissue->low[a] + (int)(cell % size);
        cell /= size;
    }
    return peak;
}

static koshi_status fill_layer(const koshi_answers *answers, koshi_sar_request request, float *values, size_t *peak) {
    if (request.mass > 0) {
        koshi_arena scratch = {.diag = answers->arena->diag};
        const koshi_status status = koshi_average_sar(&scratch, &request, values, peak);
        koshi_arena_release(&scratch);
        return status;
    }
    *peak = 0;
    for (size_t cell = 0; cell < koshi_tissue_cells(request.tissue); cell++) {
        const bool is_tissue = koshi_is_tissue(request.tissue, cell);
        values[cell] = is_tissue ? request.absorbed[cell] / request.tissue->masses[cell] : NAN;
        *peak = is_tissue && !(values[*peak] >= values[cell]) ? cell : *peak;
    }
    return KOSHI_OK;
}

static koshi_status fill_frequency(const koshi_answers *answers, koshi_sar *sar, int f) {
    const koshi_recording *recording = answers->recording;
    const koshi_tissue *tissue = &recording->interior.tissue;
    const koshi_output *output = sar->output;
    const size_t cells = koshi_tissue_cells(tissue);
    int recorded;
    double ports[2];
    KOSHI_TRY(koshi_find_recorded(answers, output, &tissue->frequencies, output->frequencies.values[f], &recorded));
    koshi_port_powers(answers, sar->run, output->frequencies.values[f], ports);
    const double scale = recording->ports.count == 0 ? 1 : ports[0] > 0 ? 1 / ports[0] : NAN;
    const float *absorbed = recording->runs[sar->run].absorbed + (size_t)recorded * cells;
    for (size_t cell = 0; cell < cells; cell++)
        sar->absorbed[f] += scale * absorbed[cell];
    for (int layer = 0; layer <= output->masses.count; layer++) {
        const double mass = layer ? output->masses.values[layer - 1] : 0;
        float *values = sar->values + koshi_sar_layer(sar, f, layer) * cells;
        size_t peak;
        KOSHI_TRY(fill_layer(answers, (koshi_sar_request){&recording->mesh, tissue, absorbed, mass, answers->threads},
                             values, &peak));
        if (layer && isnan(values[peak]))
            koshi_warn(answers->arena->diag, koshi_where(output->origin.node, "masses"),
                       "there is %.3g g of tissue, too little for an average over %g g; give smaller 'masses'",
                       1e3 * sar->mass, 1e3 * mass);
        for (size_t cell = 0; cell < cells; cell++)
            values[cell] = (float)(scale * values[cell]);
        sar->peaks[koshi_sar_layer(sar, f, layer)] = peak_at(tissue, values, peak);
    }
    return KOSHI_OK;
}

koshi_status koshi_fill_sar(const koshi_answers *answers, koshi_sar *sar) {
    const koshi_tissue *tissue = &answers->recording->interior.tissue;
    const koshi_output *output = sar->output;
    const size_t layers = koshi_sar_layer(sar, output->frequencies.count, 0);
    KOSHI_NEW(answers->arena, sar->values, layers * koshi_tissue_cells(tissue));
    KOSHI_NEW(answers->arena, sar->peaks, layers);
    KOSHI_NEW(answers->arena, sar->absorbed, output->frequencies.count);
    for (size_t cell = 0; cell < koshi_tissue_cells(tissue); cell++)
        sar->mass += tissue->masses[cell];
    for (int f = 0; f < output->frequencies.count; f++)
        KOSHI_TRY(fill_frequency(answers, sar, f));
    return KOSHI_OK;
}
