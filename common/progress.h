/* How a long computation tells its caller where it is, and learns that it should stop. */
#ifndef KOSHI_COMMON_PROGRESS_H
#define KOSHI_COMMON_PROGRESS_H

#include <stdbool.h>

typedef struct {
    /* `share` runs from 0 to 1; `detail` is a few words such as the speed. Returns false to interrupt the run. */
    bool (*report)(void *listener, double share, const char *detail);
    void *listener;
} koshi_progress;

static inline bool koshi_report_progress(const koshi_progress *progress, double share, const char *detail) {
    return !progress->report || progress->report(progress->listener, share, detail);
}

#endif
