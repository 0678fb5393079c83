/* Geometry and near fields in VTK's XML formats, for ParaView. */
#ifndef KOSHI_POSTPROC_FDTD_VTK_H
#define KOSHI_POSTPROC_FDTD_VTK_H

#include "postproc/fdtd/answers.h"
#include "postproc/files/folder.h"

koshi_status koshi_write_vtk_fields(const koshi_answers *answers, koshi_folder *folder);
koshi_status koshi_write_vtk_geometry(const koshi_mesh *mesh, const koshi_outline *outline, koshi_folder *folder);

#endif
