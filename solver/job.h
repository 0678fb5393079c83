/* One command on one input file: what the drivers of all kinds are given, and how they hand in their results. */
#ifndef KOSHI_SOLVER_JOB_H
#define KOSHI_SOLVER_JOB_H

#include "common/progress.h"
#include "common/team.h"
#include "kernels/device/device.h"
#include "parser/text/input.h"
#include "postproc/files/json.h"
#include "postproc/report/report.h"

#define KOSHI_VERSION "1.1.0"

enum { KOSHI_MOST_THREADS = 1024, KOSHI_USUAL_CHECKPOINT_S = 300 };

typedef struct {
    const char *output; /* the result folder; NULL for <stem>-results */
    bool is_temporary;  /* that folder goes once the results are read */
    koshi_device device;
    const char *const *settings; /* NAME=VALUE */
    int setting_count;
    bool plots;
    bool resume;         /* go on from what an earlier run left in the result folder */
    double checkpoint_s; /* seconds between checkpoints; 0 writes none, not even on an interruption */
    koshi_progress progress;
    const koshi_text *text; /* the input file's bytes, if they are in memory; its path then only names and places it */
    bool is_nameless;       /* that text was made in memory, and no file holds it */
    koshi_team *team;       /* other ranks to share the work with; may be NULL */
} koshi_options;

typedef struct {
    koshi_arena *arena; /* lives as long as the job; arena->diag takes errors and warnings */
    koshi_options options;
    koshi_input input;
    koshi_scope scope;
    koshi_text checksums; /* of the files that the input names, once taken: solver/named_files.h */
    koshi_folder folder;  /* from koshi_job_open_results */
    koshi_report report;  /* likewise */
    koshi_text headline;  /* the lines that the command line prints at the end */
    char device[200];     /* set by the driver: the back end's name, then its details */
    double started;       /* koshi_seconds() */
    double setup_s, solve_s;
    const char *study; /* "optimize" or "refine"; NULL for a plain run */
    bool only_draws;   /* it solves nothing, so its folder supersedes no results */
    bool has_summary;
    bool resumed; /* the folder holds an earlier run of this input, which this one continues */
    const struct koshi_assignment *helping; /* set if it does a share of another rank's job: solver/team/helpers.h */
    bool keeps_checkpoints;                 /* even though it is complete */
    const char *status;                     /* as the summary gives it, once there is one */
    struct koshi_sweep *sweep;              /* NULL unless this job is a point of a sweep */
    int point;                              /* its index there */
} koshi_job;

typedef struct koshi_sweeper koshi_sweeper; /* see solver/sweep.h */

/* What a kind of input supplies. Those from `post` on may be NULL. */
typedef struct {
    const koshi_table *schema;
    koshi_status (*run)(koshi_job *job);
    koshi_status (*check)(koshi_job *job);
    koshi_status (*post)(koshi_job *job);
    const koshi_sweeper *sweeper;
    /* Refuses checkpoints in `folder` from which the job cannot go on, before anything there has been changed. */
    koshi_status (*judge_checkpoints)(koshi_job *job, koshi_folder *folder);
} koshi_driver;

const koshi_driver *koshi_driver_for(koshi_kind kind);

/* The commands, in commands.c. Each fills `job`, which needs nothing but the release of its arena afterwards. */
koshi_status koshi_run(koshi_arena *arena, const char *path, const koshi_options *options, koshi_job *job);
koshi_status koshi_check(koshi_arena *arena, const char *path, const koshi_options *options, koshi_job *job);
koshi_status koshi_post(koshi_arena *arena, const char *folder, const char *path, const koshi_options *options,
                        koshi_job *job);

/* Reads the input, its units and its parameters. */
koshi_status koshi_job_load(koshi_arena *arena, const char *path, const koshi_options *options, koshi_job *job);

/* The copy of the input in a result folder; NULL if there is none. */
koshi_status koshi_find_stored_input(koshi_arena *arena, const koshi_folder *folder, const char **path);

/* Loads `path` with the settings that the run in `folder` was given. */
koshi_status koshi_job_load_stored(koshi_arena *arena, const koshi_folder *folder, const char *path,
                                   koshi_options options, koshi_job *job);

/* For --resume: opens the result folder and sets `resumed` if it holds a run of this input. */
koshi_status koshi_job_take_up_earlier_run(koshi_job *job, bool *is_complete);

/* For a search that has read its history back: it goes on in the same folder, unless it had finished there. */
koshi_status koshi_job_take_up_search(koshi_job *job);

/* Starts the result folder and copies the input there. Call it only once the input has passed every check and the
 * device is open: it moves earlier results aside. With `options.resume` it keeps the checkpoints of an earlier run of
 * the same input, deletes its results, and sets `resumed`. */
koshi_status koshi_job_open_results(koshi_job *job);

/* Where the results go; NULL when memory runs out. */
const char *koshi_job_results_path(const koshi_job *job);

/* Copies the input and the settings into the job's open folder, and starts its report. */
koshi_status koshi_job_store_input(koshi_job *job);

/* A forecast, to two digits: "0.88 s", "3.7 min", "33 h". */
koshi_label koshi_rough_duration(double seconds);

/* Adds to the job's device how many ranks shared its work. */
void koshi_job_name_team(koshi_job *job, int ranks);

/* Records that the job stopped `at` some point, such as "step 120", and says how to go on. */
koshi_status koshi_job_interrupted(koshi_diagnostics *diag, const char *at, bool has_checkpoint);

/* Writes report.html, then summary.json with the fields that all kinds share and those that `add_fields` adds.
 * A run that fails without calling this gets a summary that says so. Checkpoints go once the status is `complete` or
 * `converged`. */
typedef void koshi_summary_fields(koshi_json *json, const void *context);
koshi_status koshi_job_finish(koshi_job *job, const char *status, koshi_summary_fields *add_fields,
                              const void *context);

/* The status that a summary gives for a failure. */
const char *koshi_failure_name(koshi_status status);

/* The summary of a failed run is a courtesy: if it cannot be written, the first error still stands. */
void koshi_job_record_failure(koshi_job *job, koshi_status status);

#endif
