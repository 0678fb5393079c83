#include "common/pool.h"

#include "common/parallel.h"
#include "common/system.h"
#include "common/threads.h"

#include <stdlib.h>

typedef struct {
    void (*work)(void *context, int thread, int team);
    void *context;
    int team;
    atomic_int finished; /* workers */
} task;

enum { WATCHING, ASLEEP, CALLED };

/* Workers outlive every arena. */
typedef struct worker {
    atomic_int state;
    task *current;
    int number;
    koshi_thread *thread;
    struct worker *next;
    char apart[64]; /* from the next worker's state */
} worker;

static atomic_flag idle_lock = ATOMIC_FLAG_INIT;
static worker *idle;

static void lock_idle(void) {
    while (atomic_flag_test_and_set(&idle_lock))
        koshi_yield_processor();
}

static void forget_workers(void) {
    idle = NULL;
    atomic_flag_clear(&idle_lock);
}

/* Tasks tend to come in quick succession, and a thread that is woken may be given a busy core. */
static void await_call(worker *self, koshi_thread *thread) {
    const double watch_seconds = 5e-3, started = koshi_seconds();
    while (atomic_load(&self->state) != CALLED && koshi_seconds() - started < watch_seconds)
        koshi_yield_processor();
    int expected = WATCHING;
    if (atomic_compare_exchange_strong(&self->state, &expected, ASLEEP))
        koshi_sleep_thread(thread);
    atomic_store(&self->state, WATCHING);
}

static void serve(koshi_thread *thread, void *context) {
    for (worker *self = context;;) {
        await_call(self, thread);
        task *current = self->current;
        current->work(current->context, self->number, current->team);
        atomic_fetch_add(&current->finished, 1);
    }
}

static worker *hire(void) {
    static atomic_flag heeds_fork = ATOMIC_FLAG_INIT;
    lock_idle();
    worker *one = idle;
    idle = one ? one->next : NULL;
    atomic_flag_clear(&idle_lock);
    if (one || !(one = calloc(1, sizeof *one)))
        return one;
    if (!atomic_flag_test_and_set(&heeds_fork))
        koshi_on_fork(forget_workers);
    if ((one->thread = koshi_start_thread(serve, one)))
        return one;
    free(one);
    return NULL;
}

void koshi_run_on_pool(int threads, void (*work)(void *context, int thread, int team), void *context) {
    task shared = {work, context, 1};
    worker *hired = NULL, **end = &hired;
    for (; shared.team < threads && (*end = hire()); end = &(*end)->next) {
        (*end)->current = &shared;
        (*end)->number = shared.team++;
    }
    *end = NULL;
    for (worker *one = hired; one; one = one->next)
        if (atomic_exchange(&one->state, CALLED) == ASLEEP)
            koshi_wake_thread(one->thread);
    work(context, 0, shared.team);
    koshi_await(&shared.finished, shared.team - 1);
    if (!hired)
        return;
    lock_idle(); /* in the same order, so that each gets the same number again, and finds its data in its cache */
    *end = idle;
    idle = hired;
    atomic_flag_clear(&idle_lock);
}
