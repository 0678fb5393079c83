/* Sound inputs to mutate: the examples, and models small enough to be painted. Declared in fuzz_targets.h. */
#include "tests/support/fuzz_targets.h"

#include "common/files.h"

#include <glob.h>
#include <string.h>

#define CUBE "koshi: 1\nkind: fdtd\nfrequencies: [1e7, 2e7]\nmesh: {x: &a {lines: [0, 4], cells: 4}, y: *a, z: *a}\n"
#define OFD_CUBE "OpenFDTD 4 2\nxmesh = 0 4 4\nymesh = 0 4 4\nzmesh = 0 2 2 2 4\nsolver = 4 2 0\n"

const char fuzz_antenna[] =
    CUBE "boundary: {x: pml, y: mur, z: [pec, pml]}\npml: {layers: 1}\n"
         "materials: {wet: {epsilon: 2, density: 1, debye: {delta_epsilon: 1, relaxation_time: 1 ns}}}\n"
         "geometry: [{shape: sphere, material: wet, center: [1, 1, 1], radius: 0.9},\n"
         "  {shape: box, material: pec, x: [2, 3], y: [1, 2], z: 3}]\n"
         "ports: [{at: [2, 2, 0.5], axis: z}, {at: [3, 2, 0.5], axis: z}]\n"
         "loads: {at: [2, 3, 0.5], axis: z, resistance: 9, capacitance: 1 pF}\n"
         "probes: {at: [1, 3, 1.5], axis: z}\nrun: {steps: 6, check_every: 2}\n"
         "outputs: [{type: near_field, line: {y: 2, z: 1}}, {type: losses},\n"
         "  {type: sar, masses: 0.5}, {type: surface_current}]\n";

const char fuzz_scatterer[] = OFD_CUBE "material = 1 2 0 1 0\ngeometry = 2 11 1 3 1 3 1 3\nplanewave = 90 0 1\n"
                                       "frequency2 = 1e7 1e7 0\nplotfar1d = X 4\nplotnear1d = E X 2 2\nend\n";

