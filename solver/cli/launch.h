/* How the program was started: alone, or as one rank of a team. */
#ifndef KOSHI_SOLVER_CLI_LAUNCH_H
#define KOSHI_SOLVER_CLI_LAUNCH_H

#include "solver/cli/terminal.h"

/* koshi-mpi has these two, and the plain program does not. Only rank 0 returns from the first: the others serve it, and
 * exit when it calls the second. */
__attribute__((weak)) koshi_team *launch_ranks(int *argc, char ***argv);
__attribute__((weak)) void launch_end_ranks(koshi_team *team);

/* Gives the options the team, which may be NULL, and each rank its share of the processors. */
void launch_adopt_team(koshi_team *team, koshi_options *options);

/* For --device cuda:all and opencl:all: a team with a thread for each GPU, if there are several. */
koshi_status launch_on_all_gpus(terminal *screen, koshi_options *options);
void launch_end_gpus(void);

/* Checks and notes how many ranks the user wants along x, y and z. */
koshi_status launch_set_split(terminal *screen, const koshi_options *options, const int split[3]);

#endif
