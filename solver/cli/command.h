/* What a subcommand of koshi is, and what it is given. */
#ifndef KOSHI_SOLVER_CLI_COMMAND_H
#define KOSHI_SOLVER_CLI_COMMAND_H

#include "solver/cli/terminal.h"

typedef struct {
    terminal screen;
    koshi_options options;
    const char *operands[2];
    int operand_count;
    char **arguments; /* all that follow the command's name, up to a NULL */
    koshi_job job;    /* its headline is printed at the end */
} invocation;

enum {
    OUTPUT = 1,
    DEVICE = 2,
    THREADS = 4,
    SET = 8,
    NO_PLOTS = 16,
    QUIET = 32,
    RESUME = 64,
    RUN_FLAGS = OUTPUT | DEVICE | THREADS | SET | NO_PLOTS | QUIET | RESUME,
    OWN_FLAGS = 1024 /* the command reads its arguments itself */
};

typedef struct {
    const char *name;
    koshi_status (*perform)(invocation *call);
    int least_operands, most_operands;
    unsigned flags;
} command;

/* Each is defined in a file of its own. */
extern const command optimize_command, refine_command, schema_command, new_command, gui_command;

#endif
