/* Materials and shapes. */
#include "parser/import/ofd/reader.h"

#include "parser/fdtd/model.h"

#include <math.h>
#include <string.h>

/* A material keeps its label as its name, if that is free. */
static const char *material_name(ofd_reader *reader, const koshi_node *materials, const ofd_statement *line,
                                 int label_field, int id) {
    const char *label = label_field < line->count ? line->tokens[label_field].text : NULL;
    if (label && !koshi_lookup(materials, label) && strncmp(label, "material_", 9) != 0 &&
        !koshi_same_word(label, "pec") && !koshi_same_word(label, "air") && !koshi_same_word(label, "vacuum"))
        return label;
    const char *name = koshi_format(reader->arena, "material_%d", id);
    reader->status = name ? reader->status : KOSHI_ENOMEM;
    return name;
}

static void translate_material(ofd_reader *reader, koshi_node *root, const ofd_statement *line, const char **name,
                               int id) {
    static const char *const ordinary[] = {"epsilon", "conductivity", "permeability", "magnetic_conductivity"};
    static const char *const dispersive[] = {"epsilon", "a", "b", "gamma"};
    const int first = reader->is_thfd || reader->version >= 22;
    if (!ofd_need(reader, line, first + 4, first ? "1 epsilon sigma mu sigma_m" : "epsilon sigma mu sigma_m"))
        return;
    const bool has_poles = first && ofd_whole(reader, line, 0, 1, 2, "the material's kind") == 2;
    koshi_node *materials = ofd_section(reader, root, "materials", KOSHI_NODE_MAP, line->where);
    *name = material_name(reader, materials, line, first + 4, id);
    koshi_node *material = ofd_add(reader, materials, *name, KOSHI_NODE_MAP, line->where);
    for (int field = 0; field < 4; field++) {
        if (has_poles && field == 1)
            material = ofd_add(reader, material, "susceptibility", KOSHI_NODE_MAP, line->where);
        if (field == 0 || has_poles || ofd_real(reader, line, first + field) != (field == 2))
            ofd_add_fields(reader, material, (has_poles ? dispersive : ordinary)[field], line, first + field, 1);
    }
}

typedef struct {
    ofd_reader *reader;
    koshi_node *shape;
    koshi_position where;
    double g[8];
    int axis;
} shape_line;

/* The format gives pairs in cyclic order, (z, x) about y; YAML gives them in x, y, z order. */
static void add_pair(const shape_line *s, koshi_node *parent, const char *key, double v, double w) {
    ofd_add_numbers(s->reader, parent, key, (double[]){s->axis == 1 ? w : v, s->axis == 1 ? v : w}, 2, s->where);
}

static void add_ends(const shape_line *s, const double ends[2], double v, double w) {
    for (int end = 0; end < 2; end++) {
        double point[3];
        point[s->axis] = ends[end];
        point[(s->axis + 1) % 3] = v;
        point[(s->axis + 2) % 3] = w;
        ofd_add_numbers(s->reader, s->shape, end ? "to" : "from", point, 3, s->where);
    }
}

static double middle(const shape_line *s, int axis) {
    return (s->g[2 * (axis % 3)] + s->g[2 * (axis % 3) + 1]) / 2;
}

static double half(const shape_line *s, int axis) {
    return fabs(s->g[2 * (axis % 3)] - s->g[2 * (axis % 3) + 1]) / 2;
}

static const char *shape_word(const shape_line *s, int code) {
    static const char *const by_tens[] = {"", "cylinder", "", "prism", "pyramid", "cone"};
    if (code == 1)
        return (half(s, 0) == 0) + (half(s, 1) == 0) + (half(s, 2) == 0) == 2 ? "wire" : "box";
    if (code == 2)
        return half(s, 0) == half(s, 1) && half(s, 0) == half(s, 2) ? "sphere" : "ellipsoid";
    return by_tens[code / 10];
}

static void add_frustum(shape_line *s, int code) {
    double *g = s->g;
    const double scale = code < 50 ? 1 : 0.5;
    if (code == 41 && g[0] == g[1]) { /* this one shape takes the mean of its two ends when flat */
        g[4] = (g[4] + g[6]) / 2;
        g[5] = (g[5] + g[7]) / 2;
    }
    add_ends(s, g, g[2], g[3]);
    add_pair(s, s->shape, code < 50 ? "size" : "radius", scale * g[4], scale * g[5]);
    add_pair(s, s->shape, code < 50 ? "end_size" : "end_radius", scale * g[6], scale * g[7]);
}

