/* koshi-gui: serves the launcher's page to this machine's browser, and runs koshi for it. */
#include "gui/desktop.h"
#include "gui/launcher.h"
#include "solver/job.h"

#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: koshi gui [FILE or FOLDER] [--port N] [--no-browser]\n"
    "\n"
    "Works in FILE's folder, in FOLDER, or else in the current one.\n"
    "  --port N      listen on this port of 127.0.0.1; 0 picks a free one (default: 8754 if free)\n"
    "  --no-browser  only print the address\n";

enum { USUAL_PORT = 8754, ANY_PORT = 0, PORT_NOT_GIVEN = -1 };

typedef struct {
    const char *start;
    int port;
    bool no_browser;
} wishes;

static launcher app = {.lock = PTHREAD_MUTEX_INITIALIZER};
static atomic_int quit_signals;

static void on_quit_signal(int number) {
    (void)number;
    quit_signals++;
    app.quitting = true;
}

static koshi_status read_arguments(char **word, wishes *out, koshi_diagnostics *diag) {
    for (bool flags_ended = false; *word; word++) {
        if (flags_ended || (*word)[0] != '-') {
            if (out->start)
                return koshi_refuse(diag, KOSHI_NOWHERE, "'%s' is one argument too many; name one file", *word);
            out->start = *word;
        } else if (strcmp(*word, "--") == 0) {
            flags_ended = true;
        } else if (strcmp(*word, "--no-browser") == 0) {
            out->no_browser = true;
        } else if (strcmp(*word, "--port") == 0 || strncmp(*word, "--port=", 7) == 0) {
            const char *text = (*word)[6] ? *word + 7 : word[1] ? *++word : "";
            char *end;
            const long port = strtol(text, &end, 10);
            if (end == text || *end || port < 0 || port > 65535)
                return koshi_refuse(diag, KOSHI_NOWHERE, "--port got '%s'; give a whole number from 0 to 65535", text);
            out->port = (int)port;
        } else {
            return koshi_refuse(diag, KOSHI_NOWHERE, "'koshi gui' has no option %s; it takes --port N and --no-browser",
                                *word);
        }
    }
    return KOSHI_OK;
}

static koshi_status choose_folder(const char *start, koshi_diagnostics *diag) {
    if (!koshi_absolute_path(start, app.root))
        return koshi_refuse(diag, KOSHI_NOWHERE,
                            "cannot find '%s'; check the path, or leave it out to start from an example", start);
    if (koshi_inspect_path(app.root) == KOSHI_PATH_FILE) {
        char *name = app.root + (koshi_base_name(app.root) - app.root);
        snprintf(app.first_file, sizeof app.first_file, "%s", name);
        name[strchr(app.root, '/') == name - 1 ? 0 : -1] = '\0'; /* the root of a file system keeps its slash */
    }
    return KOSHI_OK;
}

static bool make_secret(char secret[SECRET_SIZE]) {
    unsigned char bytes[SECRET_SIZE / 2];
    if (!desktop_random(bytes, sizeof bytes))
        return false;
    for (size_t b = 0; b < sizeof bytes; b++)
        snprintf(secret + 2 * b, 3, "%02x", bytes[b]);
    return true;
}

static void announce(int port, bool with_browser) {
    printf("http://127.0.0.1:%d/?token=%s\n", port, app.token);
    fflush(stdout);
    fprintf(stderr, "koshi is working in %s. Press Ctrl-C here to quit.\n", app.root);
    char address[100];
    snprintf(address, sizeof address, "http://127.0.0.1:%d/?token=%s", port, app.ticket);
    if (with_browser && !desktop_open_browser(address))
        fprintf(stderr, "Open that address in a browser. From another machine, first: ssh -L %d:127.0.0.1:%d HOST\n",
                port, port);
}

static koshi_status serve(char **arguments, koshi_diagnostics *diag) {
    enum { PAUSE_MS = 50 };
    wishes wish = {.port = PORT_NOT_GIVEN};
    KOSHI_TRY(read_arguments(arguments, &wish, diag));
    KOSHI_TRY(choose_folder(wish.start ? wish.start : ".", diag));
    if (!koshi_find_companion("koshi", app.solver))
        return koshi_fail(diag, KOSHI_EIO, KOSHI_NOWHERE, "koshi is not beside koshi-gui; keep the two in one folder");
    if (!make_secret(app.token) || !make_secret(app.view_key) || !make_secret(app.ticket))
        return koshi_fail(diag, KOSHI_EIO, KOSHI_NOWHERE, "the system gave no random numbers; try again");
    desktop_on_quit(on_quit_signal);

    int port = wish.port == PORT_NOT_GIVEN ? USUAL_PORT : wish.port;
    struct MHD_Daemon *server = server_start(&app, &port);
    if (!server && wish.port == PORT_NOT_GIVEN) {
        port = ANY_PORT;
        server = server_start(&app, &port);
    }
    if (!server)
        return koshi_fail(diag, KOSHI_EIO, KOSHI_NOWHERE,
                          "cannot listen on port %d; choose another, or let --port 0 pick a free one", port);
    announce(port, !wish.no_browser);
    /* Set only now, so that the browser does not inherit them. */
    if (!koshi_set_variable("KOSHI_CONFINE", app.root) || !koshi_set_variable("KOSHI_PROGRESS_SECONDS", "0.1") ||
        !koshi_set_variable("KOSHI_PROGRESS_FORMAT", "tabs"))
        return koshi_fail(diag, KOSHI_ENOMEM, KOSHI_NOWHERE, "out of memory; close other programs");
    app.ready = true;
    while (!app.quitting) {
        tend_runs(&app, false);
        koshi_sleep(PAUSE_MS);
    }
    if (tend_runs(&app, true))
        fputs("Stopping the runs so that they can be resumed. Press Ctrl-C again not to wait for them.\n", stderr);
    do /* the first pause also lets the reply to Quit leave */
        koshi_sleep(4 * PAUSE_MS);
    while (tend_runs(&app, true) && quit_signals < 2);
    server_stop(server);
    koshi_arena_release(&app.preview_arena);
    return KOSHI_OK;
}

int main(int argc, char **argv) {
    if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "--version") == 0)) {
        fputs(argv[1][2] == 'h' ? usage : "koshi-gui " KOSHI_VERSION "\n", stdout);
        return 0;
    }
    static koshi_diagnostics diag;
    const koshi_status status = serve(argv + (argc > 0), &diag);
    if (status != KOSHI_OK)
        fprintf(stderr, "%s\n", diag.error);
    return status == KOSHI_OK ? 0 : status == KOSHI_EINPUT ? 2 : 1;
}
