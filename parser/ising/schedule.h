/* Temperatures, and the stages of `schedule` as the legs of a run. */
#ifndef KOSHI_PARSER_ISING_SCHEDULE_H
#define KOSHI_PARSER_ISING_SCHEDULE_H

#include "parser/ising/model.h"

typedef struct {
    koshi_origin origin;
    koshi_values beta, temperature, field;
    int64_t warmup, steps;
} koshi_ising_stage;

extern const koshi_table koshi_ising_stage_table;

enum { KOSHI_ISING_LEAST_WARMUP = 10 };
int64_t koshi_ising_usual_warmup(int64_t steps);

/* The `beta` or the `temperature` of the map `node`, as betas; none if it has neither. */
koshi_status koshi_ising_read_betas(koshi_diagnostics *diag, const koshi_node *node, koshi_values beta,
                                    koshi_values temperature, double boltzmann, koshi_values *out);

/* Makes the model's legs. It must have its setting, and any betas of its own; if it has none, it gets the first. */
koshi_status koshi_ising_lay_out_legs(koshi_arena *arena, const koshi_ising_stage *stages, int count, bool gives_warmup,
                                      koshi_ising_model *model);

#endif
