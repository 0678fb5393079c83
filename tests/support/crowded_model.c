#include "tests/support/crowded_model.h"

#include "parser/fdtd/model.h"
#include "tests/support/testing.h"

#include <stdio.h>

typedef enum { LUMPED, MICROSTRIP, WAVEGUIDE, OPENFDTD, STYLES } style;

typedef struct {
    uint64_t seed;
    koshi_text text;
    style style;
    int cells[3]; /* of a millimetre */
    int along;    /* the axis of the feed line */
} generator;

static int pick(generator *g, int low, int high) {
    return test_random_between(&g->seed, low, high);
}

/* Anywhere, or a little outside. */
static void write_point(generator *g, const char *key) {
    koshi_append(&g->text, ", %s: [", key);
    for (int a = 0; a < 3; a++)
        koshi_append(&g->text, "%.3f%s", test_random(&g->seed) * (g->cells[a] + 2) - 1, a < 2 ? ", " : "]");
}

static void write_spans(generator *g, bool may_be_flat) {
    for (int a = 0; a < 3; a++) {
        const int low = pick(g, -2, g->cells[a] - 2);
        const double width = may_be_flat && pick(g, 0, 5) == 0 ? 0 : 2 + 14 * test_random(&g->seed);
        koshi_append(&g->text, ", %s: [%d, %.3f]", koshi_axis_names[a], low, low + width);
    }
}

static void write_shape(generator *g, const char *folder) {
    static const char *const materials[] = {"glass", "lossy", "magnetic", "water", "air", "pec", "copper"};
    const int kind = pick(g, 0, g->style == OPENFDTD ? 4 : 7);
    const char *material = materials[pick(g, kind > 4 ? 5 : 0, g->style == OPENFDTD ? 5 : 6)];
    if (kind == 0) {
        koshi_append(&g->text, "  - {shape: voxels, file: %sblock.npy, materials: [none, glass, %s]", folder, material);
        write_spans(g, false);
    } else if (kind == 1) {
        koshi_append(&g->text, "  - {shape: stl, file: %stetrahedron.stl, unit: %s, rotate: 30, material: %s", folder,
                     pick(g, 0, 3) ? "mm" : "cm", material);
        write_point(g, "translate");
    } else if (kind == 2) {
        koshi_append(&g->text, "  - {shape: sphere, radius: %d, material: %s", pick(g, 2, 7), material);
        write_point(g, "center");
    } else if (kind <= 4) {
        koshi_append(&g->text, "  - {shape: box, material: %s", material);
        write_spans(g, true);
    } else {
        koshi_append(&g->text, "  - {shape: wire, radius: 0.%d, material: %s", pick(g, 1, 3), material);
        write_point(g, "from");
        write_point(g, "to");
    }
    koshi_append(&g->text, "}\n");
}

/* A tilted plate, a shell, and a lining for whichever of the low walls are pec. */
static void write_thin_metal(generator *g) {
    koshi_append(&g->text, "  - {shape: box, material: copper, x: [0, 6], y: [0, 5], z: [0, 0.1], "
                           "rotate: [{axis: x, angle: 35}, {angle: 20}]");
    write_point(g, "translate");
    const int centre = pick(g, 4, 9);
    koshi_append(&g->text, "}\n");
    for (int inner = 0; inner < 2; inner++)
        koshi_append(&g->text, "  - {shape: sphere, material: %s, center: [%d, %d, %d], radius: %s}\n",
                     inner ? "air" : "copper", centre, centre, centre, inner ? "3.2" : "3.3");
    for (int a = 0; a < 3; a++)
        koshi_append(&g->text, "  - {shape: box, material: copper, %s: 0, %s: [0, 11], %s: [0, 11]}\n",
                     koshi_axis_names[a], koshi_axis_names[(a + 1) % 3], koshi_axis_names[(a + 2) % 3]);
}

/* The coordinates are along the feed line, and along the two axes after it. */
static koshi_label on_line(const generator *g, int along, int across, int up) {
    int at[3];
    koshi_label label;
    at[g->along] = along;
    at[(g->along + 1) % 3] = across;
    at[(g->along + 2) % 3] = up;
    snprintf(label.text, sizeof label.text, "[%d, %d, %d]", at[0], at[1], at[2]);
    return label;
}

static void write_rail(generator *g, const char *material, int left, int right, int bottom, int top) {
    koshi_append(&g->text, "  - {shape: box, material: %s, %s: [1, %d], %s: [%d, %d], %s: [%d, %d]}\n", material,
                 koshi_axis_names[g->along], g->cells[g->along] - 1, koshi_axis_names[(g->along + 1) % 3], left, right,
                 koshi_axis_names[(g->along + 2) % 3], bottom, top);
}

