/* All that is kept of the measurements of one row. */
#ifndef KOSHI_POSTPROC_ISING_RECORD_H
#define KOSHI_POSTPROC_ISING_RECORD_H

#include "parser/ising/model.h"
#include "postproc/ising/energy_grid.h"
#include "postproc/ising/histogram.h"
#include "postproc/ising/series.h"

/* What a series or a histogram may be of: e, m, and for an antiferromagnet the staggered m with its sign. */
enum { KOSHI_ISING_TRACES = 3 };

/* Parts that the model does not call for stay empty. */
typedef struct {
    koshi_ising_series series;
    koshi_ising_energy_grid grid;
    koshi_ising_blocks correlations; /* of [axis][G, S][0 to reach], each a mean over the replicas */
    int reach, traces, histogram_count;
    koshi_ising_histogram *histograms;
    int64_t trace_every;
    double *trace;                          /* [measurement][replica][trace] */
    double exchanges_tried, exchanges_made; /* with the next colder temperature */
} koshi_ising_record;

/* Sets its shapes. It gets its memory from koshi_ising_allocate_record. */
koshi_ising_record koshi_ising_make_record(const koshi_ising_model *model, int row);
double koshi_ising_record_bytes(const koshi_ising_record *record);
koshi_status koshi_ising_allocate_record(koshi_arena *arena, koshi_ising_record *record);

/* `samples` is [replica][count], for the steps of the run from `first` on. Those past the row's end are ignored. */
void koshi_ising_record_batch(koshi_ising_record *record, int64_t first, int count, const koshi_ising_sample *samples);

/* All but the bins and the trace, once `measured` steps have been recorded. */
void koshi_ising_transfer_extras(koshi_archive *archive, koshi_ising_record *record, int64_t measured);
void koshi_ising_transfer_trace(koshi_archive *archive, koshi_ising_record *record, int64_t measured);

#endif
