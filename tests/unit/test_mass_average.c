/* SAR averaged over cubes, on fields whose averages have closed forms. */
#include "postproc/fdtd/interior.h"
#include "postproc/fdtd/mass_average.h"
#include "tests/support/testing.h"

enum { SIDE = 20, CELLS = SIDE * SIDE * SIDE };
static const double CELL = 1.25e-3, DENSITY = 1000;

typedef struct {
    double nodes[SIDE + 1];
    koshi_mesh mesh;
    koshi_tissue tissue;
    float masses[CELLS], fills[CELLS], absorbed[CELLS], averages[CELLS];
    size_t peak;
} body;

/* `sar` gives the mean over a cell, or NaN outside tissue. */
static const body *average(koshi_wall sides, double (*sar)(const int at[3]), double mass) {
    static body b;
    b.tissue = (koshi_tissue){.high = {SIDE, SIDE, SIDE}, .masses = b.masses, .fills = b.fills};
    for (int n = 0; n <= SIDE; n++)
        b.nodes[n] = n * CELL;
    for (int a = 0; a < 3; a++) {
        const koshi_wall wall = a < 2 ? sides : KOSHI_WALL_PML;
        b.mesh.axes[a] = (koshi_axis){SIDE, b.nodes, .wall = {wall, wall}};
    }
    KOSHI_FOR_BOX (at, b.tissue.low, b.tissue.high) {
        const size_t cell = koshi_tissue_index(&b.tissue, at);
        b.fills[cell] = isnan(sar(at)) ? 0 : 1;
        b.masses[cell] = (float)(b.fills[cell] * DENSITY * CELL * CELL * CELL);
        b.absorbed[cell] = (float)(b.masses[cell] * fmax(0, sar(at)));
    }
    koshi_arena scratch = {0};
    assert_int_equal(
        koshi_average_sar(&scratch, &(koshi_sar_request){&b.mesh, &b.tissue, b.absorbed, mass, 2}, b.averages, &b.peak),
        KOSHI_OK);
    koshi_arena_release(&scratch);
    return &b;
}

static double average_at(const body *b, int x, int y, int z) {
    return b->averages[koshi_tissue_index(&b->tissue, (int[]){x, y, z})];
}

static double slope(const int at[3]) {
    return 5 + at[0] + 2 * at[1] + 3 * at[2];
}

DEFINE_TEST(a_linear_field_keeps_its_value_in_cubes_of_any_size) {
    const body *b = average(KOSHI_WALL_PML, slope, 0.777e-3);
    KOSHI_FOR_BOX (at, ((int[]){4, 4, 4}), ((int[]){16, 16, 16}))
        assert_near(average_at(b, at[0], at[1], at[2]) / slope(at), 1, 1e-6);
}

/* A cube of 1 g is eight cells wide: those round cells 4 to 15 are valid, and hold cells 1 to 18 whole. */
DEFINE_TEST(a_cell_near_the_surface_takes_the_highest_cube_that_holds_it) {
    const body *b = average(KOSHI_WALL_PML, slope, 1e-3);
    assert_near(average_at(b, 1, 10, 17), slope((int[]){4, 13, 15}), 1e-4);
    assert_near(average_at(b, 18, 18, 18), slope((int[]){15, 15, 15}), 1e-4);
}

/* exp(-depth / 6 cells), under two cells of air. */
static double decay(const int at[3]) {
    return at[2] < 2 ? NAN : 6 * (exp(-(at[2] - 2) / 6.0) - exp(-(at[2] - 1) / 6.0));
}

DEFINE_TEST(the_peak_of_a_half_space_is_the_mean_of_its_decay) {
    const koshi_wall walls[] = {KOSHI_WALL_PERIODIC, KOSHI_WALL_PMC};
    for (int w = 0; w < 2; w++)
        for (int cells = 8; cells <= 16; cells += 8) {
            const body *b = average(walls[w], decay, DENSITY * pow(cells * CELL, 3));
            const double exact = 6.0 / cells * (1 - exp(-cells / 6.0));
            assert_near(b->averages[b->peak], exact, 1e-6);
            assert_near(average_at(b, 0, SIDE - 1, 2), exact, 1e-6);
            assert_true(b->peak % SIDE == 2 && isnan(average_at(b, 5, 5, 1)));
        }
}

static double film(const int at[3]) {
    return at[2] == 9 ? 3.0 : at[2] == 10 ? 1.0 : NAN;
}

DEFINE_TEST(a_film_is_averaged_over_cubes_that_are_mostly_air) {
    const body *b = average(KOSHI_WALL_PERIODIC, film, 10e-3);
    assert_near(average_at(b, 3, 17, 9), 2, 1e-5);
    assert_near(average_at(b, 3, 17, 10), 2, 1e-5);
    b = average(KOSHI_WALL_PML, film, 10e-3);
    assert_true(isnan(b->averages[b->peak]));
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(a_linear_field_keeps_its_value_in_cubes_of_any_size),
                                       TEST(a_cell_near_the_surface_takes_the_highest_cube_that_holds_it),
                                       TEST(the_peak_of_a_half_space_is_the_mean_of_its_decay),
                                       TEST(a_film_is_averaged_over_cubes_that_are_mostly_air)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