static const char *const models[] = {
    fuzz_antenna,
    CUBE "boundary: {x: periodic, y: pmc, z: mur}\nplane_wave: {theta: 0}\nmaterials:\n"
         "  m: {epsilon: 3, permeability: 2, loss_tangent: 0.1}\n"
         "  n: {lorentz: {delta_epsilon: 1, frequency: 2e7, linewidth: 1e6}}\ngeometry:\n"
         "  - {shape: ellipsoid, material: m, center: [2, 2, 2], radii: [1, 1.5, 0.5], rotate: {angle: 20, axis: x}}\n"
         "  - {shape: cone, material: pec, from: [1, 1, 1], to: [2, 3, 3], radius: 1}\n"
         "  - {shape: pyramid, material: n, from: [2, 2, 1], to: [2, 2, 3], size: 2, end_size: 1}\n"
         "  - {shape: prism, material: m, axis: z, span: [1, 2], points: [[1, 1], [3, 1], [2, 3]]}\n",
    CUBE "ports: {from: [2, 2, 1], to: [2, 2, 2]}\ngeometry:\n"
         "  - {shape: wire, material: pec, radius: 0.1, from: [2, 2, 2], to: [3, 2.5, 3]}\n"
         "  - {shape: box, material: copper, x: [1, 2], y: [1, 3], z: 1, repeat: {count: 2, step: [1, 0, 0]}}\n"
         "outputs: [{type: far_field, step: 90}, {type: near_field, plane: {y: 2}}]\n",
    CUBE
    "symmetry: {x: {kind: electric, at: 2}, y: {kind: magnetic, at: 2}}\n"
    "ports: {from: [1, 2, 2], to: [3, 2, 2], width: 2, across: [0, 1, 0]}\nprobes: {from: [1, 1, 1], to: [3, 2, 3]}\n"
    "geometry: {shape: box, material: copper, x: 1, y: [1, 3], z: [1, 3], repeat: {count: 2, step: [2, 0, 0]}}\n",
    CUBE "plane_wave: {theta: 30}\nrules: openfdtd\nmaterials: {m: {epsilon: 3}}\ngeometry:\n"
         "  - {shape: stl, material: pec, file: tetrahedron.stl, translate: [2, 2, 2]}\n"
         "  - {shape: voxels, file: block.npy, materials: [none, m, pec], x: [1, 3], y: [1, 3], z: [1, 2]}\n",
    "koshi: 1\nkind: fdtd\nunits: {length: mm, frequency: GHz}\nfrequencies: 9\nboundary: pec\n"
    "mesh: {x: {lines: [0, 40], cells: 16}, y: {lines: [0, 23], cells: 6}, z: {lines: [0, 10], cells: 3}}\n"
    "ports:\n  - {type: waveguide, from: [0, 0, 0], to: [0, 23, 10], travel: +x}\n"
    "  - {type: mode, from: [40, 0, 0], to: [40, 23, 10], travel: -x, modes: 2}\n",
    "koshi: 1\nkind: fdtd\nunits: {length: mm, frequency: GHz}\nfrequencies: 5\nmaterials: {m: {epsilon: 3}}\n"
    "mesh: {x: {lines: [0, 30], cells: 20}, y: {lines: [-4, 4], cells: 8}, z: {lines: [0, 5], cells: 5}}\n"
    "boundary: {z: [pec, mur]}\nports: {type: microstrip, from: [3, 0, 0], to: [3, 0, 1], travel: +x}\ngeometry:\n"
    "  - {shape: box, material: m, x: [0, 30], y: [-4, 4], z: [0, 1]}\n"
    "  - {shape: box, material: pec, x: [3, 27], y: [-1, 1], z: 1}\n",
    "koshi: 1\nkind: fdtd\nfrequencies: 1e7\nmesh: {cells_per_wavelength: 6}\nports: {from: [0, 0, -1], to: [0, 0, "
    "1]}\n"
    "geometry: {shape: wire, material: pec, from: [0, 0, -7], to: [0, 0, 7]}\n",
    "{koshi: 1, kind: fit, model: a * x^b, unknowns: {a: {start: 1, min: 0}, b: 2}, sigma: 0.1, precision: float32,"
    " data: {generate: {x: {from: 1, to: 2, points: 9}, y: 1 + x^2}}}",
    NULL};

static const char *const ofd_files[] = {
    fuzz_scatterer,
    OFD_CUBE "title = a: \"b\"\nmaterial = 2 2 1e9 1e9 1e9 wet\ngeometry = 2 2 1 3 1 3 1 2\nname = ball\n"
             "geometry = 1 33 1 2 1 3 2 1 1 3\ngeometry = 2 41 1 2 2 2 1 1 2 2\ngeometry = 0 52 1 2 2 2 1 1 2 2\n"
             "feed = Z 2 2 2.5 1 0 50\nrfeed = 10\nload = X 1.5 1 1 L 1e-9\npoint = Z 1 3 1.5 +X\nabc = 1 2 2 1e-5\n"
             "frequency1 = 1e7 2e7 2\nfrequency2 = 1e7 1e7 0\npulsewidth = 1e-8\ntimestep = 1e-9\nend\n",
    OFD_CUBE "feed = X 1.5 2 2 1 0 50\npbc = 1 0 0\nfrequency1 = 1e7 2e7 2\nfrequency2 = 1e7 1e7 0\nplotzin = 2 0 9 3\n"
             "plotfar0d = 90 0 1\nplotfar1d = V 4 30\nplotfar2d = 2 4\nfar1dcomponent = 1 1 0\nfar2dscale = -9 0\n"
             "plotnear2d = Hx Z 2\nnear2dzoom = 1 3 1 3\nnear2dframe = 2\nnear2dcontour = 3\nfreqdiv = 5\nend\n",
    NULL};

