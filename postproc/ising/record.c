#include "postproc/ising/record.h"

#include "parser/ising/dynamics.h"

#include <math.h>

/* Past this many, the temperatures themselves make a smooth curve. */
enum { MOST_REWEIGHTED = 1000 };

koshi_ising_record koshi_ising_make_record(const koshi_ising_model *model, int row) {
    const koshi_ising_setting setting = koshi_ising_setting_of(model, row);
    const koshi_ising_leg *leg = &model->legs.items[row % model->legs.count];
    koshi_ising_record record = {koshi_ising_make_series(&setting, model->replicas), .reach = model->reach,
                                 .traces = KOSHI_ISING_TRACES - (setting.coupling >= 0),
                                 .trace_every = model->series_every};
    record.series.first_step = leg->first_step;
    record.series.stage = leg->stage;
    record.histogram_count = model->histograms ? record.traces : 0;
    record.grid.spacing = fmax(fabs(setting.coupling), fabs(setting.field)) / 8;
    if (!leg->stage && model->beta.count > 1 && model->beta.count <= MOST_REWEIGHTED && record.grid.spacing > 0)
        record.grid.blocks.width = (size_t)KOSHI_ISING_NODES * KOSHI_ISING_MOMENTS;
    if (model->correlation_every)
        record.correlations.width = (size_t)record.series.lattice.dimensions * 2 * (model->reach + 1);
    return record;
}

static double trace_length(const koshi_ising_record *record, int64_t measured) {
    const int64_t measurements = record->trace_every ? measured / record->trace_every : 0;
    return (double)measurements * record->series.replicas * record->traces;
}

double koshi_ising_record_bytes(const koshi_ising_record *record) {
    const double sums = KOSHI_ISING_BLOCKS * (double)(record->grid.blocks.width + record->correlations.width);
    return (double)koshi_ising_bin_bytes(&record->series) +
           record->histogram_count * (double)sizeof *record->histograms +
           (sums + trace_length(record, record->series.setting.steps)) * sizeof(double);
}

/* Of e. A flip changes the bond sum by 4 unless the lattice has edges. In a field the levels are uneven. */
static double energy_spacing(const koshi_ising_series *series) {
    const double bonds = (series->lattice.boundary == KOSHI_ISING_OPEN ? 2 : 4) * fabs(series->setting.coupling),
                 field = 2 * fabs(series->setting.field);
    const double spacing = bonds > 0 ? bonds : field > 0 ? field : 1;
    return spacing / (double)series->lattice.sites;
}

koshi_status koshi_ising_allocate_record(koshi_arena *arena, koshi_ising_record *record) {
    KOSHI_TRY(koshi_ising_allocate_bins(arena, &record->series));
    if (record->grid.blocks.width)
        KOSHI_NEW(arena, record->grid.blocks.sums, KOSHI_ISING_BLOCKS * record->grid.blocks.width);
    if (record->correlations.width)
        KOSHI_NEW(arena, record->correlations.sums, KOSHI_ISING_BLOCKS * record->correlations.width);
    if (record->trace_every)
        KOSHI_NEW(arena, record->trace, trace_length(record, record->series.setting.steps));
    if (record->histogram_count)
        KOSHI_NEW(arena, record->histograms, record->histogram_count);
    for (int h = 0; h < record->histogram_count; h++)
        record->histograms[h].spacing = h ? 2 / (double)record->series.lattice.sites : energy_spacing(&record->series);
    return KOSHI_OK;
}

/* One step of all replicas, `stride` apart. Going step by step makes the sums the same however the batches fall. */
static void record_step(koshi_ising_record *record, int64_t measured, const koshi_ising_sample *samples, int stride) {
    const koshi_ising_series *series = &record->series;
    koshi_ising_energy_grid *grid = &record->grid;
    if (grid->blocks.taken == 0)
        grid->middle = koshi_ising_energy(series, samples);
    double *block = grid->blocks.width ? koshi_ising_next_block(&grid->blocks) : NULL;
    double *trace = record->trace_every && (measured + 1) % record->trace_every == 0
                        ? record->trace + (size_t)trace_length(record, measured)
                        : NULL;
    const double per_site = 1 / (double)series->lattice.sites;
    for (int replica = 0; replica < series->replicas; replica++, samples += stride) {
        const double energy = koshi_ising_energy(series, samples),
                     order = koshi_ising_order_sum(series, samples) * per_site;
        const double values[KOSHI_ISING_TRACES] = {
            energy * per_site, (double)(2 * samples->ups - series->lattice.sites) * per_site, order};
        if (block)
            koshi_ising_add_to_grid(grid, block, energy, fabs(order));
        for (int k = 0; k < KOSHI_ISING_TRACES && k < record->histogram_count; k++)
            koshi_ising_count_value(&record->histograms[k], values[k]);
        for (int k = 0; trace && k < KOSHI_ISING_TRACES && k < record->traces; k++)
            *trace++ = values[k];
    }
}

void koshi_ising_record_batch(koshi_ising_record *record, int64_t first, int count, const koshi_ising_sample *samples) {
    koshi_ising_series *series = &record->series;
    first -= series->first_step;
    for (int replica = 0; replica < series->replicas; replica++)
        koshi_ising_add_samples(series, replica, first, count, samples + (size_t)replica * count);
    for (int s = 0; s < count && (record->grid.blocks.width || record->histogram_count || record->trace_every); s++) {
        const int64_t measured = first + s - series->setting.warmup;
        if (measured >= 0 && measured < series->setting.steps)
            record_step(record, measured, samples + s, count);
    }
}

void koshi_ising_transfer_extras(koshi_archive *archive, koshi_ising_record *record, int64_t measured) {
    const double least_spacing = record->grid.spacing;
    KOSHI_ARCHIVE(archive, record->grid.middle);
    KOSHI_ARCHIVE(archive, record->grid.spacing);
    bool is_sound =
        isfinite(record->grid.middle) && isfinite(record->grid.spacing) && record->grid.spacing >= least_spacing;
    koshi_ising_transfer_blocks(archive, &record->grid.blocks, measured);
    koshi_ising_transfer_blocks(archive, &record->correlations, measured);
    for (int h = 0; h < record->histogram_count; h++) {
        koshi_ising_histogram *histogram = &record->histograms[h];
        KOSHI_ARCHIVE(archive, histogram->origin);
        KOSHI_ARCHIVE(archive, histogram->values_per_bin);
        KOSHI_ARCHIVE(archive, histogram->counts);
        is_sound = is_sound && isfinite(histogram->origin / histogram->spacing) && histogram->values_per_bin >= 0;
    }
    KOSHI_ARCHIVE(archive, record->exchanges_tried);
    KOSHI_ARCHIVE(archive, record->exchanges_made);
    if (!is_sound)
        archive->status = KOSHI_EIO;
}

void koshi_ising_transfer_trace(koshi_archive *archive, koshi_ising_record *record, int64_t measured) {
    koshi_archive_bytes(archive, record->trace, (size_t)trace_length(record, measured) * sizeof(double));
}
