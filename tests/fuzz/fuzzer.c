/* libFuzzer's way into the target that FUZZ_TARGET names. If FUZZ_SEEDS names a folder, its seeds are written there. */
#include "common/files.h"
#include "tests/support/fuzz_targets.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const fuzz_target *target = fuzz_targets;

static koshi_status write_seeds(koshi_arena *arena, const char *folder) {
    fuzz_inputs seeds = {0};
    KOSHI_TRY(target->seed(arena, &seeds));
    for (int s = 0; s < seeds.count; s++) {
        const char *path = koshi_format(arena, "%s/seed-%d", folder, s);
        KOSHI_NEED(path);
        koshi_file file;
        KOSHI_TRY(koshi_file_create(path, &file, arena->diag));
        fwrite(seeds.items[s].data, 1, seeds.items[s].length, file.stream);
        KOSHI_TRY(koshi_file_commit(&file, arena->diag));
    }
    return KOSHI_OK;
}

static koshi_status start(koshi_arena *arena) {
    const char *name = getenv("FUZZ_TARGET"), *folder = getenv("FUZZ_SEEDS");
    while (name && target < fuzz_targets + FUZZ_TARGETS && strcmp(target->name, name) != 0)
        target++;
    if (!name || target == fuzz_targets + FUZZ_TARGETS)
        return koshi_refuse(arena->diag, KOSHI_NOWHERE, "set FUZZ_TARGET to one of those in tests/fuzz/fuzz.mk");
    KOSHI_TRY(fuzz_open_scratch(arena));
    atexit(fuzz_close_scratch);
    return folder ? write_seeds(arena, folder) : KOSHI_OK;
}

int LLVMFuzzerInitialize(const int *count, char ***arguments) {
    (void)count, (void)arguments;
    static koshi_diagnostics diag;
    koshi_arena arena = {.diag = &diag};
    if (start(&arena) != KOSHI_OK) {
        fprintf(stderr, "%s\n", diag.error);
        exit(2);
    }
    koshi_arena_release(&arena);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    koshi_status status;
    const char *fault = fuzz_try(target, bytes, size, &status);
    if (fault) {
        fprintf(stderr, "SUMMARY: %s\n", fault);
        abort();
    }
    return 0;
}

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

/* Most changes of bytes only spoil the syntax, so half of all changes put an extreme number in the place of another. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed) {
    static const char *const numbers[] = {"0",   "-1",    "1e-300", "1e300", "-1e300", "1e-30", "1e30",      "1e-9",
                                          "1e9", "1e-15", "1e15",   "0.5",   "4",      "360",   "2147483647"};
    if (seed % 2 || size == 0)
        return LLVMFuzzerMutate(bytes, size, room);
    const char *number = numbers[seed / 2 % KOSHI_COUNT(numbers)];
    size_t from = seed / 2 / KOSHI_COUNT(numbers) % size;
    while (from < size && !isdigit(bytes[from]))
        from++;
    size_t to = from;
    while (to < size && (isdigit(bytes[to]) || bytes[to] == '.' || bytes[to] == 'e'))
        to++;
    const size_t length = strlen(number), changed = size - (to - from) + length;
    if (from == size || changed > room)
        return LLVMFuzzerMutate(bytes, size, room);
    memmove(bytes + from + length, bytes + to, size - to);
    for (size_t at = 0; at < length; at++)
        bytes[from + at] = (uint8_t)number[at];
    return changed;
}
