/* From an input that release 1 has accepted to its model. */
#ifndef KOSHI_SOLVER_RELEASE1_READER_H
#define KOSHI_SOLVER_RELEASE1_READER_H

#include "solver/release1/model.h"

/* `model` starts with its scope, band, refinement and attachments. Leaves the shapes and materials as they were typed.
 */
koshi_status r1_read_model(const koshi_node *root, r1_model *model);

/* Gives the materials their poles, reads the shapes' files, and makes the shapes' copies. */
koshi_status r1_complete_geometry(r1_model *model);

#endif