static const char *const expressions[] = {"-x^2 + 3 * (h - 10 mil) / 1.5e-3 mm", "max(sin(pi * x), 0.2, ln(2))**-1",
                                          "atan2(hypot(x, 2), mod(7, x))", "sqrt(abs(\u22122.45GHz * 5 S/m))", NULL};

static const char *const tables[] = {
    "x,y\n1,2\n2,4.5\n3,NaN\n4,8e0\n", "\xef\xbb\xbfRun 7\r\nrun;x (s);y\r\n\"a;b\";1,5;2\r\n\"a;b\";2,5;1.000,5\r\n",
    "# note\n1\t1\t2\n1\t2\t3\n\n2\t1\t5\n2\t2\t7\n", "  1  2\n  2  4D0\n  3  6\n", NULL};

static koshi_status add_texts(koshi_arena *arena, const char *const *texts, fuzz_inputs *out) {
    for (; *texts; texts++)
        KOSHI_APPEND(arena, out->items, out->count, (koshi_text){.data = (char *)*texts, .length = strlen(*texts)});
    return KOSHI_OK;
}

static koshi_status add_file(koshi_arena *arena, const char *path, fuzz_inputs *out) {
    koshi_text bytes;
    KOSHI_TRY(koshi_read_file(arena, path, 1 << 20, KOSHI_NOWHERE, &bytes));
    KOSHI_APPEND(arena, out->items, out->count, bytes);
    return KOSHI_OK;
}

static koshi_status add_examples(koshi_arena *arena, const char *pattern, fuzz_inputs *out) {
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0)
        return koshi_refuse(arena->diag, KOSHI_NOWHERE, "nothing matches '%s'; run from the top folder", pattern);
    koshi_status status = KOSHI_OK;
    for (size_t f = 0; f < found.gl_pathc && status == KOSHI_OK; f++)
        status = add_file(arena, found.gl_pathv[f], out);
    globfree(&found);
    return status;
}

koshi_status fuzz_seed_models(koshi_arena *arena, fuzz_inputs *out) {
    KOSHI_TRY(add_texts(arena, models, out));
    return add_examples(arena, "examples/[fi]*/*.yaml", out); /* boards have targets of their own */
}

koshi_status fuzz_seed_ofd(koshi_arena *arena, fuzz_inputs *out) {
    KOSHI_TRY(add_texts(arena, ofd_files, out));
    return add_examples(arena, "examples/*/*.ofd", out);
}

koshi_status fuzz_seed_expressions(koshi_arena *arena, fuzz_inputs *out) {
    return add_texts(arena, expressions, out);
}

koshi_status fuzz_seed_tables(koshi_arena *arena, fuzz_inputs *out) {
    KOSHI_TRY(add_texts(arena, tables, out));
    return add_examples(arena, "examples/*/peaks.csv", out);
}

koshi_status fuzz_seed_stl(koshi_arena *arena, fuzz_inputs *out) {
    static const float corners[4][3] = {{0, 0, 0}, {2, 0, 0}, {0, 2, 0}, {0, 0, 2}};
    static const int facets[4][3] = {{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}};
    static const char header[84] = {[80] = 4};
    koshi_text binary = {.arena = arena};
    koshi_append_bytes(&binary, header, sizeof header);
    for (int f = 0; f < 4; f++) {
        koshi_append_bytes(&binary, header, 12); /* the normal */
        for (int c = 0; c < 3; c++)
            koshi_append_bytes(&binary, corners[facets[f][c]], sizeof *corners);
        koshi_append_bytes(&binary, header, 2);
    }
    KOSHI_APPEND(arena, out->items, out->count, binary);
    return add_examples(arena, "examples/*/*.stl", out);
}