static void add_dimensions(shape_line *s, int code, const char *word) {
    const double *g = s->g;
    if (strcmp(word, "box") == 0) {
        for (int a = 0; a < 3; a++)
            ofd_add_numbers(s->reader, s->shape, koshi_axis_names[a], g + 2 * a, 2, s->where);
    } else if (code == 1) {
        for (int end = 0; end < 2; end++)
            ofd_add_numbers(s->reader, s->shape, end ? "to" : "from", (double[]){g[end], g[2 + end], g[4 + end]}, 3,
                            s->where);
    } else if (code == 2) {
        const bool sphere = strcmp(word, "sphere") == 0;
        ofd_add_numbers(s->reader, s->shape, "center", (double[]){middle(s, 0), middle(s, 1), middle(s, 2)}, 3,
                        s->where);
        ofd_add_numbers(s->reader, s->shape, sphere ? "radius" : "radii",
                        (double[]){half(s, 0), half(s, 1), half(s, 2)}, sphere ? 2 : 3, s->where);
    } else if (code < 20) {
        add_ends(s, g + 2 * s->axis, middle(s, s->axis + 1), middle(s, s->axis + 2));
        add_pair(s, s->shape, "radius", half(s, s->axis + 1), half(s, s->axis + 2));
    } else if (code < 40) {
        ofd_add_numbers(s->reader, s->shape, "span", g, 2, s->where);
        koshi_node *points = ofd_add(s->reader, s->shape, "points", KOSHI_NODE_LIST, s->where);
        for (int corner = 0; corner < 3; corner++)
            add_pair(s, points, NULL, g[2 + corner], g[5 + corner]);
    } else {
        add_frustum(s, code);
    }
    if (code > 10)
        ofd_add_text(s->reader, s->shape, "axis", koshi_axis_names[s->axis], s->where);
}

#define SIX_NUMBERS "material shape x1 x2 y1 y2 z1 z2"

static koshi_node *translate_shape(ofd_reader *reader, koshi_node *root, const ofd_statement *line,
                                   const char *const *names, int material_count) {
    if (!ofd_need(reader, line, 8, SIX_NUMBERS))
        return NULL;
    const int id = ofd_whole(reader, line, 0, 0, INT32_MAX, "the material number"),
              code = ofd_whole(reader, line, 1, 0, INT32_MAX, "the shape code");
    if (id >= material_count)
        ofd_refuse(reader, line->tokens[0].where, "material %d is not defined; use 0 (air), 1 (conductor)%s", id,
                   material_count > 2 ? ", or the number of a 'material' line, counting from 2"
                                      : ", or add a 'material' line");
    if (code != 1 && code != 2 && !(code > 10 && code < 60 && code / 10 != 2 && code % 10 >= 1 && code % 10 <= 3))
        ofd_refuse(reader, line->tokens[1].where,
                   "unknown shape %d; use 1 (box), 2 (ellipsoid), 11-13 (cylinder), 31-33 (prism), 41-43 (pyramid) or "
                   "51-53 (cone)",
                   code);
    if (!ofd_need_only(reader, line, code > 30 ? 10 : 8,
                       code > 30 ? "material shape, then eight numbers" : SIX_NUMBERS))
        return NULL;
    shape_line s = {.reader = reader, .where = line->where, .axis = code % 10 - 1};
    for (int field = 0; field < (code > 30 ? 8 : 6); field++)
        s.g[field] = ofd_real(reader, line, 2 + field);
    s.shape = ofd_add(reader, ofd_section(reader, root, "geometry", KOSHI_NODE_LIST, line->where), NULL, KOSHI_NODE_MAP,
                      line->where);
    const char *word = shape_word(&s, code);
    ofd_add_text(reader, s.shape, "shape", word, line->where);
    ofd_add_text(reader, s.shape, "material", names[id], line->where);
    add_dimensions(&s, code, word);
    return s.shape;
}

void ofd_translate_geometry(ofd_reader *reader, koshi_node *root) {
    const char *names[KOSHI_MAX_MATERIALS + 2] = {"air", "pec"};
    int count = 2;
    for (const ofd_statement *line = NULL; (line = ofd_next(reader, "material", line)); count++) {
        if (count == KOSHI_MAX_MATERIALS + 2) {
            ofd_refuse(reader, line->where, "this would be material %d, and the highest is %d; merge some", count,
                       count - 1);
            return;
        }
        translate_material(reader, root, line, &names[count], count);
    }
    koshi_node *shape = NULL;
    for (int s = 0; s < reader->count && reader->status == KOSHI_OK; s++) {
        const ofd_statement *line = &reader->statements[s];
        if (strcmp(line->key, "geometry") == 0)
            shape = translate_shape(reader, root, line, names, count);
        else if (strcmp(line->key, "name") == 0 && shape && !koshi_lookup(shape, "name"))
            ofd_add_text(reader, shape, "name", line->rest, line->where);
    }
}
