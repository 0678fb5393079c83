/* The solver keys: mesh, walls, sources, loads and the run. */
#include "parser/import/ofd/ofd.h"

#include "parser/fdtd/model.h"
#include "parser/import/ofd/reader.h"

/* The statement of a key that takes one number, or NULL. */
static const ofd_statement *single_value(ofd_reader *reader, const char *key, const char *unit) {
    const ofd_statement *line = ofd_single(reader, key);
    return line && ofd_need_only(reader, line, 1, unit) ? line : NULL;
}

static void translate_frequencies(ofd_reader *reader, koshi_node *root) {
    const ofd_statement *both = ofd_single(reader, "frequency");
    if (both && !reader->is_thfd)
        koshi_warn(reader->arena->diag, both->where,
                   "'frequency' has no effect under an OpenFDTD header; use frequency1 and frequency2");
    for (int list = 0; list < 2; list++) {
        const ofd_statement *line = ofd_single(reader, list ? "frequency2" : "frequency1");
        if (both && reader->is_thfd && (!line || line < both))
            line = both;
        if (!line || !ofd_need_only(reader, line, 3, "first last intervals"))
            continue;
        const char *key = list ? "field_frequencies" : "frequencies";
        const int intervals = ofd_whole(reader, line, 2, 0, KOSHI_MAX_FREQUENCIES - 1, "the number of intervals");
        ofd_real(reader, line, 1);
        if (intervals == 0) {
            ofd_add_fields(reader, root, key, line, 0, 1);
            continue;
        }
        koshi_node *range = ofd_add(reader, root, key, KOSHI_NODE_MAP, line->where);
        ofd_add_fields(reader, range, "from", line, 0, 1);
        ofd_add_fields(reader, range, "to", line, 1, 1);
        ofd_add_number(reader, range, "points", intervals + 1, line->where);
    }
}

static void translate_mesh(ofd_reader *reader, koshi_node *root) {
    static const char *const keys[] = {"xmesh", "ymesh", "zmesh"};
    for (int a = 0; a < 3; a++) {
        const ofd_statement *line = ofd_single(reader, keys[a]);
        if (!line) {
            ofd_refuse(reader, reader->header, "the file has no '%s'; add '%s = start cells end'", keys[a], keys[a]);
            return;
        }
        koshi_node *axis = ofd_add(reader, ofd_section(reader, root, "mesh", KOSHI_NODE_MAP, line->where),
                                   koshi_axis_names[a], KOSHI_NODE_MAP, line->where);
        koshi_node *lines = ofd_add(reader, axis, "lines", KOSHI_NODE_LIST, line->where),
                   *cells = ofd_add(reader, axis, "cells", KOSHI_NODE_LIST, line->where);
        for (int field = 0; field < line->count; field++) {
            if (field % 2)
                ofd_whole(reader, line, field, 1, KOSHI_MAX_AXIS_CELLS, "the number of cells");
            ofd_add_fields(reader, field % 2 ? cells : lines, NULL, line, field, 1);
        }
        ofd_need(reader, line, line->count < 3 ? 3 : line->count | 1, "start cells end [cells end ...]");
    }
}

static void translate_walls(ofd_reader *reader, koshi_node *root) {
    const ofd_statement *abc = ofd_single(reader, "abc"), *pbc = ofd_single(reader, "pbc");
    const bool layers = abc && ofd_whole(reader, abc, 0, 0, 1, "the boundary's kind") == 1 &&
                        ofd_need_only(reader, abc, 4, "1 layers order reflection");
    for (int a = 0; pbc && a < 3 && ofd_need_only(reader, pbc, 3, "0|1 0|1 0|1"); a++)
        if (ofd_real(reader, pbc, a) != 0)
            ofd_add_text(reader, ofd_section(reader, root, "boundary", KOSHI_NODE_MAP, pbc->where), koshi_axis_names[a],
                         "periodic", pbc->where);
    if (!layers)
        return;
    ofd_whole(reader, abc, 1, 1, 200, "the number of PML layers");
    if (koshi_lookup(root, "boundary")) {
        koshi_warn(reader->arena->diag, abc->where,
                   "with a periodic axis OpenFDTD uses Mur walls in place of this PML; YAML can have both");
        return;
    }
    ofd_add_text(reader, root, "boundary", "pml", abc->where);
    koshi_node *pml = ofd_add(reader, root, "pml", KOSHI_NODE_MAP, abc->where);
    ofd_add_fields(reader, pml, "layers", abc, 1, 1);
    ofd_add_fields(reader, pml, "order", abc, 2, 1);
    ofd_add_fields(reader, pml, "reflection", abc, 3, 1);
}

/* "direction x y z", with which feeds, points and loads begin. */
static koshi_node *add_lumped(ofd_reader *reader, koshi_node *root, const char *section, const ofd_statement *line) {
    koshi_node *item = ofd_add(reader, ofd_section(reader, root, section, KOSHI_NODE_LIST, line->where), NULL,
                               KOSHI_NODE_MAP, line->where);
    const int axis = ofd_letter(reader, line, 0, "XYZ", "direction");
    ofd_add_fields(reader, item, "at", line, 1, 3);
    ofd_add_text(reader, item, "axis", koshi_axis_names[axis], line->where);
    return item;
}

