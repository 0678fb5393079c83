/* The readers of circuit boards, against areas in closed form. */
#include "common/numbers.h"
#include "parser/import/board/excellon.h"
#include "parser/import/board/gerber.h"
#include "parser/import/board/kicad.h"
#include "parser/import/board/part_values.h"
#include "parser/import/board/roles.h"
#include "tests/support/testing.h"

#define PI KOSHI_PI

static koshi_design design;
static koshi_polygons copper;

static koshi_status read_gerber(const char *body) {
    design = (koshi_design){.copper_count = 2};
    return koshi_read_gerber(&test_arena, "a.gbr", koshi_format(&test_arena, "%%FSLAX23Y23*%%\n%%MOMM*%%\n%s", body), 0,
                             &design, &(koshi_places){0});
}

static koshi_status read_kicad(const char *version, const char *body) {
    koshi_text text = {.arena = &test_arena};
    koshi_append(&text, "(kicad_pcb (version %s) (layers (0 Top signal) (31 B.Cu signal))\n%s)", version, body);
    return koshi_read_kicad(&test_arena, "a.kicad_pcb", &text, &design);
}

static void expect_copper(const char *what, double area, koshi_xy inside, koshi_xy outside) {
    double size = 0;
    assert_ok(koshi_flatten_drawing(&test_arena, KOSHI_NOWHERE, design.drawings, &copper));
    for (int n = 0; n < copper.count; n++)
        size += koshi_size_of_area(&copper.items[n]);
    if (!(fabs(size / area - 1) < 2e-3) || koshi_area_at(&copper, inside) < 0 || koshi_area_at(&copper, outside) >= 0)
        test_fail(__FILE__, __LINE__, "%s has an area of %g, not %g, or lies elsewhere", what, size, area);
}

typedef struct {
    const char *text;
    double area;
    koshi_xy inside, outside;
} figure;

DEFINE_TEST(gerber_figures_have_their_areas_and_places) {
    const figure figures[] = {
        {"%ADD10C,2X1*%D10*X5000Y0D03*", 0.75 * PI, {5.7, 0}, {5, 0}},
        {"%ADD10R,4X4*%%ADD11C,2X1*%D10*D03*D11*D03*", 16, {0, 0}, {3, 0}},
        {"%ADD10O,1X3*%D10*X0Y0D03*", 2 + PI / 4, {0, 1.4}, {0.6, 0}},
        {"%ADD10P,2X4X45*%D10*X0Y0D03*", 2, {0.65, 0.65}, {0.9, 0}},
        {"%ADD10R,1X2*%D10*X0Y0D02*X3000Y4000D01*", 2 + 3 * 2 + 4 * 1, {3.4, 4.9}, {3, 0}},
        {"%ADD10C,1*%D10*G75*X2000Y0D02*G03X2000Y0I-2000J0D01*", 4 * PI, {-2, 0}, {0, 0}},
        {"%ADD10C,1*%D10*G74*X2000Y0D02*G02X0Y-2000I2000J0D01*", 1.25 * PI, {1.4, -1.4}, {0, 2}},
        {"G36*X0Y0D02*X4000D01*G75*G03X0Y0I-2000J0D01*G37*", 2 * PI, {2, 1}, {2, -1}},
        {"%ADD10R,4X4*%%ADD11C,2*%D10*X0Y0D03*%LPC*%D11*D03*", 16 - PI, {1.5, 0}, {0, 0}},
        {"%ADD10R,1X1*%%SRX3Y2I2J5*%D10*X0Y0D03*%SR*%", 6, {4, 5}, {1, 0}},
        {"%ADD10R,2X1*%%ABD20*%D10*X3000Y0D03*%AB*%%LMX*%%LR90*%%LS2*%D20*X0Y0D03*", 8, {0, -7.9}, {0, 6}},
        {"%AMA*0 a 100% comment*$3=$1x(1+1)/$2*21,1,$3,1,3,0,90*1,0,0.5,0,3*%%ADD10A,3X2*%D10*D03*",
         3 - PI / 16,
         {0, 4.4},
         {0, 3}},
        {"%AMA*4,1,3,0,0,2,0,0,2,0,0,180*20,1,1,5,0,8,0,0*%%ADD10A*%D10*D03*", 5, {-0.5, -0.5}, {0.5, 0.5}},
        {"%AMA*7,0,0,4,2,0,45*%%ADD10A*%D10*D03*", 3 * PI, {1.5, 0}, {0.5, 0}},
        {"%MOIN*%%FSTAX23Y23*%%ADD10R,0.1X0.1*%G54D10*X01Y-005D03*", 2.54 * 2.54, {25.4, -12.7}, {0, 0}},
        {"%ADD10R,1X1*%G91*D10*X2000D03*X2000D03*", 2, {4, 0}, {0, 0}},
    };
    for (size_t n = 0; n < KOSHI_COUNT(figures); n++) {
        assert_ok(read_gerber(koshi_format(&test_arena, "%sM02*", figures[n].text)));
        expect_copper(figures[n].text, figures[n].area, figures[n].inside, figures[n].outside);
    }
}

