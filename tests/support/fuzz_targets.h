/* Each of koshi's readers as a function of arbitrary bytes, for libFuzzer and for the seeded mutation test. */
#ifndef KOSHI_TESTS_SUPPORT_FUZZ_TARGETS_H
#define KOSHI_TESTS_SUPPORT_FUZZ_TARGETS_H

#include "common/text.h"

typedef struct {
    koshi_text *items;
    int count;
} fuzz_inputs;

typedef struct {
    const char *name;
    koshi_status (*read)(koshi_arena *arena, const koshi_text *bytes);
    koshi_status (*seed)(koshi_arena *arena, fuzz_inputs *out); /* sound inputs */
    bool may_need_memory; /* a short input can rightly describe a job that does not fit */
} fuzz_target;

enum { FUZZ_TARGETS = 12 };
extern const fuzz_target fuzz_targets[FUZZ_TARGETS];

/* Makes a temporary folder, outside which the readers open nothing. Needs ./examples. */
koshi_status fuzz_open_scratch(koshi_arena *arena);
void fuzz_close_scratch(void);

/* Reads the bytes. Returns the promise that the reader broke, or NULL; `status` says whether it took them. */
const char *fuzz_try(const fuzz_target *target, const void *bytes, size_t size, koshi_status *status);
const char *fuzz_last_error(void);

/* fuzz_stored.c: the first byte picks a run, and the rest stands in for a file that it stored. */
koshi_status fuzz_read_checkpoint(koshi_arena *arena, const koshi_text *bytes);
koshi_status fuzz_read_recording(koshi_arena *arena, const koshi_text *bytes);
koshi_status fuzz_seed_checkpoints(koshi_arena *arena, fuzz_inputs *out);
koshi_status fuzz_seed_recordings(koshi_arena *arena, fuzz_inputs *out);

/* fuzz_boards.c */
koshi_status fuzz_read_kicad(koshi_arena *arena, const koshi_text *bytes);
koshi_status fuzz_read_gerber(koshi_arena *arena, const koshi_text *bytes);
koshi_status fuzz_read_drill(koshi_arena *arena, const koshi_text *bytes);
koshi_status fuzz_seed_kicad(koshi_arena *arena, fuzz_inputs *out);
koshi_status fuzz_seed_gerber(koshi_arena *arena, fuzz_inputs *out);
koshi_status fuzz_seed_drill(koshi_arena *arena, fuzz_inputs *out);

/* fuzz_seeds.c */
koshi_status fuzz_seed_models(koshi_arena *arena, fuzz_inputs *out);
koshi_status fuzz_seed_ofd(koshi_arena *arena, fuzz_inputs *out);
koshi_status fuzz_seed_expressions(koshi_arena *arena, fuzz_inputs *out);
koshi_status fuzz_seed_tables(koshi_arena *arena, fuzz_inputs *out);
koshi_status fuzz_seed_stl(koshi_arena *arena, fuzz_inputs *out);
koshi_status fuzz_seed_dxf(koshi_arena *arena, fuzz_inputs *out);
koshi_status fuzz_seed_npy(koshi_arena *arena, fuzz_inputs *out);
extern const char fuzz_antenna[], fuzz_scatterer[];

/* fuzz_scratch.c: names are relative to the temporary folder. */
const char *fuzz_path(koshi_arena *arena, const char *name);
koshi_status fuzz_write(koshi_arena *arena, const char *name, const void *bytes, size_t size);
void fuzz_remove(const char *path); /* a folder, with all that it holds */

#endif
