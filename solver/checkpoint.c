#include "solver/checkpoint.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>

enum { FORMAT_VERSION = 3 };

typedef struct {
    char magic[20];
    uint32_t version;
    uint64_t fingerprint;
} file_header;

static const file_header this_format = {"koshi checkpoint\n", FORMAT_VERSION};

static koshi_label name_of(const char *stem, int index) {
    koshi_label name;
    snprintf(name.text, sizeof name.text, KOSHI_CHECKPOINTS "%s-%04d.koshi", stem, index + 1);
    return name;
}

typedef struct {
    char text[KOSHI_PATH_SIZE + sizeof(koshi_label)];
} full_path;

static full_path path_of(const koshi_folder *folder, const char *name) {
    full_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder->path, name);
    return path;
}

bool koshi_has_checkpoint(const koshi_folder *folder, const char *stem, int index) {
    /* Opening the folder first makes a network file system look again for what another host wrote. */
    return koshi_inspect_path(path_of(folder, KOSHI_CHECKPOINTS).text) == KOSHI_PATH_FOLDER &&
           koshi_inspect_path(path_of(folder, name_of(stem, index).text).text) == KOSHI_PATH_FILE;
}

uint64_t koshi_stored_fingerprint(const koshi_folder *folder, const char *stem, int index) {
    FILE *file = koshi_open_file(path_of(folder, name_of(stem, index).text).text, "rb");
    file_header header;
    const bool whole = file && fread(&header, sizeof header, 1, file) == 1;
    if (file)
        fclose(file);
    return whole ? header.fingerprint : 0;
}

koshi_status koshi_write_checkpoint(const koshi_checkpoint *checkpoint) {
    koshi_folder *folder = checkpoint->folder;
    koshi_diagnostics *diag = folder->arena->diag;
    const koshi_label name = name_of(checkpoint->stem, checkpoint->index);
    const full_path path = path_of(folder, name.text);
    koshi_file file;
    (void)koshi_make_folders(path_of(folder, KOSHI_CHECKPOINTS).text); /* a failure shows when the file is made */
    KOSHI_TRY(koshi_inspect_path(path.text) == KOSHI_PATH_FILE ? koshi_file_create(path.text, &file, diag)
                                                               : koshi_folder_create(folder, name.text, &file));
    koshi_archive archive = {folder->arena, file.stream, .format = FORMAT_VERSION};
    file_header header = this_format;
    header.fingerprint = checkpoint->fingerprint;
    KOSHI_ARCHIVE(&archive, header);
    koshi_status status = checkpoint->transfer(&archive, checkpoint->context);
    unsigned char checksum[4];
    for (int byte = 0; byte < 4; byte++)
        checksum[byte] = (unsigned char)(archive.checksum >> 8 * byte);
    KOSHI_ARCHIVE(&archive, checksum);
    if (archive.status != KOSHI_OK || (status == KOSHI_OK && !koshi_sync_file(file.stream)))
        status = koshi_fail(diag, KOSHI_EIO, KOSHI_NOWHERE, "cannot write '%s': %s; check the free disk space",
                            path.text, strerror(errno ? errno : EIO));
    if (status == KOSHI_OK)
        return koshi_file_commit(&file, diag);
    koshi_file_discard(&file);
    return status;
}

koshi_status koshi_offer_checkpoint(const koshi_checkpoint *checkpoint) {
    koshi_diagnostics *diag = checkpoint->folder->arena->diag;
    const koshi_status status = koshi_write_checkpoint(checkpoint);
    if (status != KOSHI_EIO)
        return status;
    koshi_warn(diag, KOSHI_NOWHERE, "a checkpoint was left out, and any earlier one stands: %s",
               strstr(diag->error, "error: ") + strlen("error: "));
    diag->error[0] = '\0';
    return KOSHI_OK;
}

static koshi_status refuse_damaged(koshi_diagnostics *diag, const char *path) {
    return koshi_refuse(diag, (koshi_position){path, 0, 0},
                        "this checkpoint is damaged or cut short; delete it to solve its part again");
}

/* The length of a file that ends in the checksum of all before it; otherwise 0. */
static size_t verified_length(FILE *file) {
    const uLong residue = 0x2144df1c; /* the CRC-32 of any bytes followed by their own */
    uLong checksum = 0;
    size_t length = 0;
    unsigned char piece[1 << 16];
    for (size_t count; (count = fread(piece, 1, sizeof piece, file)) > 0; length += count)
        checksum = crc32_z(checksum, piece, count);
    rewind(file);
    return checksum == residue ? length : 0;
}

