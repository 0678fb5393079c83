/* The part of process.h that is the same everywhere. */
#include "common/process.h"

#include "common/files.h"

#include <errno.h>
#include <string.h>

int koshi_run_program(const char *const arguments[], const char *folder, const char *input, char *output,
                      size_t output_size) {
    /* Unnamed files rather than pipes: neither side can block the other, and a child that dies raises no signal. */
    FILE *in = koshi_open_scratch_file(), *out = koshi_open_scratch_file();
    int status = KOSHI_PROGRAM_CRASHED;
    output[0] = '\0';
    if (in && out && fputs(input, in) >= 0 && fflush(in) == 0) {
        rewind(in);
        koshi_process child;
        if (koshi_start_process(&(koshi_launch){arguments, folder, in, out}, &child))
            status = koshi_process_status(&child, true);
        else if (errno == ENOENT)
            status = KOSHI_PROGRAM_MISSING;
        rewind(out);
        output[fread(output, 1, output_size - 1, out)] = '\0';
    }
    if (in)
        fclose(in);
    if (out)
        fclose(out);
    return status;
}

bool koshi_find_companion(const char *name, char path[KOSHI_PATH_SIZE]) {
    char own[KOSHI_PATH_SIZE];
    return koshi_own_path(own) &&
           snprintf(path, KOSHI_PATH_SIZE, "%.*s%s%s", (int)(koshi_base_name(own) - own), own, name,
                    koshi_ends_with(own, ".exe") ? ".exe" : "") < KOSHI_PATH_SIZE &&
           koshi_inspect_path(path) == KOSHI_PATH_FILE;
}
