#include "mesher/geometry/polygon.h"
#include "tests/support/testing.h"

#include <math.h>

enum { LATTICE = 40, MOST_CORNERS = 400, HOLES = 3 };

/* Random walks on a lattice, which cross, touch and run along each other. */
static koshi_shape tangled_prism(uint64_t *seed, double corners[][2], int hole_starts[HOLES]) {
    koshi_shape prism = {.corners = corners, .hole_starts = hole_starts};
    prism.hole_count = test_random_between(seed, 0, HOLES);
    for (int ring = 0; ring <= prism.hole_count; ring++) {
        const int stride = test_random_between(seed, 1, 12);
        int at[2] = {test_random_between(seed, 0, LATTICE), test_random_between(seed, 0, LATTICE)};
        if (ring)
            hole_starts[ring - 1] = prism.corner_count;
        for (int left = test_random_between(seed, 3, MOST_CORNERS / (1 + HOLES)); left; left--, prism.corner_count++)
            for (int a = 0; a < 2; a++)
                corners[prism.corner_count][a] = 1e-3 * (at[a] += test_random_between(seed, -stride, stride));
    }
    return prism;
}

static bool ray_finds_it_inside(const koshi_polygon *polygon, const double point[2]) {
    int outline = 0, holes = 0;
    for (const koshi_side *side = polygon->sides; side < polygon->sides + polygon->count; side++) {
        const double *p = side->from, *q = side->to, w = point[1];
        if ((p[1] > w) != (q[1] > w) && point[0] < p[0] + (w - p[1]) / (q[1] - p[1]) * (q[0] - p[0])) {
            outline += !side->hole;
            holes += q[1] > p[1] ? side->hole : -side->hole;
        }
    }
    return outline % 2 && holes == 0;
}

DEFINE_TEST(the_grid_holds_the_points_that_a_ray_does_even_on_sides_and_corners) {
    int inside = 0;
    for (uint64_t round = 1; round <= 40; round++) {
        uint64_t seed = round;
        double corners[MOST_CORNERS][2];
        int hole_starts[HOLES];
        const koshi_shape prism = tangled_prism(&seed, corners, hole_starts);
        const koshi_polygon *polygon;
        assert_ok(koshi_make_polygon(&test_arena, &prism, &polygon));
        for (int n = 0; n < 1000; n++) {
            const double *near = corners[test_random_between(&seed, 0, prism.corner_count - 1)];
            const double slack = 1e-3 * pow(10, -3 * test_random(&seed));
            double point[2];
            for (int a = 0; a < 2; a++)
                point[a] = near[a] + 5e-4 * (n % 2 ? test_random_between(&seed, -6, 6) : 12 * test_random(&seed) - 6);
            const bool expected = ray_finds_it_inside(polygon, point);
            const bool is_near = koshi_nearest_side(polygon, point, slack) != NULL;
            assert_true(koshi_polygon_encloses(polygon, point) == expected);
            assert_true(koshi_polygon_contains(polygon, point, 0) == expected);
            assert_true(koshi_polygon_contains(polygon, point, slack) == (expected || is_near));
            assert_true(koshi_polygon_contains(polygon, point, -slack) == (expected && !is_near));
            inside += expected;
        }
    }
    assert_true(inside > 4000);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(the_grid_holds_the_points_that_a_ray_does_even_on_sides_and_corners)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
