#include "parser/import/dxf/dxf.h"

#include "common/numbers.h"
#include "parser/fdtd/attachments.h"
#include "parser/fdtd/materials.h"
#include "parser/fdtd/moves.h"
#include "parser/import/dxf/entities.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEPTH = 32, MOST_LAYERS = 2000, MOST_GROUPS_VISITED = 200000000, MOST_CORNERS = 20000000 };

typedef struct {
    const char *name;
    bool is_hidden, is_wanted, has_outlines;
} layer;

typedef struct {
    const char *name;
    koshi_dxf_span header, entities;
} block;

typedef struct {
    koshi_arena *arena;
    const char *path;
    const koshi_node *wanted; /* a layer's name, a list of them, or NULL for all that are shown */
    koshi_dxf_span entities;
    int unit_code;
    KOSHI_LIST(layer) layers;
    KOSHI_LIST(block) blocks;
    koshi_dxf_plotter plotter;
    double visited;
    bool has_unknown;
} drawing;

static const koshi_node *wanted_name(const drawing *d, int n) {
    return d->wanted->kind == KOSHI_NODE_LIST ? d->wanted->entries[n].value : d->wanted;
}

static int wanted_count(const drawing *d) {
    return !d->wanted ? 0 : d->wanted->kind == KOSHI_NODE_LIST ? d->wanted->count : 1;
}

static koshi_status find_layer(drawing *d, const char *name, int *number) {
    for (*number = 0; *number < d->layers.count; ++*number)
        if (koshi_same_word(d->layers.items[*number].name, name))
            return KOSHI_OK;
    if (d->layers.count == MOST_LAYERS)
        return koshi_refuse(d->arena->diag, d->plotter.path.where,
                            "the drawing has over %d layers; export a part of it", MOST_LAYERS);
    layer found = {name, .is_hidden = koshi_same_word(name, "Defpoints")};
    for (int n = 0; n < wanted_count(d); n++)
        found.is_wanted = found.is_wanted || koshi_same_word(wanted_name(d, n)->text, name);
    KOSHI_APPEND(d->arena, d->layers.items, d->layers.count, found);
    return KOSHI_OK;
}

static int compare_blocks(const void *a, const void *b) {
    const unsigned char *p = (const unsigned char *)((const block *)a)->name,
                        *q = (const unsigned char *)((const block *)b)->name;
    for (;; p++, q++) { /* names have no case */
        const int first = *p >= 'A' && *p <= 'Z' ? *p | 0x20 : *p, second = *q >= 'A' && *q <= 'Z' ? *q | 0x20 : *q;
        if (first != second || !first)
            return first - second;
    }
}

/* Finds the unit, the layers that are switched off or frozen, the blocks and the entities. */
static koshi_status survey(drawing *d, koshi_dxf_span rest) {
    const char *section = "";
    for (koshi_dxf_span record; koshi_take_span(&rest, 0, &record);) {
        int number;
        if (koshi_dxf_is(record, "SECTION")) {
            section = koshi_dxf_text(record, 2, "");
            if (koshi_same_word(section, "ENTITIES"))
                d->entities = rest;
            for (koshi_dxf_span variable; koshi_take_span(&record, 9, &variable);)
                d->unit_code = koshi_dxf_is(variable, "$INSUNITS") ? koshi_dxf_integer(variable, 70, 0) : d->unit_code;
        } else if (koshi_same_word(section, "TABLES") && koshi_dxf_is(record, "LAYER")) {
            KOSHI_TRY(find_layer(d, koshi_dxf_text(record, 2, "0"), &number));
            d->layers.items[number].is_hidden |=
                koshi_dxf_integer(record, 70, 0) & 1 || koshi_dxf_integer(record, 62, 1) < 0;
        } else if (koshi_same_word(section, "BLOCKS") && koshi_dxf_is(record, "BLOCK")) {
            KOSHI_APPEND(d->arena, d->blocks.items, d->blocks.count,
                         (block){koshi_dxf_text(record, 2, ""), record, rest});
        }
    }
    if (d->blocks.count)
        qsort(d->blocks.items, (size_t)d->blocks.count, sizeof(block), compare_blocks);
    return KOSHI_OK;
}

static koshi_status plot_entities(drawing *d, koshi_dxf_span rest, int inherited_layer, int depth);

