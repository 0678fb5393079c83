#include "common/sync.h"

#include <io.h>

bool koshi_sync_file(FILE *file) {
    return fflush(file) == 0 && _commit(_fileno(file)) == 0;
}
