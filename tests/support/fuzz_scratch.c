/* The temporary folder of the fuzz targets. Declared in fuzz_targets.h. */
#include "tests/support/fuzz_targets.h"

#include "common/files.h"

#include <ftw.h>
#include <stdlib.h>

static char scratch[KOSHI_PATH_SIZE];

const char *fuzz_path(koshi_arena *arena, const char *name) {
    return koshi_format(arena, "%s/%s", scratch, name);
}

koshi_status fuzz_write(koshi_arena *arena, const char *name, const void *bytes, size_t size) {
    const char *path = fuzz_path(arena, name);
    KOSHI_NEED(path);
    koshi_file file;
    KOSHI_TRY(koshi_file_create(path, &file, arena->diag));
    if (size)
        fwrite(bytes, 1, size, file.stream);
    return koshi_file_commit(&file, arena->diag);
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *place) {
    (void)about, (void)type, (void)place;
    return remove(path);
}

void fuzz_remove(const char *path) {
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

koshi_status fuzz_open_scratch(koshi_arena *arena) {
    static const char *const named_by_examples[] = {"examples/fdtd/block.npy",   "examples/fdtd/tetrahedron.stl",
                                                    "examples/fit/decay.csv",    "examples/fit/peaks.csv",
                                                    "examples/fit/water.csv",    "examples/fit/lifetime.csv",
                                                    "examples/fit/resonator.s2p"};
    const char *temporary = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/koshi-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(scratch))
        return koshi_fail(arena->diag, KOSHI_EIO, KOSHI_NOWHERE, "cannot create '%s'; set TMPDIR", scratch);
    for (size_t n = 0; n < KOSHI_COUNT(named_by_examples); n++) {
        koshi_text bytes;
        KOSHI_TRY(koshi_read_file(arena, named_by_examples[n], 1 << 20, KOSHI_NOWHERE, &bytes));
        KOSHI_TRY(fuzz_write(arena, koshi_base_name(named_by_examples[n]), bytes.data, bytes.length));
    }
    return KOSHI_OK;
}

void fuzz_close_scratch(void) {
    fuzz_remove(scratch);
}
