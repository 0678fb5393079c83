/* How each chain starts and moves, where the file leaves that open. */
#ifndef KOSHI_PARSER_ISING_DYNAMICS_H
#define KOSHI_PARSER_ISING_DYNAMICS_H

#include "parser/ising/model.h"

/* All that fixes the first replica of a row, with the warm-up and the steps of its own leg. */
koshi_ising_setting koshi_ising_setting_of(const koshi_ising_model *model, int row);

/* Makes it the model of a run that began under release 1, whose chains must go on as they were. */
void koshi_ising_keep_plain_dynamics(koshi_ising_model *model);

/* Reads `start_file`, if there is one, from beside `input_path`. */
koshi_status koshi_ising_read_start(koshi_arena *arena, const char *input_path, koshi_ising_model *model);

#endif
