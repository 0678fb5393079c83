/* fields.h5: a group for each near field. */
#ifndef KOSHI_POSTPROC_FDTD_HDF5_H
#define KOSHI_POSTPROC_FDTD_HDF5_H

#include "postproc/fdtd/answers.h"
#include "postproc/files/folder.h"

koshi_status koshi_write_hdf5(const koshi_answers *answers, koshi_folder *folder); /* if built with it */

#endif
