/* Other programs, started without a shell. A name without a folder is looked for on the PATH. */
#ifndef KOSHI_COMMON_PROCESS_H
#define KOSHI_COMMON_PROCESS_H

#include "common/system.h"

#include <stdint.h>

typedef struct {
    intptr_t id;
    void *stop_event; /* Windows */
} koshi_process;

typedef struct {
    const char *const *arguments; /* the program first, NULL last */
    const char *folder;
    FILE *input, *output; /* NULL for none; `output` takes standard error too */
    bool sheltered;       /* from Ctrl-C at this program's terminal */
} koshi_launch;

bool koshi_start_process(const koshi_launch *launch, koshi_process *process);

enum { KOSHI_PROGRAM_MISSING = -1, KOSHI_PROGRAM_CRASHED = -2, KOSHI_PROGRAM_RUNNING = -3 };

/* The exit status, or one of the above. Unless it is RUNNING, the process is gone and must not be named again. */
int koshi_process_status(koshi_process *process, bool wait);

void koshi_interrupt_process(const koshi_process *process); /* koshi takes this as Ctrl-C */
void koshi_kill_process(const koshi_process *process);

/* Lets another program take this one's place, terminal and exit status. Returns only if it cannot be started. */
void koshi_hand_over(const char *const arguments[]);

/* Runs a program in `folder` and returns its status. The start of what it printed is left in `output`. */
int koshi_run_program(const char *const arguments[], const char *folder, const char *input, char *output,
                      size_t output_size);

/* The path of another of koshi's programs, which are installed side by side. False if it is not there. */
bool koshi_find_companion(const char *name, char path[KOSHI_PATH_SIZE]);

#endif
