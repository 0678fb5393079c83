#include "datalib/host.h"

#include <ftw.h>
#include <locale.h>
#include <stdlib.h>

koshi_locale koshi_enter_c_locale(void) {
    locale_t own = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return (koshi_locale){own, own ? uselocale(own) : NULL};
}

void koshi_leave_c_locale(koshi_locale locale) {
    if (!locale.own)
        return;
    uselocale(locale.saved);
    freelocale(locale.own);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk) {
    (void)about, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void koshi_remove_scratch_folder(const char *path) {
    enum { OPEN_FOLDERS = 8 };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
