/* The total field of each sample in the inner volumes, at one frequency at a time, with the sample's medium. */
#ifndef KOSHI_SOLVER_FDTD_INNER_FIELDS_H
#define KOSHI_SOLVER_FDTD_INNER_FIELDS_H

#include "mesher/cells/reader.h"
#include "mesher/plan/problem.h"
#include "postproc/fdtd/sums.h"

typedef struct {
    const koshi_problem *problem;
    const koshi_sums *sums;
    const koshi_recording *recording;
    koshi_arena *scratch;
    koshi_cell_reader cells;
    double frequency;
    float complex *values[6]; /* [component][slot of its patch], as the arrays hold them */
} koshi_inner_fields;

/* Loads nothing if that field is not monitored at this frequency. */
koshi_status koshi_load_inner_field(koshi_inner_fields *fields, int field, double frequency, bool *is_monitored);

static inline const koshi_patch *koshi_inner_patch(const koshi_inner_fields *fields, int component) {
    return &fields->problem->monitors.interiors[component / 3].patches[component % 3];
}

/* Visits the samples of a patch, declaring `at`. */
#define KOSHI_FOR_PATCH(at, patch)                                                                                     \
    KOSHI_FOR_BOX (at, (patch)->low,                                                                                   \
                   ((int[]){(patch)->low[0] + (patch)->size[0], (patch)->low[1] + (patch)->size[1],                    \
                            (patch)->low[2] + (patch)->size[2]}))

/* Zero outside the patch. */
double complex koshi_inner_value(const koshi_inner_fields *fields, int component, const int at[3]);

/* The stretch of an axis for which a sample stands. It ends at the walls. */
double koshi_sample_span(const koshi_axis *axis, bool centred, int index);

#endif
