/* A recording as a file. docs/results.md gives the layout. */
#ifndef KOSHI_POSTPROC_FDTD_RECORDING_FILE_H
#define KOSHI_POSTPROC_FDTD_RECORDING_FILE_H

#include "common/archive.h"
#include "postproc/fdtd/recording.h"
#include "postproc/files/folder.h"

#define KOSHI_RECORDING_FILE "recording.koshi"

enum { KOSHI_RECORDING_FORMAT = 2 };

koshi_status koshi_save_recording(koshi_folder *folder, const char *name, koshi_recording *recording);

/* Opens the file and reads its head: `out->format`, and the fingerprint. Refuses one that is no recording, or of a
 * later format. Otherwise the caller closes `out->file`. */
koshi_status koshi_open_recording(koshi_arena *arena, const char *path, koshi_archive *out, uint64_t *fingerprint);

/* All that follows the head in the present format. */
void koshi_transfer_recording(koshi_archive *archive, koshi_recording *recording);

/* The part of that which says what was solved: mesh, sources, ports, loads, probes and monitors. */
void koshi_transfer_description(koshi_archive *archive, koshi_recording *recording);

/* Like koshi_archive_array, for the complex numbers of a far or a near field, whose count may be any size if the file
 * is damaged. An array that is read has the spare items that a matrix product needs. */
float complex *koshi_transfer_phasors(koshi_archive *archive, float complex *items, double count);

/* Whether a recording that was read fits its model, and every node and signal that it names exists. */
bool koshi_recording_is_sound(const koshi_recording *recording, const koshi_model *model);

#endif
