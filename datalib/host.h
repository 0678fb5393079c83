/* What a library needs of the system, and a program of its own does not. */
#ifndef KOSHI_DATALIB_HOST_H
#define KOSHI_DATALIB_HOST_H

#include "common/system.h"

/* Gives the calling thread the C locale, whatever the host program has chosen, until the matching leave. */
typedef struct {
    void *own, *saved;
    int mode;
} koshi_locale;
koshi_locale koshi_enter_c_locale(void);
void koshi_leave_c_locale(koshi_locale locale);

/* Deletes a folder from koshi_make_scratch_folder, and all within it. Follows no links. */
void koshi_remove_scratch_folder(const char *path);

#endif