DEFINE_TEST(faults_in_gerber_files_are_placed) {
    assert_refused(read_gerber("%ADD10C,1*%\n  D11*M02*"), "a.gbr:4:3: error: the aperture D11");
    assert_refused(read_gerber("%ADD10C,1*%D10*X0Y0D03*X10"), "cut short");
    assert_refused(read_gerber("%MIA1B0*%M02*"), "'MIA1B0' is not read");
    assert_refused(read_gerber("%AMA*9,1,2*%%ADD10A*%M02*"), "no primitive");
    assert_refused(read_gerber("%SRX99999Y99999I1J1*%M02*"), "repeats over");
}

#define PAD(shape, more)                                                                                               \
    "(footprint x (at 10 20 90) (pad 1 smd " shape " (at 2 0 90) (size 4 2) (layers Top) " more "))"
#define ZONE(more)                                                                                                     \
    "(zone (layer Top) (min_thickness 1) " more " (filled_polygon (pts (xy 0 0) (xy 2 0) (xy 2 2) (xy 0 2))))"

DEFINE_TEST(kicad_figures_have_their_areas_and_places) {
    const figure figures[] = {
        {PAD("rect", ""), 8, {10, -16.1}, {11.1, -18}},
        {PAD("oval", "(drill (offset 1 0))"), 4 + PI, {10, -15.1}, {10, -19.1}},
        {PAD("roundrect", "(roundrect_rratio 0.25)"), 7 + PI / 4, {10.9, -18}, {10.95, -16.05}},
        {PAD("roundrect", "(chamfer_ratio 0.5) (chamfer top_left)"), 7.5, {10.9, -19.9}, {9.1, -19.9}},
        {PAD("trapezoid", "(rect_delta 1 0)"), 8, {11.4, -19.9}, {10.7, -16.1}},
        {PAD("custom", "(options (anchor rect)) (primitives (gr_circle (center 5 0) (end 6 0) (width 0)))"),
         8 + PI,
         {10, -13},
         {10, -23}},
        {"(gr_arc (start 0 0) (end 2 0) (angle 90) (layer Top) (width 1))", 1.25 * PI, {1.4, -1.4}, {1.4, 1.4}},
        {"(arc (start 2 0) (mid 0 2) (end -2 0) (layer F.Cu) (width 1))", 2.25 * PI, {0, -2}, {0, 2}},
        {"(gr_circle (center 0 0) (end 2 0) (stroke (width 1)) (fill no) (layer Top))", 4 * PI, {2, 0}, {0, 0}},
        {"(gr_poly (pts (xy 0 -2) (arc (start 2 0) (mid 0 2) (end -2 0))) (layer Top))",
         4 + 2 * PI,
         {0, 1.9},
         {1.5, 1.2}},
        {"(gr_curve (pts (xy 0 0) (xy 1 0) (xy 2 0) (xy 3 0)) (width 1) (layer Top))", 3 + PI / 4, {3.4, 0}, {4, 0}},
        {"(gr_text a (layer Top) (render_cache a 0 (polygon (pts (xy 0 0) (xy 4 0) (xy 0 4)) (pts (xy 1 1) (xy 2 1) "
         "(xy 1 2)))))",
         7.5,
         {0.5, -0.5},
         {1.2, -1.2}},
        {ZONE(""), 8 + PI / 4, {-0.4, -1}, {1, 1}},
        {ZONE("(filled_areas_thickness no)"), 4, {1, -1}, {-0.4, -1}},
        {"(via (at 1 1) (size 1) (drill 0.3) (layers Top B.Cu) (padstack (layer Top (size 2))))",
         PI,
         {1.9, -1},
         {1, 1}},
    };
    for (size_t n = 0; n < KOSHI_COUNT(figures); n++) {
        assert_ok(read_kicad("20171130", figures[n].text));
        expect_copper(figures[n].text, figures[n].area, figures[n].inside, figures[n].outside);
    }
    assert_ok(read_kicad("20260206", ZONE("")));
    expect_copper("a zone of version 10", 4, (koshi_xy){1, -1}, (koshi_xy){-0.4, -1});
}

DEFINE_TEST(faults_in_kicad_files_are_placed) {
    assert_refused(read_kicad("4", " (segment (start 0 0) (end 1,5 2) (layer Top))"), "a.kicad_pcb:2:23: error: 'end'");
    assert_refused(read_kicad("4", "(gr_spiral (layer Top))"), "'gr_spiral' on a copper layer");
    assert_refused(read_kicad("4", "(via (at 1"), "cut short");
    assert_refused(read_kicad("4", PAD("star", "")), "'star'");
    assert_refused(read_kicad("3", ""), "older than KiCad 4");
}

