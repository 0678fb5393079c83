/* HTTP: who may ask, which route answers, and the headers of the reply. Each connection has a thread. */
#include "gui/launcher.h"

#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#ifndef _WIN32
#include <netinet/in.h>
#endif

static koshi_status quit(request *call) {
    call->app->quitting = true;
    koshi_append(&call->body.text, "{}");
    return KOSHI_OK;
}

/* A path that ends in * takes all that begin so. Those under /view/ follow the view key, as /view/KEY/model does. */
static const struct route {
    const char *method, *path;
    koshi_status (*answer)(request *call);
} routes[] = {
    {"GET", "/", show_page},
    {"GET", "/api/setup", describe_setup},
    {"GET", "/api/examples", list_examples},
    {"POST", "/api/example", copy_example},
    {"GET", "/api/folder", list_folder},
    {"GET", "/api/file", read_document},
    {"POST", "/api/file", save_document},
    {"POST", "/api/outline", outline_document},
    {"POST", "/api/check", check_document},
    {"GET", "/api/runs", list_runs},
    {"POST", "/api/run", start_run},
    {"POST", "/api/stop", stop_run},
    {"GET", "/api/log", read_log},
    {"POST", "/api/quit", quit},
    {"GET", "/view/page/*", show_page_file},
    {"GET", "/view/model", show_preview},
    {"GET", "/view/results/*", show_result_file},
};

/* Nothing may come from elsewhere. A report runs its own script, but as a stranger to the page. */
static const char *const policies[] = {
    [POLICY_DATA] = "sandbox; default-src 'none'",
    [POLICY_PAGE] = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    [POLICY_REPORT] = "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; "
                      "style-src 'unsafe-inline'; img-src 'self' data:; form-action 'none'",
};

const char *argument(const request *call, const char *name) {
    const char *value = MHD_lookup_connection_value(call->connection, MHD_GET_ARGUMENT_KIND, name);
    return value ? value : "";
}

static const char *header(const request *call, const char *name) {
    return MHD_lookup_connection_value(call->connection, MHD_HEADER_KIND, name);
}

const char *media_type(const char *path) {
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".svg", "image/svg+xml"},
                                           {".png", "image/png"},
                                           {".gif", "image/gif"},
                                           {".json", "application/json"}};
    for (size_t t = 0; t < KOSHI_COUNT(types); t++)
        if (koshi_ends_with(path, types[t][0]))
            return types[t][1];
    return "application/octet-stream";
}

/* Takes the same time wherever the first difference lies. */
static bool is_secret(const char *text, size_t length, const char secret[SECRET_SIZE]) {
    if (length != SECRET_SIZE - 1)
        return false;
    unsigned difference = 0;
    for (size_t at = 0; at < length; at++)
        difference |= (unsigned char)(text[at] ^ secret[at]);
    return difference == 0;
}

/* Any port will do, since a tunnel may end on another. Any other name means that a foreign site points here. */
static bool is_loopback_name(const char *host) {
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t n = 0; host && n < KOSHI_COUNT(names); n++) {
        if (strncmp(host, names[n], strlen(names[n])) != 0)
            continue;
        const char *port = host + strlen(names[n]);
        return !port[0] || (port[0] == ':' && port[1] && !port[1 + strspn(port + 1, "0123456789")]);
    }
    return false;
}

static bool redeem_ticket(request *call, const char *offered) {
    launcher *app = call->app;
    pthread_mutex_lock(&app->lock);
    const bool valid = is_secret(offered, strlen(offered), app->ticket);
    if (valid)
        memset(app->ticket, 0, sizeof app->ticket);
    pthread_mutex_unlock(&app->lock);
    return valid;
}

/* Takes the view key out of *path. */
static koshi_status admit(request *call, const char **path) {
    const char *host = header(call, MHD_HTTP_HEADER_HOST), *origin = header(call, MHD_HTTP_HEADER_ORIGIN);
    if (!is_loopback_name(host))
        return deny(call, FORBIDDEN, "the launcher answers only as 127.0.0.1 or localhost; use the address it printed");
    if (origin && (strncmp(origin, "http://", 7) != 0 || strcmp(origin + 7, host) != 0))
        return deny(call, FORBIDDEN, "the request comes from another site; use the launcher's own page");
    if (strncmp(*path, "/view/", 6) == 0) {
        const char *key = *path + 6;
        if (is_secret(key, strcspn(key, "/"), call->app->view_key)) {
            KOSHI_NEED(*path = koshi_format(&call->arena, "/view%s", key + SECRET_SIZE - 1));
            return KOSHI_OK;
        }
    } else {
        const char *token = argument(call, "token");
        if (is_secret(token, strlen(token), call->app->token))
            return KOSHI_OK;
        if (strcmp(*path, "/") == 0 && redeem_ticket(call, token)) {
            call->code = MHD_HTTP_SEE_OTHER;
            KOSHI_NEED(call->redirect = koshi_format(&call->arena, "/?token=%s", call->app->token));
            return KOSHI_OK;
        }
    }
    return deny(call, FORBIDDEN, "the token is missing or out of date; open the whole address that koshi gui printed");
}

