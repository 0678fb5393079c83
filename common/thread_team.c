#include "common/thread_team.h"

#include "common/parallel.h"
#include "common/threads.h"

#include <string.h>

/* Holds the sender's transfer until the receiver has copied it. */
typedef _Atomic(const koshi_transfer *) mailbox;

typedef struct {
    koshi_team team;
    mailbox *boxes;  /* [from][to], shared by all */
    int (*next)[2];  /* [peer][incoming]: how far this rank has got through its transfers */
    atomic_int *all; /* how many have started, or INT32_MAX if not all could; then how many have returned */
    void (*serve)(koshi_team *team);
    const koshi_transfer *transfers; /* those under way */
    int count;
} member;

static mailbox *box_between(const member *self, int from, int to) {
    return &self->boxes[from * self->team.size + to];
}

/* Takes the queue to or from one peer as far as it goes without waiting. Returns whether it is through. */
static bool advance_queue(member *self, int peer, bool incoming) {
    mailbox *box = incoming ? box_between(self, peer, self->team.rank) : box_between(self, self->team.rank, peer);
    int *next = &self->next[peer][incoming];
    for (; *next < self->count; ++*next) {
        const koshi_transfer *own = &self->transfers[*next], *waiting = atomic_load(box);
        if (own->peer != peer || own->incoming != incoming)
            continue;
        if (incoming ? !waiting : waiting != NULL)
            return false;
        if (incoming && own->bytes)
            memcpy(own->data, waiting->data, own->bytes);
        atomic_store(box, incoming ? NULL : own);
    }
    return incoming || !atomic_load(box);
}

static void start(koshi_team *team, const koshi_transfer *transfers, int count) {
    member *self = (member *)team;
    memset(self->next, 0, (size_t)team->size * sizeof *self->next);
    self->transfers = transfers;
    self->count = count;
}

static bool is_through(koshi_team *team) {
    bool through = true;
    for (int queue = 0; queue < 2 * team->size; queue++)
        through = advance_queue((member *)team, queue / 2, queue % 2) && through;
    return through;
}

static bool has_mail(koshi_team *team, int peer) {
    return atomic_load(box_between((member *)team, peer, team->rank)) != NULL;
}

static void run_member(koshi_thread *thread, void *context) {
    (void)thread;
    member *self = context;
    koshi_await(&self->all[0], self->team.size);
    if (atomic_load(&self->all[0]) == self->team.size)
        self->serve(&self->team);
    atomic_fetch_add(&self->all[1], 1);
}

koshi_status koshi_start_thread_team(koshi_arena *arena, int size, void (*serve)(koshi_team *team),
                                     void (*on_abandon)(koshi_team *team, const char *error), koshi_team **leader) {
    member *members;
    mailbox *boxes;
    atomic_int *all;
    KOSHI_NEW(arena, members, size);
    KOSHI_NEW(arena, boxes, size * size);
    KOSHI_NEW(arena, all, 2);
    for (int rank = 0; rank < size; rank++) {
        members[rank] = (member){
            {rank, size, rank, size, false, "device", start, is_through, has_mail, on_abandon, .is_one_process = true},
            boxes,
            NULL,
            all,
            serve};
        KOSHI_NEW(arena, members[rank].next, size);
    }
    int started = 1;
    while (started < size && koshi_start_thread(run_member, &members[started]))
        started++;
    atomic_store(&all[0], started == size ? size : INT32_MAX);
    if (started < size) {
        koshi_await(&all[1], started - 1);
        return koshi_fail(arena->diag, KOSHI_ENOMEM, KOSHI_NOWHERE,
                          "cannot start a thread for each device; close other programs, or name one device");
    }
    *leader = &members->team;
    return KOSHI_OK;
}

void koshi_join_thread_team(koshi_team *leader) {
    koshi_await(&((member *)leader)->all[1], leader->size - 1);
}
