/* The native threads, behind the interface that they share with OpenMP. */
#include "common/parallel.h"
#include "common/pool.h"
#include "common/threads.h"
#include "tests/support/testing.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4 };

typedef struct {
    int rounds[THREADS];
    atomic_int faults, inner_threads;
} lockstep;

static void count_thread(void *context, int thread, int team) {
    (void)thread, (void)team;
    koshi_barrier();
    atomic_fetch_add((atomic_int *)context, 1);
}

static void keep_in_step(void *context, int thread, int team) {
    lockstep *shared = context;
    for (int round = 1; round <= 5; round++) {
        shared->rounds[thread] = round;
        koshi_barrier();
        for (int other = 0; other < THREADS; other++)
            shared->faults += team != THREADS || shared->rounds[other] != round;
        koshi_barrier();
    }
    koshi_parallel(THREADS, count_thread, &shared->inner_threads);
}

static bool team_keeps_in_step(void) {
    lockstep shared = {{0}};
    koshi_parallel(THREADS, keep_in_step, &shared);
    return shared.faults == 0 && shared.inner_threads == THREADS;
}

DEFINE_TEST(barriers_hold_whether_the_workers_were_awake_or_asleep) {
    assert_true(koshi_uses_thread_pool());
    for (int task = 0; task < 20; task++) {
        assert_true(team_keeps_in_step());
        for (int nap = 0; nap < task % 4; nap++)
            koshi_nap();
    }
}

static void call_repeatedly(void *context, int thread, int team) {
    (void)thread, (void)team;
    for (int task = 0; task < 5; task++)
        atomic_fetch_add((atomic_int *)context, team_keeps_in_step());
}

DEFINE_TEST(several_callers_get_teams_of_their_own) {
    atomic_int successes = 0;
    koshi_run_on_pool(3, call_repeatedly, &successes);
    assert_int_equal(successes, 15);
}

DEFINE_TEST(a_forked_child_starts_threads_of_its_own) {
    assert_true(team_keeps_in_step());
    const pid_t child = fork();
    if (child == 0)
        _Exit(!team_keeps_in_step());
    int outcome = -1;
    waitpid(child, &outcome, 0);
    assert_int_equal(outcome, 0);
}

int main(void) {
    setenv("KOSHI_THREAD_POOL", "1", 1);
    const struct CMUnitTest tests[] = {TEST(barriers_hold_whether_the_workers_were_awake_or_asleep),
                                       TEST(several_callers_get_teams_of_their_own),
                                       TEST(a_forked_child_starts_threads_of_its_own)};
    return cmocka_run_group_tests_name("thread pool", tests, NULL, NULL);
}
