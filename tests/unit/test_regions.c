#include "common/numbers.h"
#include "parser/import/pen.h"
#include "tests/support/testing.h"

static koshi_pen pen_on(koshi_drawing *drawing) {
    return (koshi_pen){&test_arena, KOSHI_IN_PLACE, drawing};
}

static double flattened_size(const koshi_pen *pen, koshi_polygons *region) {
    double size = 0;
    assert_ok(pen->status);
    assert_ok(koshi_flatten_drawing(&test_arena, KOSHI_NOWHERE, pen->drawing, region));
    assert_ok(koshi_heal_region(&test_arena, KOSHI_NOWHERE, region));
    for (int n = 0; n < region->count; n++)
        size += koshi_size_of_area(&region->items[n]);
    return size;
}

DEFINE_TEST(rings_that_draw_and_clear_by_turns_have_their_areas) {
    koshi_pen pen = pen_on(&(koshi_drawing){0});
    koshi_polygons region;
    double exact = 0;
    for (int diameter = 9; diameter > 0; diameter--) {
        pen.clears = diameter % 2 == 0;
        exact += (pen.clears ? -1 : 1) * KOSHI_PI / 4 * diameter * diameter;
        koshi_pen_circle(&pen, (koshi_xy){3, 4}, diameter);
        koshi_pen_mark(&pen, true, 0);
    }
    assert_near(flattened_size(&pen, &region), exact, 1e-3);
    assert_int_equal(region.count, 5);
    assert_true(koshi_area_at(&region, (koshi_xy){3, 4}) >= 0 && koshi_area_at(&region, (koshi_xy){3.7, 4}) < 0);
    koshi_polygons indexed = region;
    assert_ok(koshi_index_region(&test_arena, &indexed));
    for (uint64_t n = 0, seed = 1; n < 1000; n++) {
        const koshi_xy at = {12 * test_random(&seed) - 3, 12 * test_random(&seed) - 2};
        assert_int_equal(koshi_area_at(&indexed, at), koshi_area_at(&region, at));
    }
}

DEFINE_TEST(a_stroke_along_an_arc_has_its_area) {
    koshi_pen pen = pen_on(&(koshi_drawing){0});
    koshi_polygons region;
    koshi_pen_to(&pen, (koshi_xy){5, 0});
    koshi_pen_arc_through(&pen, (koshi_xy){-5, 0}, (koshi_xy){0, 5});
    koshi_pen_mark(&pen, false, 1);
    assert_near(flattened_size(&pen, &region), 7.5 * KOSHI_PI + KOSHI_PI / 4, 0.01);
    assert_near(koshi_cast_ray(region.items, (koshi_xy){0, 0}, (koshi_xy){0, -1}, 0), 4.5, KOSHI_CHORD_ERROR);
}

DEFINE_TEST(pieces_that_abut_become_one_rectangle) {
    koshi_pen pen = pen_on(&(koshi_drawing){0});
    koshi_polygons region;
    pen.placement = koshi_frame_within(&pen.placement, (koshi_xy){1, 2}, 31);
    for (int n = 0; n < 7; n++) {
        koshi_pen_rectangle(&pen, (koshi_xy){n * 1.0001, 0}, (koshi_xy){1, 2}, 0);
        koshi_pen_mark(&pen, true, 0);
    }
    assert_near(flattened_size(&pen, &region), 14.0012, 1e-3);
    assert_int_equal(region.items[0].corner_count, 4);
}

DEFINE_TEST(both_loops_of_a_crossed_outline_are_filled) {
    koshi_pen pen = pen_on(&(koshi_drawing){0});
    koshi_polygons region;
    const koshi_xy corners[] = {{0, 0}, {2, 2}, {2, 0}, {0, 2}};
    for (size_t n = 0; n < KOSHI_COUNT(corners); n++)
        koshi_pen_to(&pen, corners[n]);
    koshi_pen_mark(&pen, true, 0);
    assert_near(flattened_size(&pen, &region), 2, 1e-3);
    koshi_pen_circle(&pen, (koshi_xy){NAN, 0}, 1);
    koshi_pen_mark(&pen, true, 0);
    assert_refused(pen.status, "from the origin");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(rings_that_draw_and_clear_by_turns_have_their_areas),
        TEST(a_stroke_along_an_arc_has_its_area),
        TEST(pieces_that_abut_become_one_rectangle),
        TEST(both_loops_of_a_crossed_outline_are_filled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
