/* Release 1's recordings, which have format 1. They lack their mesh and their ports' feeds, because release 1 worked
 * those out again from the input. The rest of this folder is the part of that release which did so.
 *
 * It is frozen: whatever it gets wrong, the stored fields were solved with. Nothing outside includes more than this
 * header, and no correction elsewhere applies here. */
#ifndef KOSHI_SOLVER_RELEASE1_MIGRATION_H
#define KOSHI_SOLVER_RELEASE1_MIGRATION_H

#include "postproc/fdtd/recording_file.h"

/* Reads what follows the file's head. The band is zero in OpenFDTD's ofd.out. */
void koshi_read_release1_recording(koshi_archive *archive, koshi_recording *out);

/* Adds the mesh, the waves, and the ports, loads and probes. Of `model` it takes only the input's text, parameters and
 * files, and the band if the recording has none. KOSHI_EINPUT, with no message, if release 1 cannot have solved it. */
koshi_status koshi_complete_release1_recording(const koshi_model *model, koshi_recording *recording);

#endif
