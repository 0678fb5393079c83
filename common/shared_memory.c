#include "common/shared_memory.h"

#ifdef __linux__

#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

static void *map_and_close(int file, size_t bytes, int access) {
    void *address = mmap(NULL, bytes, access, MAP_SHARED | MAP_POPULATE, file, 0);
    close(file);
    return address == MAP_FAILED ? NULL : address;
}

/* Touching a page for which /dev/shm has no room ends a process. So these pages are claimed at once, and half of the
 * room is left to MPI, which claims its own only as it touches them. */
void *koshi_share_memory(size_t bytes, int sharers, koshi_shared_memory *out) {
    struct statvfs room;
    const bool fits = statvfs("/dev/shm", &room) == 0 &&
                      2.0 * sharers * (double)bytes <= (double)room.f_bavail * (double)room.f_frsize;
    *out = (koshi_shared_memory){"/dev/shm/koshi-XXXXXX", bytes};
    const int file = fits ? mkstemp(out->name) : -1;
    void *address = NULL;
    if (file >= 0)
        address = map_and_close(file, posix_fallocate(file, 0, (off_t)bytes) == 0 ? bytes : 0, PROT_READ | PROT_WRITE);
    if (file >= 0 && !address)
        unlink(out->name);
    if (!address)
        *out = (koshi_shared_memory){0};
    return address;
}

void *koshi_reach_shared_memory(const koshi_shared_memory *memory) {
    const int file = open(memory->name, O_RDONLY | O_CLOEXEC);
    return file < 0 ? NULL : map_and_close(file, memory->bytes, PROT_READ);
}

void koshi_unname_shared_memory(const koshi_shared_memory *memory) {
    if (memory->name[0])
        unlink(memory->name);
}

void koshi_leave_shared_memory(const koshi_shared_memory *memory, void *address) {
    if (address)
        munmap(address, memory->bytes);
}

#else

void *koshi_share_memory(size_t bytes, int sharers, koshi_shared_memory *out) {
    (void)bytes, (void)sharers;
    *out = (koshi_shared_memory){0};
    return NULL;
}

void *koshi_reach_shared_memory(const koshi_shared_memory *memory) {
    (void)memory;
    return NULL;
}

void koshi_unname_shared_memory(const koshi_shared_memory *memory) {
    (void)memory;
}

void koshi_leave_shared_memory(const koshi_shared_memory *memory, void *address) {
    (void)memory, (void)address;
}

#endif
