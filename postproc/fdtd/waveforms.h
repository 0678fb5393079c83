/* waveforms.csv: the signals of the ports and probes against time, in a table that other programs can still open. */
#ifndef KOSHI_POSTPROC_FDTD_WAVEFORMS_H
#define KOSHI_POSTPROC_FDTD_WAVEFORMS_H

#include "postproc/fdtd/answers.h"
#include "postproc/files/folder.h"

enum { KOSHI_MOST_WAVEFORM_NUMBERS = 500000 };

koshi_status koshi_write_waveforms(const koshi_answers *answers, koshi_folder *folder);

#endif
