/* The choice of how many threads step a model, on simulated machines. */
#include "kernels/fdtd/cpu/team_size.h"
#include "tests/support/testing.h"

/* Seconds for a step that takes one thread a millisecond. A team that needs a busy core crawls. */
static double step_time(int threads, int free_cores) {
    return threads <= free_cores ? 1e-3 * (0.05 + 0.95 / threads) : 2e-3;
}

/* The time for some steps, over that with the best team. */
static double slowdown(koshi_team_size *team, int free_cores, int steps) {
    double seconds = 0;
    for (int done = 0, taken; done < steps; done += taken) {
        taken = (int)fmin(koshi_steps_to_time(team, 12), 200);
        const double elapsed = taken * step_time(team->size, free_cores);
        seconds += elapsed;
        koshi_time_team(team, taken, elapsed, taken * 1e-3 / team->size);
        assert_in_range(team->size, 1, team->most);
    }
    return seconds / (steps * step_time(free_cores, free_cores));
}

DEFINE_TEST(two_threads_give_way_to_one_while_a_core_is_busy) {
    koshi_team_size team = {2, 2};
    assert_below(slowdown(&team, 2, 5000), 1.01);
    assert_below(slowdown(&team, 1, 5000), 1.04);
    assert_below(slowdown(&team, 2, 50000), 1.04);
    assert_int_equal(team.size, 2);
}

DEFINE_TEST(a_large_team_sheds_only_some_threads) {
    koshi_team_size team = {16, 16};
    assert_below(slowdown(&team, 16, 100000), 1.04);
    assert_below(slowdown(&team, 12, 100000), 1.06);
    assert_below(slowdown(&team, 3, 100000), 1.06);
}

DEFINE_TEST(a_slow_start_costs_no_thread) {
    koshi_team_size team = {2, 2};
    koshi_time_team(&team, 12, 1, 0.4);
    assert_below(slowdown(&team, 2, 5000), 1.01);
}

/* On a shared host the mean thread waits for a quarter of the time, and one spell may be a fifth slower than the next.
 */
DEFINE_TEST(noise_costs_a_large_team_no_thread) {
    koshi_team_size team = {16, 16};
    for (int spell = 0; spell < 100; spell++) {
        const double elapsed = spell % 3 ? 0.05 : 0.06;
        koshi_time_team(&team, 48, elapsed, 0.72 * elapsed);
        assert_int_equal(team.size, 16);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(two_threads_give_way_to_one_while_a_core_is_busy),
                                       TEST(a_large_team_sheds_only_some_threads), TEST(a_slow_start_costs_no_thread),
                                       TEST(noise_costs_a_large_team_no_thread)};
    return cmocka_run_group_tests_name("team size", tests, NULL, NULL);
}
