/* The S matrix as a Touchstone file: version 1, or version 2 where the ports' references differ. */
#ifndef KOSHI_POSTPROC_FDTD_TOUCHSTONE_H
#define KOSHI_POSTPROC_FDTD_TOUCHSTONE_H

#include "postproc/fdtd/answers.h"
#include "postproc/files/folder.h"

koshi_status koshi_write_touchstone(const koshi_answers *answers, koshi_folder *folder);

#endif