/* The line is the last of the shapes, so that it is whole. */
static void write_feed(generator *g) {
    const int left = pick(g, 2, g->cells[(g->along + 1) % 3] - 12),
              bottom = pick(g, 2, g->cells[(g->along + 2) % 3] - 8);
    const bool is_strip = g->style == MICROSTRIP, backwards = pick(g, 0, 1);
    const int start = backwards ? g->cells[g->along] - 3 : 3;
    if (g->style == LUMPED || g->style == OPENFDTD) {
        koshi_append(&g->text, "ports:\n  - {from: %s, to: %s}\n", on_line(g, start, left + 5, bottom).text,
                     on_line(g, start, left + 5, bottom + 2).text);
        return;
    }
    write_rail(g, is_strip ? "air" : "pec", left - 1, left + 11, bottom - 1, bottom + 6);
    write_rail(g, "glass", left, left + 10, bottom, bottom + (is_strip ? 1 : 5));
    if (is_strip) {
        write_rail(g, "copper", left, left + 10, bottom, bottom);
        write_rail(g, "copper", left + 4, left + 6, bottom + 1, bottom + 1);
    }
    koshi_append(&g->text, "ports:\n  - {type: %s, from: %s, to: %s, travel: %c%s}\n",
                 is_strip ? "microstrip" : "waveguide", on_line(g, start, left + (is_strip ? 5 : 0), bottom).text,
                 on_line(g, start, left + (is_strip ? 5 : 10), bottom + (is_strip ? 1 : 5)).text, backwards ? '-' : '+',
                 koshi_axis_names[g->along]);
}

static void write_mesh(generator *g) {
    koshi_append(&g->text, "mesh:\n");
    for (int a = 0; a < 3; a++) {
        g->cells[a] = pick(g, 15, 36);
        koshi_append(&g->text, "  %s: {lines: [0, %d], cells: %d}\n", koshi_axis_names[a], g->cells[a], g->cells[a]);
    }
    koshi_append(&g->text, "pml: {layers: %d}\nboundary:\n", pick(g, 1, 5));
    for (int a = 0; a < 3; a++) {
        const bool periodic = pick(g, 0, 2) == 0;
        for (int side = 0; side < 2; side++)
            koshi_append(&g->text, side ? "%.0s%s]\n" : "  %s: [%s, ", koshi_axis_names[a],
                         koshi_wall_names[periodic ? KOSHI_WALL_PERIODIC : pick(g, 0, KOSHI_WALL_PMC)]);
    }
}

const char *test_crowded_model(uint64_t seed, const char *folder) {
    generator g = {seed * 7919, {.arena = &test_arena}, (style)(seed % STYLES)};
    g.along = pick(&g, 0, 2);
    koshi_append(&g.text,
                 "koshi: 1\nkind: fdtd\nunits: {length: mm, frequency: GHz}\nfrequencies: [9, 13]\nrules: %s\n",
                 g.style == OPENFDTD ? "openfdtd" : "accurate");
    write_mesh(&g);
    koshi_append(&g.text, "materials:\n  glass: {epsilon: 4}\n  lossy: {epsilon: 2, conductivity: 0.5}\n"
                          "  magnetic: {epsilon: 1.5, permeability: 2}\n"
                          "  water: {epsilon: 3, debye: {delta_epsilon: 9, relaxation_time: 8 ps}}\n");
    for (int idle = seed % 3 == 0 ? pick(&g, 130, 240) : 0; idle > 0; idle--) /* which leave few ids to spare */
        koshi_append(&g.text, "  idle%d: {epsilon: %g}\n", idle, 1 + idle / 40.0);
    koshi_append(&g.text, "geometry:\n");
    for (int count = pick(&g, 6, 14); count > 0; count--)
        write_shape(&g, folder);
    if (g.style != OPENFDTD)
        write_thin_metal(&g);
    write_feed(&g);
    koshi_append(&g.text, "loads:\n");
    for (int load = 0; load < 2; load++)
        koshi_append(&g.text, "  - {axis: %s, at: %s, %s}\n", koshi_axis_names[g.along],
                     on_line(&g, pick(&g, 4, g.cells[g.along] - 4), 1 + load, g.cells[(g.along + 2) % 3] - 1).text,
                     load ? "capacitance: 1 pF" : "resistance: 80");
    return g.text.data;
}
