/* The post-processing keys. Convergence, waveforms and the plots against frequency are always drawn. */
#include "parser/import/ofd/reader.h"

#include "parser/fdtd/model.h"

static koshi_node *add_output(ofd_reader *reader, koshi_node *root, const char *type, const ofd_statement *line) {
    koshi_node *output = ofd_add(reader, ofd_section(reader, root, "outputs", KOSHI_NODE_LIST, line->where), NULL,
                                 KOSHI_NODE_MAP, line->where);
    ofd_add_text(reader, output, "type", type, line->where);
    return output;
}

/* Writes `yaml_key: word` if a flag of the file is not at its default. */
static void add_if_changed(ofd_reader *reader, koshi_node *output, const char *key, bool fallback, const char *yaml_key,
                           const char *word) {
    if (ofd_flag(reader, key, 0, fallback) != fallback)
        ofd_add_text(reader, output, yaml_key, word, output->where);
}

/* "min max [divisions]", from field `first` on. */
static void add_scale(ofd_reader *reader, koshi_node *parent, const ofd_statement *line, int first) {
    if (!line)
        return;
    ofd_add_fields(reader, parent, "range", line, first, 2);
    if (line->count > first + 2 && ofd_real(reader, line, first + 2) >= 1 && ofd_real(reader, line, first + 2) <= 100)
        ofd_add_fields(reader, parent, "divisions", line, first + 2, 1);
}

/* Whether the mode in `field` is 2, which a fixed scale follows. */
static bool has_fixed_scale(ofd_reader *reader, const ofd_statement *line, int field) {
    return line && line->count > field && ofd_real(reader, line, field) == 2;
}

static void add_step(ofd_reader *reader, koshi_node *parent, const char *key, int span, const ofd_statement *line,
                     int field) {
    const int count = ofd_whole(reader, line, field, 1, 360000, "the number of divisions");
    if (1000 * span % count == 0)
        ofd_add_number(reader, parent, key, (double)span / count, line->where);
    else if (reader->status == KOSHI_OK)
        ofd_add_text(reader, parent, key, koshi_format(reader->arena, "%d/%d", span, count), line->where);
}

static void add_components(ofd_reader *reader, koshi_node *output, unsigned chosen) {
    if (chosen <= 1U << KOSHI_TOTAL)
        return;
    koshi_node *list = ofd_add(reader, output, "components", KOSHI_NODE_LIST, output->where);
    for (int c = 0; c < KOSHI_POLARISATIONS; c++)
        if (chosen >> c & 1)
            ofd_add_text(reader, list, NULL, koshi_polarisation_names[c], output->where);
}

static void translate_cut(ofd_reader *reader, koshi_node *root, const ofd_statement *line) {
    static const char *const planes[] = {"yz", "xz", "xy"};
    if (!ofd_need(reader, line, 2, "X|Y|Z|V|H divisions [angle]"))
        return;
    koshi_node *output = add_output(reader, root, "far_field", line);
    const int plane = ofd_letter(reader, line, 0, "XYZVH", "plane");
    if (plane < 3)
        ofd_add_text(reader, output, "cut", planes[plane], line->where);
    else if (ofd_need(reader, line, 3, "V|H divisions angle"))
        ofd_add_fields(reader, output, plane == 3 ? "phi" : "theta", line, 2, 1);
    add_step(reader, output, "step", 360, line, 1);
    unsigned chosen = 1U << KOSHI_TOTAL;
    for (int pair = 0; pair < 3; pair++)
        chosen |= ofd_flag(reader, "far1dcomponent", pair, pair == 0) ? 3U << (1 + 2 * pair) : 0;
    add_components(reader, output, chosen);
    add_if_changed(reader, output, "matchingloss", false, "realized", "true");
    add_if_changed(reader, output, "far1dnorm", false, "normalize", "true");
    add_if_changed(reader, output, "far1dstyle", false, "style", "cartesian");
    add_if_changed(reader, output, "far1ddb", true, "decibels", "false");
    add_scale(reader, output, ofd_single(reader, "far1dscale"), 0);
}

static void translate_sphere(ofd_reader *reader, koshi_node *root, const ofd_statement *line) {
    if (!ofd_need(reader, line, 2, "theta_divisions phi_divisions"))
        return;
    koshi_node *output = add_output(reader, root, "far_field", line);
    koshi_node *step = ofd_add(reader, output, "step", KOSHI_NODE_LIST, line->where);
    add_step(reader, step, NULL, 180, line, 0);
    add_step(reader, step, NULL, 360, line, 1);
    unsigned chosen = 0;
    for (int c = 0; c < KOSHI_POLARISATIONS; c++)
        chosen |= (unsigned)ofd_flag(reader, "far2dcomponent", c, c == KOSHI_TOTAL) << c;
    add_components(reader, output, chosen);
    add_if_changed(reader, output, "matchingloss", false, "realized", "true");
    add_if_changed(reader, output, "far2ddb", true, "decibels", "false");
    add_scale(reader, output, ofd_single(reader, "far2dscale"), 0);
    const ofd_statement *size = ofd_single(reader, "far2dobj");
    if (size && ofd_real(reader, size, 0) != 0.5)
        ofd_add_fields(reader, output, "object_size", size, 0, 1);
}

