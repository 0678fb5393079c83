/* libkoshi: build, check, write and solve koshi's models, and read their results. See docs/library.md.
 *
 * The library has no global state, prints nothing and never exits. Any number of threads may read, write out or solve
 * one document at once, as long as none changes it; a koshi_results serves one thread at a time. Text and paths are
 * UTF-8, and numbers have decimal points whatever the locale. */
#ifndef KOSHI_SOLVER_KOSHI_H
#define KOSHI_SOLVER_KOSHI_H

#include <stdbool.h>
#include <stddef.h>

#include "common/status.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#define KOSHI_API __attribute__((visibility("default")))
#define KOSHI_TEMPLATE __attribute__((format(printf, 3, 4)))
#else
#define KOSHI_API
#define KOSHI_TEMPLATE
#endif

/* Filled by every call that takes one; NULL may be passed instead. */
typedef struct {
    koshi_status status;
    char message[1020]; /* empty after success */
} koshi_error;

/* An array in memory, as NumPy would describe it. The last axis varies fastest. */
typedef struct {
    const char *type; /* "f4", "f8"; "i1" to "i8"; "u1" to "u8"; in results also "c8", a pair of floats */
    const void *data;
    int rank;
    size_t shape[8];
} koshi_ndarray;

KOSHI_API const char *koshi_version(void);

/* ---- Documents: an input file of any kind, in memory ---- */

typedef struct koshi_document koshi_document;

/* The caller owns *out, which is NULL on failure. `kind` is "fdtd", "ising" or "fit"; a file is YAML or .ofd. */
KOSHI_API koshi_status koshi_document_create(const char *kind, koshi_document **out, koshi_error *error);
KOSHI_API koshi_status koshi_document_load(const char *file, koshi_document **out, koshi_error *error);
KOSHI_API koshi_status koshi_document_copy(const koshi_document *document, koshi_document **out, koshi_error *error);
KOSHI_API void koshi_document_destroy(koshi_document *document); /* accepts NULL */

/* A `path` joins keys and list positions with points: "run.steps", "geometry.0.radius". Position -1 is the last, and a
 * backslash keeps a point inside a name. A `format` is YAML in which
 *     %g is a double, with all its digits;   %d is an int;   %% is a percent sign;
 *     %s is a text, as one whole value;      %p is a const koshi_ndarray *, which is copied.
 * An array stands in for a .npy file where the key names a file, and for a list elsewhere. Relative file names start
 * from the working folder.
 *
 * koshi_set replaces what is at `path`; with the path "" it sets each key of a map. koshi_add appends to a list.
 * A call that fails leaves the model as it was, and the document remembers the first such failure and refuses to be
 * copied, written or solved. So these calls need not be checked one by one. */
KOSHI_API koshi_status koshi_set(koshi_document *document, const char *path, const char *format, ...) KOSHI_TEMPLATE;
KOSHI_API koshi_status koshi_add(koshi_document *document, const char *path, const char *format, ...) KOSHI_TEMPLATE;
KOSHI_API koshi_status koshi_remove(koshi_document *document, const char *path);

/* The same for languages that cannot pass variable arguments. Only %p, which takes the next of `arrays`, and %% work.
 */
KOSHI_API koshi_status koshi_set_with(koshi_document *document, const char *path, const char *format,
                                      const koshi_ndarray *arrays, int array_count);
KOSHI_API koshi_status koshi_add_with(koshi_document *document, const char *path, const char *format,
                                      const koshi_ndarray *arrays, int array_count);

/* Hands over the remembered failure, if there is one, and forgets it. */
KOSHI_API koshi_status koshi_document_take_error(koshi_document *document, koshi_error *error);

/* What these give lasts until that part of the document changes. NULL, or -1, means that there is no such thing. */
KOSHI_API int koshi_get_count(const koshi_document *document, const char *path); /* entries of a list or map */
KOSHI_API bool koshi_is_map(const koshi_document *document, const char *path);
KOSHI_API const char *koshi_get_key(const koshi_document *document, const char *path, int index);
KOSHI_API const char *koshi_get_text(const koshi_document *document, const char *path);
KOSHI_API const koshi_ndarray *koshi_get_array(const koshi_document *document, const char *path);

/* Evaluates a number or an expression, in the document's `units`. */
KOSHI_API koshi_status koshi_get_number(const koshi_document *document, const char *path, double *out,
                                        koshi_error *error);

/* `function` hears each warning while the document is written, checked or solved. */
KOSHI_API void koshi_document_on_warning(koshi_document *document, void (*function)(void *listener, const char *text),
                                         void *listener);

