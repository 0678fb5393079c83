/* Files under checkpoints/ in a result folder, from which a run goes on. docs/checkpoints.md gives their layout. */
#ifndef KOSHI_SOLVER_CHECKPOINT_H
#define KOSHI_SOLVER_CHECKPOINT_H

#include "common/archive.h"
#include "postproc/files/folder.h"

typedef struct {
    koshi_folder *folder;
    const char *stem; /* "excitation" and 0 name checkpoints/excitation-0001.koshi */
    int index;
    uint64_t fingerprint; /* of all that decides what it holds */
    /* Describes the contents, for both directions and for each archive->format. A failure of the archive itself need
     * not be returned. */
    koshi_status (*transfer)(koshi_archive *archive, void *context);
    void *context;
} koshi_checkpoint;

/* Replaces an earlier one only once the whole of this one is on the disk. */
koshi_status koshi_write_checkpoint(const koshi_checkpoint *checkpoint);

/* For a run that is going on: a failure to write is a warning, since the disk may have room again by the end. */
koshi_status koshi_offer_checkpoint(const koshi_checkpoint *checkpoint);

bool koshi_has_checkpoint(const koshi_folder *folder, const char *stem, int index);

/* The fingerprint that a checkpoint was written with; 0 if it cannot be read. */
uint64_t koshi_stored_fingerprint(const koshi_folder *folder, const char *stem, int index);

/* Refuses a file that is damaged, or that belongs to another model. Arrays go to the folder's arena. */
koshi_status koshi_read_checkpoint(const koshi_checkpoint *checkpoint);

/* Likewise for the start of one that has been verified, without reading the rest. */
koshi_status koshi_peek_at_checkpoint(const koshi_checkpoint *checkpoint);

/* Refuses a folder in which any checkpoint is damaged, and counts them. */
koshi_status koshi_verify_checkpoints(koshi_folder *folder, int *count);

koshi_status koshi_remove_checkpoint(koshi_folder *folder, const char *stem, int index);

/* Those of this folder itself, and not of its subfolders. */
koshi_status koshi_remove_checkpoints(koshi_folder *folder);

/* For the last state of one of a run's `parts`, which took `seconds` to reach. Solving again gives the same bits, so
 * a state that is sooner worked out than written is not kept. */
bool koshi_is_worth_keeping(double bytes, double seconds, int parts);

/* Says when the next checkpoint is due. Start from {.interval = seconds}; an interval of 0 means never. */
typedef struct {
    double interval, last;
} koshi_checkpoint_clock;
bool koshi_checkpoint_is_due(koshi_checkpoint_clock *clock);

/* Counts the next interval from now, so that slow writing cannot crowd out the solving. */
void koshi_restart_checkpoint_clock(koshi_checkpoint_clock *clock);

#endif