static void translate_direction(ofd_reader *reader, koshi_node *root, const ofd_statement *line) {
    if (!ofd_need(reader, line, 3, "theta phi 1") || ofd_real(reader, line, 2) == 0)
        return;
    koshi_node *output = add_output(reader, root, "far_field", line);
    ofd_add_fields(reader, output, "theta", line, 0, 1);
    ofd_add_fields(reader, output, "phi", line, 1, 1);
    add_components(reader, output, 1U << KOSHI_TOTAL | 1U << KOSHI_THETA | 1U << KOSHI_PHI);
    add_if_changed(reader, output, "matchingloss", false, "realized", "true");
    add_scale(reader, output, has_fixed_scale(reader, line, 2) ? line : NULL, 3);
}

static void add_map_style(ofd_reader *reader, koshi_node *output, int normal, bool is_first) {
    const ofd_statement *zoom = ofd_single(reader, "near2dzoom"), *frames = ofd_single(reader, "near2dframe");
    const ofd_statement *contour = ofd_single(reader, "near2dcontour");
    for (int which = 0; zoom && which < 2 && ofd_need(reader, zoom, 4, "a1 a2 b1 b2"); which++)
        ofd_add_fields(reader, output, koshi_axis_names[koshi_other_axis(normal, which)], zoom, 2 * which, 2);
    if (frames && is_first && ofd_real(reader, frames, 0) > 0)
        ofd_add_fields(reader, output, "frames", frames, 0, 1);
    const int style = contour ? ofd_whole(reader, contour, 0, 0, 3, "the contour style") : 0;
    if (style >= 2)
        ofd_add_text(reader, output, "palette", "gray", output->where);
    if (style % 2)
        ofd_add_text(reader, output, "smooth", "false", output->where);
    add_if_changed(reader, output, "near2dobj", true, "overlay", "false");
    const bool flat = ofd_flag(reader, "near2ddim", 0, true);
    if (flat != ofd_flag(reader, "near2ddim", 1, true))
        ofd_add_text(reader, output, "views", flat ? "flat" : "3d", output->where);
}

static void translate_near(ofd_reader *reader, koshi_node *root, const ofd_statement *line, bool is_plane,
                           bool is_first) {
    static const char *const fields[] = {"e", "ex", "ey", "ez", "h", "hx", "hy", "hz"};
    if (!ofd_need_only(reader, line, is_plane ? 3 : 4, is_plane ? "field X|Y|Z position" : "field X|Y|Z a b"))
        return;
    size_t field = 0;
    while (field < KOSHI_COUNT(fields) && !koshi_same_word(fields[field], line->tokens[0].text))
        field++;
    if (field == KOSHI_COUNT(fields)) {
        ofd_refuse(reader, line->tokens[0].where, "unknown field '%.80s'; use E, Ex, Ey, Ez, H, Hx, Hy or Hz",
                   line->tokens[0].text);
        return;
    }
    koshi_node *output = add_output(reader, root, "near_field", line);
    const int axis = ofd_letter(reader, line, 1, "XYZ", "direction");
    koshi_node *place = ofd_add(reader, output, is_plane ? "plane" : "line", KOSHI_NODE_MAP, line->where);
    for (int n = 0; n < (is_plane ? 1 : 2); n++)
        ofd_add_fields(reader, place, koshi_axis_names[(axis + n + !is_plane) % 3], line, 2 + n, 1);
    ofd_add_text(reader, output, "field", fields[field], line->where);
    add_if_changed(reader, output, is_plane ? "near2dnoinc" : "near1dnoinc", false, "scattered", "true");
    add_if_changed(reader, output, is_plane ? "near2ddb" : "near1ddb", false, "decibels", "true");
    add_scale(reader, output, ofd_single(reader, is_plane ? "near2dscale" : "near1dscale"), 0);
    if (is_plane)
        add_map_style(reader, output, axis, is_first);
}

static void translate_plots(ofd_reader *reader, koshi_node *root) {
    static const char *const scales[][2] = {{"plotzin", "impedance"},
                                            {"plotyin", "admittance"},
                                            {"plotref", "reflection"},
                                            {"plotspara", "s_parameters"},
                                            {"plotcoupling", "coupling"}};
    const ofd_statement *line;
    for (size_t s = 0; s < KOSHI_COUNT(scales); s++)
        if (line = ofd_single(reader, scales[s][0]), has_fixed_scale(reader, line, 0))
            add_scale(reader,
                      ofd_add(reader, ofd_section(reader, root, "plots", KOSHI_NODE_MAP, line->where), scales[s][1],
                              KOSHI_NODE_MAP, line->where),
                      line, 1);
    if ((line = ofd_single(reader, "freqdiv")))
        ofd_add_fields(reader, ofd_section(reader, root, "plots", KOSHI_NODE_MAP, line->where), "frequency_divisions",
                       line, 0, 1);
    if ((line = ofd_single(reader, "plot3dgeom")) && ofd_real(reader, line, 0) != 0)
        ofd_add_text(reader, ofd_section(reader, root, "plots", KOSHI_NODE_MAP, line->where), "geometry_only", "true",
                     line->where);
}

void ofd_translate_outputs(ofd_reader *reader, koshi_node *root) {
    const ofd_statement *line = ofd_single(reader, "plotfar0d");
    if (line)
        translate_direction(reader, root, line);
    for (line = NULL; (line = ofd_next(reader, "plotfar1d", line));)
        translate_cut(reader, root, line);
    if ((line = ofd_single(reader, "plotfar2d")))
        translate_sphere(reader, root, line);
    for (line = NULL; (line = ofd_next(reader, "plotnear1d", line));)
        translate_near(reader, root, line, false, false);
    for (bool first = true; (line = ofd_next(reader, "plotnear2d", line)); first = false)
        translate_near(reader, root, line, true, first);
    translate_plots(reader, root);
}
