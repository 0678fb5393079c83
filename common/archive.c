#include "common/archive.h"

#include <string.h>
#include <zlib.h>

static bool has_room(koshi_archive *archive, double bytes) {
    if (archive->status == KOSHI_OK && archive->reading && bytes > (double)(archive->length - archive->position))
        archive->status = KOSHI_EIO;
    return archive->status == KOSHI_OK;
}

void *koshi_archive_place(koshi_archive *archive, size_t bytes) {
    if (!has_room(archive, (double)bytes))
        return NULL;
    size_t *end = archive->reading ? &archive->position : &archive->length;
    char *message = archive->reading ? archive->bytes : koshi_reserve(archive->arena, archive->bytes, *end + bytes, 1);
    if (!message) {
        archive->status = KOSHI_ENOMEM;
        return NULL;
    }
    archive->bytes = message;
    *end += bytes;
    return message + *end - bytes;
}

void koshi_archive_bytes(koshi_archive *archive, void *data, size_t bytes) {
    if (bytes == 0 || !has_room(archive, (double)bytes))
        return;
    if (!archive->file) {
        void *place = koshi_archive_place(archive, bytes);
        if (place)
            memcpy(archive->reading ? data : place, archive->reading ? place : data, bytes);
        return;
    }
    if ((archive->reading ? fread(data, 1, bytes, archive->file) : fwrite(data, 1, bytes, archive->file)) != bytes)
        archive->status = KOSHI_EIO;
    *(archive->reading ? &archive->position : &archive->length) += bytes;
    archive->checksum = (uint32_t)crc32_z(archive->checksum, data, bytes);
}

void koshi_archive_require(koshi_archive *archive, bool is_sound) {
    if (archive->reading && !is_sound && archive->status == KOSHI_OK)
        archive->status = KOSHI_EIO;
}

void koshi_archive_count(koshi_archive *archive, int *count, int most) {
    KOSHI_ARCHIVE(archive, *count);
    koshi_archive_require(archive, *count >= 0 && *count <= most);
    if (archive->reading && archive->status != KOSHI_OK)
        *count = 0;
}

void koshi_archive_checksum(koshi_archive *archive) {
    const uint32_t computed = archive->checksum;
    uint32_t stored = computed;
    KOSHI_ARCHIVE(archive, stored);
    koshi_archive_require(archive, stored == computed);
}

void *koshi_archive_array(koshi_archive *archive, const void *items, size_t count, size_t size) {
    void *array = (void *)items;
    if (archive->reading) {
        if (!has_room(archive, (double)count * (double)size))
            return NULL;
        if (!(array = koshi_allocate(archive->arena, count, size))) {
            archive->status = KOSHI_ENOMEM;
            return NULL;
        }
    }
    koshi_archive_bytes(archive, array, count * size);
    return array;
}

const char *koshi_archive_text(koshi_archive *archive, const char *text) {
    uint64_t size = text && !archive->reading ? strlen(text) + 1 : 0;
    KOSHI_ARCHIVE(archive, size);
    char *copy = size ? koshi_archive_array(archive, text, size, 1) : NULL;
    if (copy && archive->reading)
        copy[size - 1] = '\0';
    return copy;
}
