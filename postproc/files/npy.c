#include "postproc/files/npy.h"

#include <stdlib.h>

koshi_status koshi_write_npy(koshi_folder *folder, const char *name, const char *type, int rank, const size_t *shape,
                             const void *data) {
    enum { PREAMBLE = 10, ALIGNMENT = 64 };
    koshi_text header = {.arena = folder->arena};
    size_t bytes = strtoul(type + 2, NULL, 10);
    koshi_append(&header, "{'descr': '%s', 'fortran_order': False, 'shape': (", type);
    for (int axis = 0; axis < rank; axis++) {
        koshi_append(&header, "%zu, ", shape[axis]);
        bytes *= shape[axis];
    }
    koshi_append(&header, "), }");
    koshi_append(&header, "%*s\n", (int)(ALIGNMENT - 1 - (PREAMBLE + header.length) % ALIGNMENT), "");
    KOSHI_TRY(koshi_text_status(&header));

    const unsigned char preamble[PREAMBLE] = {
        0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, header.length & 0xff, header.length >> 8};
    koshi_file file;
    KOSHI_TRY(koshi_folder_create(folder, name, &file));
    fwrite(preamble, 1, sizeof preamble, file.stream);
    fwrite(header.data, 1, header.length, file.stream);
    fwrite(data, 1, bytes, file.stream);
    return koshi_file_commit(&file, folder->arena->diag);
}
