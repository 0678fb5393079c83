/* The command line's side of a job: warnings, the progress bar, signals and the exit status. */
#ifndef KOSHI_SOLVER_CLI_TERMINAL_H
#define KOSHI_SOLVER_CLI_TERMINAL_H

#include "solver/job.h"

typedef struct {
    koshi_diagnostics diag;
    koshi_arena arena;
    bool quiet;
    bool bar_showing;
    bool tabulates;                  /* progress, for another program to read */
    double log_interval;             /* seconds between progress lines in a log; 0 for the default */
    double first_share;              /* a resumed run starts part of the way */
    double first_report, last_shown; /* koshi_seconds() */
} terminal;

/* Sets up `screen`, which starts zeroed, and gives the default options, reporting to it. */
koshi_options terminal_open(terminal *screen);

/* Makes a signal ask the run to stop, as SIGINT and SIGTERM do. */
void terminal_stop_on(int signal_number);

/* Prints the job's headline or its error, releases the arena, and gives the exit status. `job` may be NULL. */
int terminal_close(terminal *screen, koshi_status status, const koshi_job *job);

/* A whole number from `min` to `max` that follows `flag`. */
koshi_status terminal_number(terminal *screen, const char *flag, const char *text, int min, int max, int *out);

/* A time of zero or more that follows `flag`. */
koshi_status terminal_seconds(terminal *screen, const char *flag, const char *text, double *out);

#endif
