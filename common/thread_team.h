/* A team whose ranks are threads of this process: one for each of a machine's GPUs. */
#ifndef KOSHI_COMMON_THREAD_TEAM_H
#define KOSHI_COMMON_THREAD_TEAM_H

#include "common/team.h"

/* The caller leads. `serve` runs on each of the other ranks, and the caller must make it return before it calls
 * koshi_join_thread_team and releases the arena. `on_abandon` must not return. */
koshi_status koshi_start_thread_team(koshi_arena *arena, int size, void (*serve)(koshi_team *team),
                                     void (*on_abandon)(koshi_team *team, const char *error), koshi_team **leader);
void koshi_join_thread_team(koshi_team *leader);

#endif