/* Without `checkpoint`, only checks the file. */
static koshi_status read_contents(koshi_archive *archive, const char *path, const koshi_checkpoint *checkpoint) {
    koshi_diagnostics *diag = archive->arena->diag;
    const koshi_position where = {path, 0, 0};
    file_header header = {""};
    KOSHI_ARCHIVE(archive, header);
    if (archive->status != KOSHI_OK || memcmp(header.magic, this_format.magic, sizeof header.magic) != 0)
        return refuse_damaged(diag, path);
    if (header.version < 1 || header.version > FORMAT_VERSION)
        return koshi_refuse(
            diag, where,
            "this checkpoint has format %u, and this koshi reads up to format %d; resume with the koshi that "
            "wrote it, or run without --resume",
            header.version, FORMAT_VERSION);
    archive->format = (int)header.version;
    if (!checkpoint)
        return KOSHI_OK;
    if (header.fingerprint != checkpoint->fingerprint)
        return koshi_refuse(diag, where,
                            "this checkpoint belongs to another model; restore the input and the files that it names, "
                            "or run without --resume");
    const koshi_status status = checkpoint->transfer(archive, checkpoint->context);
    return archive->status == KOSHI_EIO ? refuse_damaged(diag, path) : status != KOSHI_OK ? status : archive->status;
}

static koshi_status read_file(const koshi_folder *folder, const char *name, const koshi_checkpoint *checkpoint,
                              bool verifies) {
    const full_path path = path_of(folder, name);
    koshi_archive archive = {folder->arena, koshi_open_file(path.text, "rb"), .reading = true};
    if (!archive.file)
        return koshi_refuse(folder->arena->diag, (koshi_position){path.text, 0, 0},
                            "cannot read this checkpoint: %s; check its permissions", strerror(errno));
    archive.length = verifies ? verified_length(archive.file) : SIZE_MAX;
    const koshi_status status = read_contents(&archive, path.text, checkpoint);
    fclose(archive.file);
    return status;
}

koshi_status koshi_read_checkpoint(const koshi_checkpoint *checkpoint) {
    return read_file(checkpoint->folder, name_of(checkpoint->stem, checkpoint->index).text, checkpoint, true);
}

koshi_status koshi_peek_at_checkpoint(const koshi_checkpoint *checkpoint) {
    return read_file(checkpoint->folder, name_of(checkpoint->stem, checkpoint->index).text, checkpoint, false);
}

static koshi_status verify(koshi_folder *folder, const char *name, void *count) {
    if (!koshi_is_checkpoint(name) || koshi_inspect_path(path_of(folder, name).text) != KOSHI_PATH_FILE)
        return KOSHI_OK;
    ++*(int *)count;
    return read_file(folder, name, NULL, true);
}

koshi_status koshi_verify_checkpoints(koshi_folder *folder, int *count) {
    *count = 0;
    return koshi_folder_visit(folder, verify, count);
}

koshi_status koshi_remove_checkpoint(koshi_folder *folder, const char *stem, int index) {
    return koshi_folder_remove(folder, name_of(stem, index).text);
}

static koshi_status remove_own(koshi_folder *folder, const char *name, void *context) {
    (void)context;
    return strncmp(name, KOSHI_CHECKPOINTS, strlen(KOSHI_CHECKPOINTS)) == 0 ? koshi_folder_remove(folder, name)
                                                                            : KOSHI_OK;
}

koshi_status koshi_remove_checkpoints(koshi_folder *folder) {
    if (koshi_inspect_path(path_of(folder, KOSHI_CHECKPOINTS).text) == KOSHI_PATH_ABSENT)
        return KOSHI_OK;
    return koshi_folder_visit(folder, remove_own, NULL);
}

void koshi_restart_checkpoint_clock(koshi_checkpoint_clock *clock) {
    clock->last = koshi_seconds();
}

bool koshi_is_worth_keeping(double bytes, double seconds, int parts) {
    const double small_bytes = 32e6, bytes_per_second_solved = 20e6;
    return bytes < small_bytes / parts + bytes_per_second_solved * seconds;
}

bool koshi_checkpoint_is_due(koshi_checkpoint_clock *clock) {
    if (clock->last == 0)
        koshi_restart_checkpoint_clock(clock);
    return clock->interval > 0 && koshi_seconds() - clock->last >= clock->interval;
}
