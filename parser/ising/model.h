/* An input file of `kind: ising`, read and checked. */
#ifndef KOSHI_PARSER_ISING_MODEL_H
#define KOSHI_PARSER_ISING_MODEL_H

#include "kernels/ising/plan.h"
#include "parser/text/schema.h"

enum { KOSHI_ISING_PNG = 1, KOSHI_ISING_NPY = 2, KOSHI_ISING_TEXT = 4 };
enum { KOSHI_ISING_MAX_ROWS = 10000 };
#define KOSHI_ISING_MAX_STEPS 1e15
#define KOSHI_ISING_MAX_MAGNITUDE 1e100 /* of beta and the energies, whose products and squares must stay finite */

/* A stretch of a run under one beta and one field: a point of a schedule, or else the whole run. */
typedef struct {
    double beta; /* NaN for that of the file's own list */
    double field;
    int64_t first_step, warmup, steps;
    int stage; /* from 1; 0 without a schedule */
} koshi_ising_leg;

typedef struct {
    koshi_ising_setting setting; /* as the file gives it; koshi_ising_setting_of has the rest */
    koshi_values beta;           /* each gets `replicas` chains, which go through all the legs */
    KOSHI_LIST(koshi_ising_leg) legs;
    bool chooses_start, chooses_turns; /* the file leaves the way to equilibrium open */
    double boltzmann;
    int replicas;
    int64_t exchange_every; /* steps; 0 without tempering */
    const char *start_file; /* or NULL */

    unsigned snapshots;                                      /* formats, as bits */
    int frames;                                              /* of the animation; 0 for none */
    int64_t snapshot_every, series_every, correlation_every; /* steps; 0 if not asked for */
    int reach;                                               /* of correlations, in sites */
    bool histograms;
    koshi_position size_where, steps_where, warmup_where, start_where, tempering_where;
} koshi_ising_model;

/* Rows of results run through the legs of each temperature in turn. */
static inline int koshi_ising_row_count(const koshi_ising_model *model) {
    return model->beta.count * model->legs.count;
}

static inline bool koshi_ising_has_schedule(const koshi_ising_model *model) {
    return model->legs.items->stage > 0;
}

static inline int64_t koshi_ising_leg_end(const koshi_ising_leg *leg) {
    return leg->first_step + leg->warmup + leg->steps;
}

static inline int64_t koshi_ising_total_steps(const koshi_ising_model *model) {
    return koshi_ising_leg_end(&model->legs.items[model->legs.count - 1]);
}

#endif
