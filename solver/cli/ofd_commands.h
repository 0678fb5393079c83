/* koshi under the names of OpenFDTD's programs. */
#ifndef KOSHI_SOLVER_CLI_OFD_COMMANDS_H
#define KOSHI_SOLVER_CLI_OFD_COMMANDS_H

#include "common/team.h"

/* Whether the program was started as ofd, ofd_cuda, ofd_post, ofd_mpi or ofd_cuda_mpi. */
bool ofd_is_program_name(const char *path);

int ofd_main(char **arguments, koshi_team *team); /* `team` may be NULL */

#endif