/* Writes YAML, or OpenFDTD's format if `file` ends in .ofd. Arrays go beside it, as STEM-1.npy and so on. */
KOSHI_API koshi_status koshi_document_write(const koshi_document *document, const char *file, koshi_error *error);

/* The YAML as text. Fills `buffer` as snprintf does, and sets *length to the length of the whole. */
KOSHI_API koshi_status koshi_document_text(const koshi_document *document, char *buffer, size_t size, size_t *length,
                                           koshi_error *error);

/* ---- Solving ---- */

typedef struct koshi_results koshi_results;

/* Start from all zeros, which are the defaults; a NULL pointer to these means the same. */
typedef struct {
    const char *output;          /* the result folder; NULL for a temporary one, without plots */
    const char *device;          /* "auto", "cpu", "reference", "cuda[:N]" or "opencl[:N]" */
    const char *const *settings; /* "NAME=VALUE" for some of the `parameters`, ended by NULL */
    /* `share` runs from 0 to 1. Returning false cancels the run, which then ends with KOSHI_EINTERRUPTED. */
    bool (*on_progress)(void *listener, double share, const char *detail);
    void *listener;
    double checkpoint_s; /* seconds between checkpoints in `output`; 0 for the default, below 0 for none */
    int threads;         /* 0 for all processors */
    bool no_plots;
    bool resume;       /* go on from what an earlier run left in `output` */
    void *reserved[8]; /* for later versions */
} koshi_solve_options;

/* These do what `koshi check` and `koshi run` do. The caller owns *out, which is NULL on
 * failure; `out` itself may be NULL. Without an `output`, the results of koshi_validate hold only their headline. */
KOSHI_API koshi_status koshi_validate(const koshi_document *document, const koshi_solve_options *options,
                                      koshi_results **out, koshi_error *error);
KOSHI_API koshi_status koshi_solve(const koshi_document *document, const koshi_solve_options *options,
                                   koshi_results **out, koshi_error *error);

/* Likewise `koshi optimize` and `koshi refine`, for FDTD. The results are those of the best model, or the finest mesh.
 */
KOSHI_API koshi_status koshi_solve_optimized(const koshi_document *document, const koshi_solve_options *options,
                                             koshi_results **out, koshi_error *error);
KOSHI_API koshi_status koshi_solve_refined(const koshi_document *document, const koshi_solve_options *options,
                                           koshi_results **out, koshi_error *error);

/* ---- Results. All that these calls give belongs to the results, and lasts as long as they do. ---- */

/* Opens a folder that a run wrote, or one point of a sweep. */
KOSHI_API koshi_status koshi_results_open(const char *folder, koshi_results **out, koshi_error *error);
KOSHI_API void koshi_results_destroy(koshi_results *results); /* deletes a temporary folder; accepts NULL */

KOSHI_API const char *koshi_results_folder(const koshi_results *results);
KOSHI_API const char *koshi_results_headline(const koshi_results *results); /* what the command would print */

/* From summary.json, by path: "status", "warnings.0", "unknowns.tau.value". NULL, NaN or -1 if there is none. */
KOSHI_API const char *koshi_results_text(const koshi_results *results, const char *path);
KOSHI_API double koshi_results_number(const koshi_results *results, const char *path);
KOSHI_API int koshi_results_count(const koshi_results *results, const char *path);

typedef struct {
    const char *name;
    size_t count;
    const double *numbers;    /* NaN for a cell that is empty or holds text */
    const char *const *texts; /* NULL unless some cell holds text */
} koshi_column;

/* `table` is the name of a CSV file without its ending: "ports", "far_field", "observables", "fits". */
KOSHI_API koshi_status koshi_results_table(koshi_results *results, const char *table, const koshi_column **columns,
                                           int *count, koshi_error *error);
KOSHI_API koshi_status koshi_results_column(koshi_results *results, const char *table, const char *name,
                                            koshi_column *out, koshi_error *error);

/* `name` is that of a .npy file without its ending, such as "near_field_1". */
KOSHI_API koshi_status koshi_results_array(koshi_results *results, const char *name, koshi_ndarray *out,
                                           koshi_error *error);

typedef struct {
    int ports;
    size_t count;
    const double *frequencies; /* Hz, rising */
    const double *s;           /* [frequency][out][in][real, imaginary] */
    const double *impedances;  /* each port's reference, in ohm */
} koshi_network;

KOSHI_API koshi_status koshi_results_network(koshi_results *results, koshi_network *out, koshi_error *error);

#ifdef __cplusplus
}
#endif

#endif