/* Each kind of entity, with a line's end written as a bar; and a binary file. */
koshi_status fuzz_seed_dxf(koshi_arena *arena, fuzz_inputs *out) {
    static const char start[] =
        "0|SECTION|2|HEADER|9|$INSUNITS|70|4|0|ENDSEC|0|SECTION|2|TABLES|0|LAYER|2|off|70|1|0|ENDSEC|"
        "0|SECTION|2|BLOCKS|0|BLOCK|2|pad|10|0|20|0|0|CIRCLE|10|0|20|0|40|0.2|0|ENDBLK|0|ENDSEC|"
        "0|SECTION|2|ENTITIES|";
    static const char *const entities[] = {
        ("0|LINE|10|0|20|0|11|2|21|0|0|ARC|10|1|20|0|40|1|50|0|51|180|0|LINE|10|1|20|0|11|1|21|1|"
         "0|INSERT|2|pad|10|1|20|0.5|41|0.5|50|30|70|2|44|0.3|"),
        "0|LWPOLYLINE|70|1|43|0.3|10|0|20|0|42|0.5|10|2|20|0|10|2|20|2|0|SOLID|10|0|20|0|11|1|21|0|12|0|22|1|",
        "0|POLYLINE|70|1|230|-1|0|VERTEX|10|0|20|0|42|1|0|VERTEX|10|1|20|2|0|SEQEND|0|ELLIPSE|11|1|21|0|40|0.5|",
        ("0|SPLINE|71|2|40|0|40|0|40|0|40|1|40|1|40|1|10|0|20|0|10|1|20|2|10|2|20|0|"
         "0|SPLINE|11|0|21|0|11|1|21|-1|11|2|21|0|"),
        ("0|HATCH|91|2|92|1|72|1|10|-2|20|0|11|2|21|0|72|3|10|0|20|0|11|2|21|0|40|0.9|50|0|51|180|73|1|"
         "92|2|10|0|20|0.2|42|1|10|0|20|1|42|1|75|0|")};
    for (size_t n = 0; n < KOSHI_COUNT(entities); n++) {
        koshi_text text = {.arena = arena};
        koshi_append(&text, "%s%s0|ENDSEC|0|EOF|", start, entities[n]);
        KOSHI_TRY(koshi_text_status(&text));
        for (char *bar = text.data; (bar = strchr(bar, '|'));)
            *bar = '\n';
        KOSHI_APPEND(arena, out->items, out->count, text);
    }
    static const char circle[] = "AutoCAD Binary DXF\r\n\x1a\0\0\0SECTION\0\2\0ENTITIES\0\0\0CIRCLE\0\x28\0"
                                 "\0\0\0\0\0\0\xf0\x3f\0\0ENDSEC\0\0\0EOF";
    koshi_text binary = {.arena = arena};
    koshi_append_bytes(&binary, circle, sizeof circle);
    KOSHI_APPEND(arena, out->items, out->count, binary);
    return koshi_text_status(&binary);
}

static koshi_status add_array(koshi_arena *arena, const char *description, const void *values, size_t size,
                              fuzz_inputs *out) {
    koshi_text file = {.arena = arena};
    koshi_append(&file, "\x93NUMPY\x01%c%c%c%-117s\n", 0, 118, 0, description);
    koshi_append_bytes(&file, values, size);
    KOSHI_APPEND(arena, out->items, out->count, file);
    return KOSHI_OK;
}

koshi_status fuzz_seed_npy(koshi_arena *arena, fuzz_inputs *out) {
    static const double reals[] = {1, 2, 2, 4.5, 3, 6};
    static const char big_endian[] = {0, 1, 0, 2, 0, 3, 0, 5};
    KOSHI_TRY(
        add_array(arena, "{'descr': '<f8', 'fortran_order': False, 'shape': (3, 2), }", reals, sizeof reals, out));
    KOSHI_TRY(add_array(arena, "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 2), }", big_endian,
                        sizeof big_endian, out));
    return add_examples(arena, "examples/*/*.npy", out);
}