typedef struct {
    request call;
    const struct route *route;
} exchange;

/* Judges a request by its head, before any of its body is taken. */
static koshi_status find_route(exchange *talk, const char *method, const char *path) {
    request *call = &talk->call;
    KOSHI_TRY(admit(call, &path));
    const char *length = header(call, MHD_HTTP_HEADER_CONTENT_LENGTH);
    if (length && strtod(length, NULL) > MOST_REQUEST_BYTES)
        return deny(call, TOO_LARGE, "the text is over the launcher's limit of %d MiB; use 'koshi run' on it",
                    MOST_REQUEST_BYTES >> 20);
    for (const struct route *route = routes; route < routes + KOSHI_COUNT(routes); route++) {
        const size_t fixed = strcspn(route->path, "*");
        if (strcmp(method, route->method) == 0 && strncmp(path, route->path, fixed) == 0 &&
            (route->path[fixed] || !path[fixed])) {
            talk->route = route;
            KOSHI_NEED(call->rest = koshi_format(&call->arena, "%s", path + fixed));
            return KOSHI_OK;
        }
    }
    return deny(call, NOT_FOUND, "the launcher has no such page");
}

static enum MHD_Result reply(request *call, koshi_status status) {
    const char *bytes = call->body.text.data;
    size_t length = call->body.text.length;
    status = status == KOSHI_OK ? koshi_text_status(&call->body.text) : status;
    if (status != KOSHI_OK) {
        call->code = call->code ? call->code : status == KOSHI_EINPUT ? BAD_REQUEST : MHD_HTTP_INTERNAL_SERVER_ERROR;
        call->type = "text/plain; charset=utf-8";
        call->policy = POLICY_DATA;
        bytes = call->diag.error;
        length = strlen(bytes);
    }
    /* The request's arena outlives the sending. */
    struct MHD_Response *response = MHD_create_response_from_buffer(length, (void *)bytes, MHD_RESPMEM_PERSISTENT);
    if (!response)
        return MHD_NO;
    const char *const headers[][2] = {{"Content-Type", call->type ? call->type : "application/json"},
                                      {"Content-Security-Policy", policies[call->policy]},
                                      {"X-Content-Type-Options", "nosniff"},
                                      {"Referrer-Policy", "strict-origin"},
                                      {"Cache-Control", "no-store"},
                                      {"Location", call->redirect}};
    for (size_t h = 0; h < KOSHI_COUNT(headers); h++)
        if (headers[h][1])
            MHD_add_response_header(response, headers[h][0], headers[h][1]);
    const enum MHD_Result queued =
        MHD_queue_response(call->connection, call->code ? call->code : MHD_HTTP_OK, response);
    MHD_destroy_response(response);
    return queued;
}

/* Called for the head, for each piece of the body, and at the end. */
static enum MHD_Result on_request(void *app, struct MHD_Connection *connection, const char *path, const char *method,
                                  const char *version, const char *piece, size_t *piece_size, void **state) {
    (void)version;
    exchange *talk = *state;
    if (!talk) {
        if (!(*state = talk = calloc(1, sizeof *talk)))
            return MHD_NO;
        request *call = &talk->call;
        call->app = app;
        while (!call->app->ready)
            koshi_sleep(5);
        call->connection = connection;
        call->arena.diag = &call->diag;
        call->upload.arena = call->body.text.arena = &call->arena;
        koshi_append_bytes(&call->upload, "", 0);
        const koshi_status status = find_route(talk, method, path);
        return status == KOSHI_OK && !call->redirect ? MHD_YES : reply(call, status);
    }
    request *call = &talk->call;
    if (*piece_size == 0)
        return reply(call, call->upload.failed ? KOSHI_ENOMEM : talk->route->answer(call));
    if (call->upload.length + *piece_size > MOST_REQUEST_BYTES)
        return MHD_NO; /* a body that did not announce its size can only be cut off */
    koshi_append_bytes(&call->upload, piece, *piece_size);
    *piece_size = 0;
    return MHD_YES;
}

static void on_completion(void *app, struct MHD_Connection *connection, void **state,
                          enum MHD_RequestTerminationCode reason) {
    (void)app, (void)connection, (void)reason;
    exchange *talk = *state;
    if (talk)
        koshi_arena_release(&talk->call.arena);
    free(talk);
    *state = NULL;
}

struct MHD_Daemon *server_start(launcher *app, int *port) {
    enum { MOST_CONNECTIONS = 64, IDLE_SECONDS = 60, STACK_BYTES = 4 << 20 };
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)*port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    struct MHD_Daemon *server =
        MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION, (uint16_t)*port, NULL, NULL,
                         on_request, app, MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_NOTIFY_COMPLETED, on_completion,
                         NULL, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
                         (unsigned)IDLE_SECONDS, MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_BYTES, MHD_OPTION_END);
    const union MHD_DaemonInfo *info = server ? MHD_get_daemon_info(server, MHD_DAEMON_INFO_BIND_PORT) : NULL;
    if (info)
        *port = info->port;
    return server;
}

void server_stop(struct MHD_Daemon *server) {
    MHD_stop_daemon(server);
}
