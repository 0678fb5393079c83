#include "common/team.h"

#include "common/system.h"
#include "common/threads.h"

/* A long message moves only while its ranks attend to it, so only the wait for a header sleeps. */
void koshi_team_transfer(koshi_team *team, const koshi_transfer *transfers, int count) {
    team->start(team, transfers, count);
    for (const double started = koshi_seconds(); !team->is_through(team);)
        koshi_team_pause(transfers->bytes > sizeof(uint64_t) ? koshi_seconds() : started);
}

void koshi_team_send(koshi_team *team, int peer, const koshi_archive *message) {
    if (message->status != KOSHI_OK)
        team->abandon(team, message->arena->diag->error);
    uint64_t length = message->length;
    koshi_team_transfer(
        team, (koshi_transfer[]){{peer, false, &length, sizeof length}, {peer, false, message->bytes, length}}, 2);
}

koshi_archive koshi_team_receive(koshi_team *team, int peer, koshi_arena *arena) {
    uint64_t length = 0;
    koshi_team_transfer(team, &(koshi_transfer){peer, true, &length, sizeof length}, 1);
    char *bytes = koshi_allocate(arena, length, 1);
    if (!bytes)
        team->abandon(team, arena->diag->error);
    koshi_team_transfer(team, &(koshi_transfer){peer, true, bytes, length}, 1);
    return (koshi_archive){arena, NULL, bytes, length, .reading = true};
}

void koshi_team_pause(double started) {
    if (koshi_seconds() - started < 0.05)
        koshi_yield_processor();
    else
        koshi_nap();
}