static koshi_status plot_insert(drawing *d, koshi_dxf_span insert, int own_layer, int depth) {
    enum { EXTERNAL = 4 };
    const koshi_position where = d->plotter.path.where;
    const block key = {koshi_dxf_text(insert, 2, "")};
    const block *found =
        d->blocks.count ? bsearch(&key, d->blocks.items, (size_t)d->blocks.count, sizeof key, compare_blocks) : NULL;
    if (!found || koshi_dxf_integer(found->header, 70, 0) & EXTERNAL)
        return koshi_refuse(d->arena->diag, where, "the block '%.60s' is not in this file; bind it, and export again",
                            key.name);
    if (depth == MOST_DEPTH)
        return koshi_refuse(d->arena->diag, where, "blocks are nested over %d deep, or one holds itself; explode them",
                            MOST_DEPTH);
    const koshi_pose outer = d->plotter.block, axes = koshi_dxf_axes(insert), frame = koshi_join_poses(&outer, &axes);
    const koshi_dxf_point at = koshi_dxf_point_of(insert, 10), base = koshi_dxf_point_of(found->header, 10);
    const double angle = koshi_dxf_number(insert, 50, 0) * KOSHI_DEGREE;
    const koshi_pose turn = {{{cos(angle), -sin(angle), 0}, {sin(angle), cos(angle), 0}, {0, 0, 1}},
                             {at.at[0], at.at[1], at.at[2]}},
                     placed = koshi_join_poses(&frame, &turn);
    const int columns = koshi_max(1, koshi_dxf_integer(insert, 70, 1)),
              rows = koshi_max(1, koshi_dxf_integer(insert, 71, 1));
    for (int64_t copy = 0; copy < (int64_t)rows * columns; copy++) {
        const int64_t places[3] = {copy % columns, copy / columns, 0};
        koshi_pose scaling = {0};
        for (int a = 0; a < 3; a++) {
            scaling.turn[a][a] = koshi_dxf_number(insert, 41 + a, 1);
            scaling.shift[a] =
                (double)places[a] * koshi_dxf_number(insert, 44 + a, 0) - scaling.turn[a][a] * base.at[a];
        }
        d->plotter.block = koshi_join_poses(&placed, &scaling);
        d->visited += 40 + (double)(insert.end - insert.first);
        KOSHI_TRY(plot_entities(d, found->entities, own_layer, depth + 1));
    }
    d->plotter.block = outer;
    return KOSHI_OK;
}

/* What is no part of an outline, or is read with the entity before it. */
static bool is_annotation(koshi_dxf_span entity) {
    static const char *const kinds[] = {"VERTEX",    "SEQEND", "TEXT",    "MTEXT",       "ATTDEF",    "ATTRIB",
                                        "DIMENSION", "LEADER", "MLEADER", "MULTILEADER", "TOLERANCE", "POINT",
                                        "XLINE",     "RAY",    "IMAGE",   "VIEWPORT",    "WIPEOUT",   "ACAD_TABLE"};
    bool found = false;
    for (size_t k = 0; k < KOSHI_COUNT(kinds) && !found; k++)
        found = koshi_dxf_is(entity, kinds[k]);
    return found;
}

static koshi_status plot_on_layer(drawing *d, koshi_dxf_span entity, koshi_dxf_span rest, int number) {
    layer *own = &d->layers.items[number];
    bool is_known;
    own->has_outlines = true;
    if (d->wanted ? !own->is_wanted : own->is_hidden)
        return KOSHI_OK;
    d->plotter.group = number;
    KOSHI_TRY(koshi_plot_entity(&d->plotter, entity, rest, &is_known));
    if (!is_known && !d->has_unknown)
        koshi_warn(d->arena->diag, d->plotter.path.where,
                   "this %.40s is left out, as is any other solid, mesh or region; explode it into lines and arcs",
                   entity.first->text);
    d->has_unknown = d->has_unknown || !is_known;
    return KOSHI_OK;
}

/* Within a block, what lies on layer 0 takes the layer of its insert. */
static koshi_status plot_entities(drawing *d, koshi_dxf_span rest, int inherited_layer, int depth) {
    for (koshi_dxf_span entity; d->visited <= MOST_GROUPS_VISITED;) {
        if (!koshi_take_span(&rest, 0, &entity) || koshi_dxf_is(entity, "ENDSEC") || koshi_dxf_is(entity, "ENDBLK"))
            return KOSHI_OK;
        d->visited += 4 + (double)(entity.end - entity.first);
        const bool is_on_paper = koshi_dxf_integer(entity, 67, 0) == 1,
                   is_invisible = koshi_dxf_integer(entity, 60, 0) == 1;
        if (is_annotation(entity) || is_on_paper || is_invisible)
            continue;
        const char *name = koshi_dxf_text(entity, 8, "0");
        int number = inherited_layer;
        d->plotter.path.where.line = entity.first->line;
        if (depth == 0 || strcmp(name, "0") != 0)
            KOSHI_TRY(find_layer(d, name, &number));
        KOSHI_TRY(koshi_dxf_is(entity, "INSERT") ? plot_insert(d, entity, number, depth)
                                                 : plot_on_layer(d, entity, rest, number));
    }
    return koshi_refuse(d->arena->diag, d->plotter.path.where,
                        "with its blocks expanded, the drawing has over %d values; export a part of it",
                        MOST_GROUPS_VISITED);
}

