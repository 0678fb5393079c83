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
    bool uses_all_gpus;
    int split[3];  /* zeros unless given */
    koshi_job job; /* its headline is printed at the end */
} invocation;

enum {
    OUTPUT = 1,
    DEVICE = 2,
    THREADS = 4,
    SET = 8,
    NO_PLOTS = 16,
    QUIET = 32,
    RESUME = 64,
    CHECKPOINT_EVERY = 128,
    SPLIT = 256,
    RUN_FLAGS = OUTPUT | DEVICE | THREADS | SET | NO_PLOTS | QUIET | RESUME | CHECKPOINT_EVERY | SPLIT,
    OWN_FLAGS = 512 /* the command reads its arguments itself */
};

typedef struct {
    const char *name;
    koshi_status (*perform)(invocation *call);
    int least_operands, most_operands;
    unsigned flags;
} command;

extern const command commands[]; /* up to one without a name */

koshi_status write_starter(invocation *call);  /* new_command.c */
koshi_status start_launcher(invocation *call); /* gui_command.c */

/* arguments.c: finds the command that the first of `arguments` names, and reads the rest into `call`. */
koshi_status read_arguments(invocation *call, char **arguments, const command **out);

#endif
