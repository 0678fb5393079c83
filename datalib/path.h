/* Paths into a tree, such as "geometry.0.radius". */
#ifndef KOSHI_DATALIB_PATH_H
#define KOSHI_DATALIB_PATH_H

#include "parser/text/document.h"

enum { KOSHI_STEP_SIZE = 512 };

/* Copies the first step of `path`, without its escapes, and gives what follows; NULL if the step is too long. */
const char *koshi_next_step(const char *path, char step[KOSHI_STEP_SIZE]);

/* The entry of a list or map that `step` names, or -1. */
int koshi_find_step(const koshi_node *node, const char *step);

/* NULL if the path leads nowhere. */
const koshi_node *koshi_follow_path(const koshi_node *root, const char *path);

#endif