static void translate_feeds(ofd_reader *reader, koshi_node *root) {
    const ofd_statement *resistance = single_value(reader, "rfeed", "ohms"),
                        *width = single_value(reader, "pulsewidth", "seconds"), *line = NULL;
    while ((line = ofd_next(reader, "feed", line)) &&
           ofd_need_only(reader, line, 7, "X|Y|Z x y z volts delay impedance")) {
        koshi_node *port = add_lumped(reader, root, "ports", line);
        if (ofd_real(reader, line, 4) != 1)
            ofd_add_fields(reader, port, "amplitude", line, 4, 1);
        if (ofd_real(reader, line, 5) != 0)
            ofd_add_fields(reader, port, "delay", line, 5, 1);
        ofd_add_fields(reader, port, "impedance", line, 6, 1);
        if (resistance && ofd_real(reader, resistance, 0) != 0)
            ofd_add_fields(reader, port, "resistance", resistance, 0, 1);
    }
    if (!koshi_lookup(root, "ports"))
        return;
    ofd_add_text(reader, root, "excite", "together", reader->header);
    if (ofd_flag(reader, "waveform", 0, false))
        ofd_add_text(reader, ofd_section(reader, root, "pulse", KOSHI_NODE_MAP, reader->header), "shape", "gaussian",
                     reader->header);
    if (width && ofd_real(reader, width, 0) >= 1e-20)
        ofd_add_fields(reader, ofd_section(reader, root, "pulse", KOSHI_NODE_MAP, width->where), "width", width, 0, 1);
}

static void translate_plane_wave(ofd_reader *reader, koshi_node *root) {
    const ofd_statement *line = ofd_single(reader, "planewave");
    if (!line || !ofd_need_only(reader, line, 3, "theta phi 1|2"))
        return;
    koshi_node *wave = ofd_add(reader, root, "plane_wave", KOSHI_NODE_MAP, line->where);
    ofd_add_fields(reader, wave, "theta", line, 0, 1);
    ofd_add_fields(reader, wave, "phi", line, 1, 1);
    ofd_add_text(reader, wave, "polarization",
                 ofd_whole(reader, line, 2, 1, 2, "the polarization") == 1 ? "theta" : "phi", line->where);
}

static void translate_loads_and_points(ofd_reader *reader, koshi_node *root) {
    static const char *const values[] = {"resistance", "inductance", "capacitance"};
    const ofd_statement *line = NULL;
    while ((line = ofd_next(reader, "load", line)) && ofd_need_only(reader, line, 6, "X|Y|Z x y z R|L|C value")) {
        koshi_node *load = add_lumped(reader, root, "loads", line);
        ofd_add_fields(reader, load, values[ofd_letter(reader, line, 4, "RLC", "kind of load")], line, 5, 1);
    }
    for (bool first = true; (line = ofd_next(reader, "point", line)) &&
                            ofd_need_only(reader, line, line->count > 4 ? 5 : 4, "X|Y|Z x y z [travel]");
         first = false) {
        koshi_node *probe = add_lumped(reader, root, "probes", line);
        if (first)
            ofd_add_text(reader, probe, "travel", line->count > 4 ? line->tokens[4].text : "+x",
                         line->tokens[line->count > 4 ? 4 : 0].where);
    }
}

static void translate_run(ofd_reader *reader, koshi_node *root) {
    const ofd_statement *line = ofd_single(reader, "solver"), *step = single_value(reader, "timestep", "seconds");
    const koshi_position where = line ? line->where : reader->header;
    koshi_node *run = ofd_add(reader, root, "run", KOSHI_NODE_MAP, where);
    if (line && !ofd_need_only(reader, line, 3, "steps check_interval threshold"))
        return;
    const int last = line ? ofd_whole(reader, line, 0, 1, 400000000, "the number of steps") : 3000;
    const int interval = line ? ofd_whole(reader, line, 1, 1, 400000000, "the check interval") : 50;
    ofd_add_number(reader, run, "steps", last + (interval - last % interval) % interval + 1, where);
    ofd_add_number(reader, run, "check_every", interval, where);
    ofd_add_number(reader, run, "decay", line ? ofd_real(reader, line, 2) : 1e-3, line ? line->tokens[2].where : where);
    if (step && ofd_real(reader, step, 0) >= 1e-20)
        ofd_add_fields(reader, run, "time_step", step, 0, 1);
}

koshi_status koshi_read_ofd(koshi_arena *arena, const char *path, const koshi_text *text, const koshi_node **out) {
    ofd_reader reader = {.arena = arena};
    KOSHI_TRY(ofd_split(&reader, path, text));
    koshi_node *root;
    KOSHI_NEW(arena, root, 1);
    *root = (koshi_node){.kind = KOSHI_NODE_MAP, .where = reader.header};
    *out = root;
    ofd_add_text(&reader, root, "koshi", "1", reader.header);
    ofd_add_text(&reader, root, "kind", "fdtd", reader.header);
    const ofd_statement *title = ofd_single(&reader, "title");
    if (title)
        ofd_add_text(&reader, root, "title", title->rest, title->where);
    ofd_add_text(&reader, root, "rules", "openfdtd", reader.header);
    translate_frequencies(&reader, root);
    translate_mesh(&reader, root);
    translate_walls(&reader, root);
    ofd_translate_geometry(&reader, root);
    translate_feeds(&reader, root);
    translate_plane_wave(&reader, root);
    translate_loads_and_points(&reader, root);
    translate_run(&reader, root);
    ofd_translate_outputs(&reader, root);
    return reader.status;
}