static koshi_status check_layers(const drawing *d, koshi_position where) {
    enum { MOST_NAMED = 8 };
    koshi_text names = {.arena = d->arena};
    int used = 0, shown = 0;
    for (int n = 0; n < d->layers.count; n++) {
        const layer *own = &d->layers.items[n];
        shown += own->has_outlines && !own->is_hidden;
        if (own->has_outlines && used++ <= MOST_NAMED)
            koshi_append(&names, used > MOST_NAMED ? "%sand more" : "%s'%.30s'", used > 1 ? ", " : "", own->name);
    }
    KOSHI_TRY(koshi_text_status(&names));
    for (int w = 0; w < wanted_count(d) && used; w++) {
        bool is_found = false;
        for (int n = 0; n < d->layers.count; n++)
            is_found = is_found || (d->layers.items[n].has_outlines &&
                                    koshi_same_word(d->layers.items[n].name, wanted_name(d, w)->text));
        if (!is_found)
            return koshi_refuse(d->arena->diag, wanted_name(d, w)->where,
                                "the drawing has no outlines on a layer '%.60s'; it has them on %s",
                                wanted_name(d, w)->text, names.data);
    }
    if (!d->wanted && used > 1)
        koshi_warn(d->arena->diag, where,
                   "the drawing has %d layers (%s), and %s joined; name those that you mean in 'layer'", used,
                   names.data, shown == used ? "all are" : "those that are switched on are");
    return KOSHI_OK;
}

/* In metres, by $INSUNITS; 0 if the drawing has none. */
static double unit_of(int code) {
    static const double sizes[] = {0,       0.0254, 0.3048, 1609.344, 1e-3, 1e-2, 1,  1e3, 2.54e-8,
                                   2.54e-5, 0.9144, 1e-10,  1e-9,     1e-6, 0.1,  10, 100};
    return code > 0 && code < (int)KOSHI_COUNT(sizes) ? sizes[code] : 0;
}

static koshi_status add_prism(koshi_model *model, koshi_shape prism, const koshi_area *area, double unit) {
    koshi_arena *arena = model->scope.arena;
    prism.shape = KOSHI_SHAPE_PRISM;
    prism.corner_count = area->corner_count;
    KOSHI_NEW(arena, prism.corners, area->corner_count);
    for (int c = 0; c < area->corner_count; c++) {
        prism.corners[c][0] = area->corners[c].x * unit;
        prism.corners[c][1] = area->corners[c].y * unit;
    }
    for (int h = 0; h < area->hole_count; h++)
        KOSHI_APPEND(arena, prism.hole_starts, prism.hole_count, area->hole_starts[h]);
    return koshi_move_shape(model, &prism);
}

static koshi_status add_drawing(koshi_model *model, const koshi_shape *shape, drawing *d) {
    const koshi_position where = koshi_where(shape->origin.node, "file");
    koshi_dxf_span groups;
    koshi_polygons region;
    for (int n = 0; n < wanted_count(d) || (d->wanted && n == 0); n++)
        if (n == wanted_count(d) || wanted_name(d, n)->kind != KOSHI_NODE_SCALAR)
            return koshi_refuse(d->arena->diag, d->wanted->where, "'layer' is a name, or a list of them");
    KOSHI_TRY(koshi_read_dxf_groups(d->arena, d->path, where, &groups));
    KOSHI_TRY(survey(d, groups));
    double unit = unit_of(d->unit_code) > 0 ? unit_of(d->unit_code) : model->scope.unit[KOSHI_LENGTH];
    KOSHI_TRY(koshi_read_file_unit(model, shape, &unit));
    if (d->entities.first)
        KOSHI_TRY(plot_entities(d, d->entities, 0, 0));
    KOSHI_TRY(check_layers(d, where));
    KOSHI_TRY(koshi_fill_outlines(d->arena, (koshi_position){d->path, 0, 0}, &d->plotter.strokes, &region));
    if (region.count == 0)
        return koshi_refuse(d->arena->diag, where, "'%s' holds no closed outline%s; close the outlines, or hatch them",
                            d->path, d->wanted ? " on this layer" : "");
    double corners = 0;
    for (int n = 0; n < region.count; n++)
        corners += region.items[n].corner_count;
    for (int r = 0; r < shape->moves.repeat.count; r++)
        corners *= shape->moves.repeat.items[r].count;
    if (corners > MOST_CORNERS)
        return koshi_refuse(d->arena->diag, where, "the drawing and its copies have over %d corners; use fewer",
                            MOST_CORNERS);
    for (int n = 0; n < region.count; n++)
        KOSHI_TRY(add_prism(model, *shape, &region.items[n], unit));
    return KOSHI_OK;
}

koshi_status koshi_add_dxf(koshi_model *model, const koshi_shape *given) {
    koshi_shape shape = *given;
    koshi_attachment *file;
    KOSHI_TRY(koshi_assign_material(model, shape.material, koshi_where(shape.origin.node, "material"), &shape));
    KOSHI_TRY(koshi_attach(model, &shape, &file));
    koshi_arena scratch = {.diag = koshi_diagnostics_of(model)};
    drawing d = {&scratch, file->path, shape.layer,
                 .plotter = {{&scratch, {file->path, 0, 1}}, .block = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}}};
    const koshi_status status = add_drawing(model, &shape, &d);
    koshi_arena_release(&scratch);
    return status;
}
