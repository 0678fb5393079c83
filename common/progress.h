/* How a long computation tells its caller where it is, and learns that it should stop. */
#ifndef KOSHI_COMMON_PROGRESS_H
#define KOSHI_COMMON_PROGRESS_H

#include <stdbool.h>

/* For programs that plot a run as it goes. */
typedef struct {
    const char *curve; /* NULL, or a name that docs/commands.md lists */
    double x, y;
} koshi_progress_point;

typedef struct {
    double share;       /* from 0 to 1 */
    const char *detail; /* a few words for people, such as the speed */
    koshi_progress_point point;
} koshi_progress_report;

typedef struct {
    bool (*report)(void *listener, koshi_progress_report report); /* returns false to interrupt the run */
    void *listener;
} koshi_progress;

static inline bool koshi_send_progress(const koshi_progress *progress, koshi_progress_report report) {
    return !progress->report || progress->report(progress->listener, report);
}

/* The same without a point to plot. */
static inline bool koshi_report_progress(const koshi_progress *progress, double share, const char *detail) {
    return koshi_send_progress(progress, (koshi_progress_report){share, detail});
}

#endif
