#include "common/sync.h"

#include <errno.h>
#include <unistd.h>

bool koshi_sync_file(FILE *file) {
    return fflush(file) == 0 && (fsync(fileno(file)) == 0 || errno == EINVAL); /* some file systems cannot */
}
