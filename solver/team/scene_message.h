/* A model's shapes and mesh, on their way to a rank that has neither the input nor its files. */
#ifndef KOSHI_SOLVER_TEAM_SCENE_MESSAGE_H
#define KOSHI_SOLVER_TEAM_SCENE_MESSAGE_H

#include "common/archive.h"
#include "mesher/cells/scene.h"

/* All from which a scene is made. When it is read, the arrays lie in the archive's arena, and of the model's pointers
 * to its input only whether they are NULL counts. */
typedef struct {
    koshi_model model;
    koshi_mesh mesh;
    koshi_fixtures fixtures;
} koshi_scene_message;

koshi_status koshi_archive_scene(koshi_archive *archive, koshi_scene_message *message);

#endif