DEFINE_TEST(drill_files_agree_in_every_number_format) {
    static const char *const files[] = {
        "M48\nMETRIC\nT1C0.508\n%\nT1\nX25.4Y-2.54G85X50.8\nM30",
        "M48\nINCH,LZ\nT01F00S00C0.02\n%\nT01\nX01Y-001G85X02Y-001\nM30",
        "M48\nINCH,TZ\nT1C.02\n%\nT1\nG00X10000Y-1000\nM15\nG01X20000\nM16\nG05\nM30",
        "M48\n;FILE_FORMAT=4:4\nMETRIC,LZ\nT1C0.508\n%\nT1\nX00254Y-000254G85X00508\nM30",
        "M48\nMETRIC,TZ,000.00\nT1C0.508\n%\nt1\nG91\nX2540 Y-254 G85 X2540\nM30"};
    for (size_t n = 0; n < KOSHI_COUNT(files); n++) {
        design = (koshi_design){.copper_count = 2};
        assert_true(koshi_is_excellon(files[n]));
        assert_ok(koshi_read_excellon(&test_arena, "a.drl", files[n], NULL, &design));
        const koshi_hole *slot = design.holes.items;
        assert_int_equal(design.holes.count, 1);
        assert_near(hypot(slot->from.x - 25.4, slot->from.y + 2.54) + hypot(slot->to.x - 50.8, slot->to.y + 2.54), 0,
                    1e-9);
        assert_near(slot->diameter, 0.508, 1e-9);
    }
    assert_refused(koshi_read_excellon(&test_arena, "a.drl", "M48\n%\nT2\nX1Y1\nM30", NULL, &design),
                   "a.drl:4:1: error: tool 2");
    assert_refused(koshi_read_excellon(&test_arena, "a.drl", "M48\nT1C1\n%\nT1\nX1Y1", NULL, &design), "cut short");
}

DEFINE_TEST(values_are_read_as_schematics_write_them) {
    static const struct {
        const char *text;
        char kind;
        double value; /* negative if it cannot be read */
    } values[] = {{"4k7", 'R', 4700},       {"2k49", 'R', 2490},    {"0R", 'R', 0},         {"R47", 'R', 0.47},
                  {"10Meg", 'R', 1e7},      {"1M", 'R', 1e6},       {"49.9 1%", 'R', 49.9}, {"50 \u03a9", 'R', 50},
                  {"100nF/16V", 'C', 1e-7}, {"1,5pF", 'C', 15e-13}, {"4u7", 'C', 47e-7},    {"2.2 \u00b5H", 'L', 22e-7},
                  {"0R", 'L', 0},           {"100", 'C', -1},       {"600R", 'L', -1},      {"1,000", 'R', -1},
                  {"C_Small", 'C', -1},     {"1N4148", 'C', -1},    {"0402", 'R', -1}};
    for (size_t n = 0; n < KOSHI_COUNT(values); n++) {
        koshi_lumped load = {0};
        const char kind = koshi_read_part_value(values[n].text, values[n].kind, &load);
        const double value = kind ? load.resistance + load.inductance + load.capacitance : -1;
        if (!(fabs(value - values[n].value) <= 1e-12 * fabs(value)))
            test_fail(__FILE__, __LINE__, "'%s' is read as %g", values[n].text, value);
    }
    assert_true(koshi_says_not_fitted("1nF/DNP") && koshi_says_not_fitted("n.c."));
    assert_false(koshi_says_not_fitted("10pF NP0") || koshi_says_not_fitted("10 nF"));
}

DEFINE_TEST(layers_are_known_by_their_usual_names) {
    bool is_negative;
    assert_int_equal(koshi_role_of_name("laptop-B_Cu.gbr", &is_negative), KOSHI_ROLE_BOTTOM);
    assert_int_equal(koshi_role_of_name("amp-In2_Cu.gbr", &is_negative), 2);
    assert_int_equal(koshi_role_of_name("amp_TopSilk.gbr", &is_negative), KOSHI_ROLE_NONE);
    assert_int_equal(koshi_role_of_name("amp_TopMask.gbr", &is_negative), KOSHI_TOP_MASK);
    assert_int_equal(koshi_role_of_name("amp_lyr2.art", &is_negative), KOSHI_ROLE_UNKNOWN);
    assert_true(koshi_role_of_name("AMP.GP1", &is_negative) == 1 && is_negative);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(gerber_figures_have_their_areas_and_places), TEST(faults_in_gerber_files_are_placed),
        TEST(kicad_figures_have_their_areas_and_places),  TEST(faults_in_kicad_files_are_placed),
        TEST(drill_files_agree_in_every_number_format),   TEST(values_are_read_as_schematics_write_them),
        TEST(layers_are_known_by_their_usual_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
