/* What the launcher's parts share: its state, one request with its reply, and the routes. */
#ifndef KOSHI_GUI_LAUNCHER_H
#define KOSHI_GUI_LAUNCHER_H

#include "common/files.h"
#include "common/process.h"
#include "postproc/files/json.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MOST_REQUEST_BYTES = 8 << 20, MOST_ACTIVE_RUNS = 8, SECRET_SIZE = 33, NAME_SIZE = 256 };

#define RUNS_FOLDER "koshi-runs"

typedef struct {
    char folder[KOSHI_PATH_SIZE]; /* from the working folder; empty while the slot is free */
    char file[KOSHI_PATH_SIZE], command[16], device[32], threads[8];
    double started; /* seconds since 1970 */
    koshi_process process;
    bool stopping;
} active_run;

typedef struct {
    char root[KOSHI_PATH_SIZE];       /* the working folder, absolute */
    char solver[KOSHI_PATH_SIZE];     /* the koshi program */
    char first_file[KOSHI_PATH_SIZE]; /* to open at the start; may be empty */
    char token[SECRET_SIZE];
    char view_key[SECRET_SIZE]; /* only reads results, so reports, which may hold scripts, never see the token */
    atomic_bool ready;          /* requests wait for this */
    atomic_bool quitting;
    atomic_int checks_begun;

    pthread_mutex_t lock;     /* guards all below, and saving */
    char ticket[SECRET_SIZE]; /* stands for the token once: other users can read a browser's command line */
    active_run runs[MOST_ACTIVE_RUNS];
    koshi_arena preview_arena;
    koshi_text preview; /* the report of the latest check that drew the model */
} launcher;

typedef enum { POLICY_DATA, POLICY_PAGE, POLICY_REPORT } content_policy;

/* A route either fails, and its error is the reply, or fills `body.text`. */
typedef struct {
    launcher *app;
    struct MHD_Connection *connection;
    koshi_diagnostics diag;
    koshi_arena arena;
    koshi_text upload;
    const char *rest; /* of the path, after the route's prefix */
    unsigned code;    /* the HTTP status; 0 for the usual one */
    const char *type; /* NULL for JSON */
    content_policy policy;
    const char *redirect;
    koshi_json body;
} request;

enum { BAD_REQUEST = 400, FORBIDDEN = 403, NOT_FOUND = 404, CONFLICT = 409, TOO_LARGE = 413 };
#define deny(call, status, ...) ((call)->code = (status), koshi_refuse(&(call)->diag, KOSHI_NOWHERE, __VA_ARGS__))

/* server.c */
struct MHD_Daemon *server_start(launcher *app, int *port);
void server_stop(struct MHD_Daemon *server);
const char *argument(const request *call, const char *name); /* from the query; empty when absent */
const char *media_type(const char *path);

/* bundle.c: the page and the examples */
koshi_status show_page(request *call);
koshi_status show_page_file(request *call);
koshi_status append_page_file(request *call, const char *name);
koshi_status list_examples(request *call);
koshi_status copy_example(request *call);

/* documents.c */
koshi_status list_folder(request *call);
koshi_status read_document(request *call);
koshi_status save_document(request *call);
koshi_status show_result_file(request *call);

/* checks.c */
koshi_status describe_setup(request *call);
koshi_status outline_document(request *call);
koshi_status check_document(request *call);
koshi_status show_preview(request *call);

/* runs.c */
koshi_status list_runs(request *call);
koshi_status start_run(request *call);
koshi_status stop_run(request *call);
koshi_status read_log(request *call);
int tend_runs(launcher *app, bool stop_all); /* records those that have ended, and counts the others */

#endif
