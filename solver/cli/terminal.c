#include "solver/cli/terminal.h"

#include "common/switches.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

static volatile sig_atomic_t caught_signal;

/* The first signal asks the run to stop. A second Ctrl-C ends the process; batch systems repeat the others unasked. */
static void on_signal(int number) {
    caught_signal = number;
    signal(number, number == SIGINT ? SIG_DFL : on_signal);
}

void terminal_stop_on(int signal_number) {
    signal(signal_number, on_signal);
}

static void clear_bar(terminal *screen) {
    if (screen->bar_showing)
        fputs("\r\033[K", stderr);
    screen->bar_showing = false;
}

static void print_warning(void *listener, const char *message) {
    clear_bar(listener);
    fprintf(stderr, "%s\n", message);
}

static void print_note(void *listener, const char *message) {
    const terminal *screen = listener;
    if (!screen->quiet)
        print_warning(listener, message);
}

static koshi_label time_left(double elapsed, double first_share, double share) {
    koshi_label label = {""};
    const double seconds = share > first_share + 0.001 ? elapsed * (1 - share) / (share - first_share) : 0;
    if (seconds >= 5400)
        snprintf(label.text, sizeof label.text, ", %.1f h left", seconds / 3600);
    else if (seconds >= 90)
        snprintf(label.text, sizeof label.text, ", %.0f min left", seconds / 60);
    else if (seconds >= 0.5)
        snprintf(label.text, sizeof label.text, ", %.0f s left", seconds);
    return label;
}

static bool show_progress(void *listener, koshi_progress_report report) {
    enum { BAR_WIDTH = 20 };
    terminal *screen = listener;
    const double now = koshi_seconds(), share = report.share;
    if (screen->first_report == 0) {
        screen->first_report = screen->last_shown = now;
        screen->first_share = share;
    }
    const double elapsed = now - screen->first_report;
    const bool interactive =
        !screen->quiet && !screen->tabulates && now - screen->last_shown >= 0.1 && koshi_is_terminal(stderr);
    /* A log gets a line every few seconds at first, then ever more rarely. */
    const double log_interval = screen->log_interval > 0 ? screen->log_interval + elapsed / 1000 : 5 + elapsed / 4;
    if (screen->quiet || (!interactive && now - screen->last_shown < log_interval))
        return !caught_signal;
    screen->last_shown = now;
    const koshi_label left = time_left(elapsed, screen->first_share, share);
    if (screen->tabulates) {
        fprintf(stderr, "progress\t%.4f\t%s\t%.12g\t%.6g\t%s%s\n", share, report.point.curve ? report.point.curve : "",
                report.point.x, report.point.y, report.detail, left.text);
        return !caught_signal;
    }
    if (interactive) {
        const int filled = share >= 1 ? BAR_WIDTH : (int)(share * BAR_WIDTH);
        fprintf(stderr, "\r\033[K[%.*s%*s] ", filled, "####################", BAR_WIDTH - filled, "");
        screen->bar_showing = true;
    }
    fprintf(stderr, "%3.0f %%  %s%s%s", 100 * share, report.detail, left.text, interactive ? "" : "\n");
    return !caught_signal;
}

koshi_options terminal_open(terminal *screen) {
    screen->diag.on_warning = print_warning;
    screen->diag.on_note = print_note;
    screen->diag.listener = screen;
    screen->arena.diag = &screen->diag;
    char interval[KOSHI_PATH_SIZE];
    screen->log_interval = koshi_switch_text(KOSHI_SWITCH_PROGRESS_SECONDS, interval) ? strtod(interval, NULL) : 0;
    screen->tabulates = koshi_switch_is(KOSHI_SWITCH_PROGRESS_FORMAT, "tabs");
    terminal_stop_on(SIGINT);
    terminal_stop_on(SIGTERM);
#ifdef SIGXFSZ
    signal(SIGXFSZ, SIG_IGN); /* a file size limit then fails the write, like a full disk */
#endif
    return (koshi_options){.device.threads = koshi_processor_count(),
                           .plots = true,
                           .checkpoint_s = KOSHI_USUAL_CHECKPOINT_S,
                           .progress = {show_progress, screen}};
}

/* Headlines hold users' text, which must not steer the terminal. */
static void print_headline(const koshi_text *headline) {
    for (size_t at = 0; at < headline->length; at++) {
        const unsigned char c = (unsigned char)headline->data[at];
        putchar((c < ' ' && c != '\n') || c == 0x7f ? ' ' : c);
    }
}

int terminal_close(terminal *screen, koshi_status status, const koshi_job *job) {
    clear_bar(screen);
    if (screen->diag.warnings_left_out)
        fprintf(stderr, "%s\n", screen->diag.warnings[KOSHI_MAX_WARNINGS - 1]);
    if (job && !screen->quiet && (status == KOSHI_OK || job->has_summary))
        print_headline(&job->headline);
    koshi_arena_release(&screen->arena);
    if (status == KOSHI_OK)
        return 0;
    fprintf(stderr, "%s\n", screen->diag.error);
    const int cause = caught_signal ? caught_signal : SIGTERM; /* another rank may have had it */
    return status == KOSHI_EINPUT ? 2 : status == KOSHI_EINTERRUPTED ? 128 + cause : 1;
}

koshi_status terminal_seconds(terminal *screen, const char *flag, const char *text, double *out) {
    char *end;
    *out = strtod(text, &end);
    if (end == text || *end || !(*out >= 0))
        return koshi_refuse(&screen->diag, KOSHI_NOWHERE, "%s got '%s'; give a number of seconds, such as 600", flag,
                            text);
    return KOSHI_OK;
}

koshi_status terminal_number(terminal *screen, const char *flag, const char *text, int min, int max, int *out) {
    char *end;
    const long value = strtol(text, &end, 10);
    if (end == text || *end || value < min || value > max)
        return koshi_refuse(&screen->diag, KOSHI_NOWHERE, "%s got '%s'; give a whole number from %d to %d", flag, text,
                            min, max);
    *out = (int)value;
    return KOSHI_OK;
}
