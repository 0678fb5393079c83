#include "parser/import/board/kicad.h"

#include "common/numbers.h"
#include "parser/import/board/kicad_shapes.h"

#include <string.h>

/* Versions of the format. Before the last, a zone's polygons are drawn with a pen unless it says otherwise. */
enum { OLDEST = 4, FIRST_UNKNOWN = 20270101, ZONES_WITHOUT_PEN = 20250210 };

typedef struct {
    koshi_arena *arena;
    koshi_design *design;
    koshi_pen pen;
    const char *names[KOSHI_MOST_COPPER]; /* up to version 5, items go by the names that the user gave the layers */
    double version, mask_margin;
    const char *reference; /* of the footprint in hand */
} reader;

static const koshi_placement TURNED_OVER = {{1, 0}, {0, -1}, {0, 0}};

#define FOR_CHILDREN(child, list)                                                                                      \
    for (const koshi_sexpr *(child) = (list) ? (list)->first : NULL; child; (child) = (child)->next)
#define BIT(drawing) (UINT64_C(1) << (drawing))

static bool is(const char *word, const char *other) {
    return strcmp(word, other) == 0;
}

static double number_in(reader *r, const koshi_sexpr *parent, const char *name) {
    return koshi_kicad_number(&r->pen, koshi_child(parent, name), 0);
}

static uint64_t all_copper(const reader *r) {
    return BIT(r->design->copper_count) - 1;
}

static int drawing_named(const reader *r, const char *name) {
    for (int n = 0; n < r->design->copper_count; n++)
        if (is(name, r->names[n]))
            return n;
    return koshi_find_drawing(r->design->copper_count, name);
}

static uint64_t drawings_of(const reader *r, const koshi_sexpr *item) {
    const koshi_sexpr *list = koshi_child(item, koshi_child(item, "layers") ? "layers" : "layer");
    uint64_t bits = 0;
    FOR_CHILDREN (word, list) {
        const int drawing = drawing_named(r, word->text);
        const uint64_t outer = 1 | BIT(r->design->copper_count - 1);
        bits |= drawing >= 0                                             ? BIT(drawing)
                : is(word->text, "*.Cu")                                 ? all_copper(r)
                : is(word->text, "F&B.Cu")                               ? outer
                : is(word->text, "*In.Cu")                               ? all_copper(r) & ~outer
                : is(word->text, "*.Mask") || is(word->text, "F&B.Mask") ? BIT(KOSHI_TOP_MASK) | BIT(KOSHI_BOTTOM_MASK)
                                                                         : 0;
    }
    return bits;
}

static koshi_status read_layers(reader *r, const koshi_sexpr *layers) {
    int *count = &r->design->copper_count;
    FOR_CHILDREN (layer, layers) {
        const char *type = koshi_word_at(layer, 1);
        if (!is(type, "signal") && !is(type, "power") && !is(type, "mixed") && !is(type, "jumper"))
            continue;
        if (*count == KOSHI_MOST_COPPER)
            return koshi_refuse(r->arena->diag, r->pen.where, "the board has over %d copper layers", KOSHI_MOST_COPPER);
        r->names[(*count)++] = koshi_word_at(layer, 0);
        if (*count > 1 && is(r->names[*count - 2], "B.Cu")) {
            r->names[*count - 2] = r->names[*count - 1];
            r->names[*count - 1] = "B.Cu";
        }
    }
    return *count ? KOSHI_OK
                  : koshi_refuse(r->arena->diag, r->pen.where, "the board lists no copper layer; save it again");
}

/* The word `addsublayer` starts another ply. */
static koshi_status read_laminate(reader *r, const koshi_sexpr *layer, int under, koshi_laminate *mask) {
    koshi_laminate ply = {under};
    for (const koshi_sexpr *item = layer->first;; item = item->next) {
        if (!item || is(item->text, "addsublayer")) {
            if (mask)
                *mask = ply;
            else
                KOSHI_APPEND(r->arena, r->design->laminates.items, r->design->laminates.count, ply);
            ply = (koshi_laminate){under};
        }
        if (!item)
            return KOSHI_OK;
        double *value = koshi_is_list_of(item, "thickness")      ? &ply.thickness
                        : koshi_is_list_of(item, "epsilon_r")    ? &ply.epsilon
                        : koshi_is_list_of(item, "loss_tangent") ? &ply.loss_tangent
                                                                 : NULL;
        if (value)
            *value = koshi_kicad_number(&r->pen, item, 0);
    }
}

static koshi_status read_stackup(reader *r, const koshi_sexpr *stackup) {
    int above = -1;
    FOR_CHILDREN (layer, stackup) {
        const char *name = koshi_is_list_of(layer, "layer") ? koshi_word_at(layer, 0) : "";
        const int drawing = drawing_named(r, name);
        if (drawing >= 0 && drawing < KOSHI_MOST_COPPER)
            r->design->copper_thickness[above = drawing] = number_in(r, layer, "thickness");
        else if (drawing == KOSHI_TOP_MASK || drawing == KOSHI_BOTTOM_MASK)
            KOSHI_TRY(read_laminate(r, layer, 0, &r->design->masks[drawing - KOSHI_TOP_MASK]));
        else if (strncmp(name, "dielectric", 10) == 0 && above >= 0)
            KOSHI_TRY(read_laminate(r, layer, above, NULL));
    }
    return KOSHI_OK;
}

/* It lies within the pen's path, or anywhere if that is empty. */
static koshi_status omit(reader *r, const char *what, const char *remedy, bool is_fatal) {
    koshi_area place = {r->pen.path.items, .corner_count = r->pen.path.count};
    for (int c = 0; c < place.corner_count; c++)
        place.corners[c] = koshi_place_point(&r->pen.placement, place.corners[c]);
    koshi_bound_area(&place);
    if (place.corner_count == 0)
        place = (koshi_area){.low = place.high, .high = place.low};
    r->pen.path.count = 0;
    KOSHI_APPEND(r->arena, r->design->omissions.items, r->design->omissions.count,
                 (koshi_omission){what, remedy, r->pen.where, place.low, place.high, is_fatal});
    return KOSHI_OK;
}

/* Text in an outline font is saved with its polygons, in the board's own coordinates; the first `pts` of each is its
 * outline, and the others are holes. */
static koshi_status draw_glyphs(reader *r, const koshi_sexpr *cache, koshi_drawing *onto) {
    koshi_drawing glyphs = {0};
    koshi_polygons text;
    const koshi_placement placement = r->pen.placement;
    r->pen.placement = TURNED_OVER;
    r->pen.drawing = &glyphs;
    FOR_CHILDREN (polygon, cache)
        FOR_CHILDREN (ring, polygon) {
            r->pen.clears = ring != polygon->first;
            koshi_kicad_trace(&r->pen, &(koshi_sexpr){.first = ring});
            koshi_pen_mark(&r->pen, true, 0);
        }
    r->pen.clears = false;
    r->pen.drawing = onto;
    r->pen.placement = placement;
    KOSHI_TRY(koshi_flatten_drawing(r->arena, r->pen.where, &glyphs, &text));
    for (int n = 0; n < text.count; n++)
        KOSHI_APPEND(r->arena, onto->items, onto->count, (koshi_imprint){text.items[n]});
    return KOSHI_OK;
}

static koshi_status read_lettering(reader *r, const koshi_sexpr *item, int drawing) {
    if (koshi_has_flag(item, "hide") || koshi_has_flag(koshi_child(item, "effects"), "hide"))
        return KOSHI_OK;
    const koshi_sexpr *layer = koshi_child(item, "layer");
    if (koshi_child(item, "render_cache") && !koshi_has_flag(layer, "knockout"))
        return draw_glyphs(r, koshi_child(item, "render_cache"), &r->design->drawings[drawing]);
    if (koshi_child(item, "at")) {
        const double letter = number_in(r, koshi_child(koshi_child(item, "effects"), "font"), "size");
        const double reach = letter * (double)(strlen(koshi_word_at(item, 0)) + strlen(koshi_word_at(item, 1)));
        koshi_pen_rectangle(&r->pen, koshi_kicad_point(&r->pen, item, "at"), (koshi_xy){2 * reach, 2 * reach}, 0);
    }
    return omit(r, "lettering on a copper layer is left out", "if it matters, use the board's Gerber files", false);
}

static koshi_status read_graphic(reader *r, const koshi_sexpr *item) {
    static const char *const lettering[] = {"gr_text", "fp_text",   "gr_text_box", "fp_text_box", "property",
                                            "table",   "dimension", "target",      "barcode"};
    const uint64_t drawings = drawings_of(r, item);
    for (int d = 0; d < KOSHI_DRAWINGS; d++) {
        r->pen.drawing = &r->design->drawings[d];
        if (!(drawings & BIT(d)) ||
            koshi_draw_kicad_graphic(&r->pen, item, d == KOSHI_OUTLINE ? KOSHI_OUTLINE_PEN : 0) ||
            d >= KOSHI_MOST_COPPER)
            continue;
        for (size_t n = 0; n < KOSHI_COUNT(lettering); n++)
            if (is(item->text, lettering[n]))
                return read_lettering(r, item, d);
        return koshi_refuse(r->arena->diag, r->pen.where, "'%.40s' on a copper layer is not read; export Gerber files",
                            item->text);
    }
    return KOSHI_OK;
}

static void draw_fill(reader *r, const koshi_sexpr *fill, double width) {
    if (is(fill->text, "filled_polygon")) {
        koshi_kicad_trace(&r->pen, fill);
        koshi_pen_mark(&r->pen, true, width);
        return;
    }
    FOR_CHILDREN (segment, fill)
        if (koshi_is_list_of(segment, "pts")) {
            koshi_kicad_trace(&r->pen, &(koshi_sexpr){.first = segment});
            koshi_pen_mark(&r->pen, false, width);
        }
}

/* Even in a footprint, a zone has the board's coordinates. */
static koshi_status read_zone(reader *r, const koshi_sexpr *zone) {
    const bool has_pen = koshi_child(zone, "filled_areas_thickness") ? koshi_has_flag(zone, "filled_areas_thickness")
                                                                     : r->version < ZONES_WITHOUT_PEN;
    const double width = has_pen ? number_in(r, zone, "min_thickness") : 0;
    bool is_filled = false;
    r->pen.placement = TURNED_OVER;
    FOR_CHILDREN (fill, zone) {
        if (!koshi_is_list_of(fill, "filled_polygon") && !koshi_is_list_of(fill, "fill_segments"))
            continue;
        const uint64_t drawings = drawings_of(r, koshi_child(fill, "layer") ? fill : zone);
        is_filled = true;
        for (int d = 0; d < KOSHI_OUTLINE; d++) {
            r->pen.drawing = &r->design->drawings[d];
            if (drawings & BIT(d))
                draw_fill(r, fill, width);
        }
    }
    if (is_filled || koshi_child(zone, "keepout") || !(drawings_of(r, zone) & all_copper(r)))
        return KOSHI_OK;
    koshi_kicad_trace(&r->pen, koshi_child(zone, "polygon"));
    if (koshi_has_flag(koshi_child(zone, "fill"), "yes"))
        return omit(r, "this zone's fill is empty", "if it should hold copper, fill the zones in KiCad (key B)", false);
    return omit(r, "this zone is not filled, so its copper is unknown", "fill the zones in KiCad (key B), and save",
                true);
}

/* The part of a pad's or via's padstack for one layer; or NULL. */
static const koshi_sexpr *padstack_layer(const reader *r, const koshi_sexpr *item, int layer) {
    const koshi_sexpr *padstack = koshi_child(item, "padstack");
    const bool is_inner = layer > 0 && layer < r->design->copper_count - 1;
    FOR_CHILDREN (own, padstack)
        if (koshi_is_list_of(own, "layer") &&
            (drawing_named(r, koshi_word_at(own, 0)) == layer || (is_inner && is(koshi_word_at(own, 0), "Inner"))))
            return own;
    return NULL;
}

/* Points the pen at the layer, or at a ring of its own if KiCad removes those that nothing joins. */
static koshi_status aim_at_ring(reader *r, const koshi_sexpr *item, const koshi_hole *hole, int layer) {
    koshi_design *design = r->design;
    const bool is_end = layer == hole->first || layer == hole->last;
    bool is_kept = hole->plating != KOSHI_PLATED || (is_end && koshi_has_flag(item, "keep_end_layers")) ||
                   !koshi_has_flag(item, "remove_unused_layers");
    const koshi_sexpr *zones = koshi_child(item, "zone_layer_connections");
    FOR_CHILDREN (name, zones)
        is_kept = is_kept || drawing_named(r, name->text) == layer;
    r->pen.drawing = &design->drawings[layer];
    if (!is_kept) {
        KOSHI_APPEND(r->arena, design->rings.items, design->rings.count, (koshi_optional_ring){layer, hole->from});
        r->pen.drawing = &design->rings.items[design->rings.count - 1].marks;
    }
    return KOSHI_OK;
}

static koshi_status add_drilled(reader *r, const koshi_sexpr *item, koshi_hole hole) {
    if (koshi_child(item, "backdrill") || koshi_child(item, "tertiary_drill")) {
        r->pen.placement = KOSHI_IN_PLACE;
        koshi_pen_to(&r->pen, hole.from);
        KOSHI_TRY(omit(r, "back-drilled holes are not read", "make this a blind via, or crop it away", true));
    }
    return r->pen.status ? r->pen.status : koshi_add_hole(r->arena, r->pen.where, hole, r->design);
}

/* Up to version 5, a via may leave its drill to its net class. */
static koshi_status read_via(reader *r, const koshi_sexpr *via, double usual_drill) {
    const koshi_xy at = koshi_kicad_point(&r->pen, via, "at"), centre = koshi_place_point(&r->pen.placement, at);
    const uint64_t ends = drawings_of(r, via) & all_copper(r);
    const double drill = number_in(r, via, "drill");
    koshi_hole hole = {centre, centre, drill > 0 ? drill : usual_drill, KOSHI_PLATED, 0, r->design->copper_count - 1};
    if (ends && (koshi_has_flag(via, "blind") || koshi_has_flag(via, "buried") || koshi_has_flag(via, "micro")))
        hole.first = __builtin_ctzll(ends), hole.last = 63 - __builtin_clzll(ends);
    for (int layer = hole.first; layer <= hole.last; layer++) {
        const koshi_sexpr *own = padstack_layer(r, via, layer);
        if (layer > hole.first && layer < hole.last && koshi_has_flag(via, "start_end_only"))
            continue;
        KOSHI_TRY(aim_at_ring(r, via, &hole, layer));
        koshi_pen_circle(&r->pen, at, number_in(r, koshi_child(own, "size") ? own : via, "size"));
        koshi_pen_mark(&r->pen, true, 0);
    }
    return add_drilled(r, via, hole);
}

static koshi_hole hole_of_pad(reader *r, const koshi_sexpr *pad, const koshi_placement *frame) {
    const koshi_sexpr *drill = koshi_child(pad, "drill");
    const int first = is(koshi_word_at(drill, 0), "oval");
    const double x = koshi_kicad_number(&r->pen, drill, first), given = koshi_kicad_number(&r->pen, drill, first + 1);
    const double y = given > 0 ? given : x, diameter = fmin(x, y);
    const koshi_xy end = {(x - diameter) / 2, (y - diameter) / 2};
    const char *type = koshi_word_at(pad, 1);
    return (koshi_hole){koshi_place_point(frame, (koshi_xy){-end.x, -end.y}),
                        koshi_place_point(frame, end),
                        strstr(type, "thru_hole") ? diameter : 0,
                        is(type, "thru_hole") ? KOSHI_PLATED : KOSHI_UNPLATED,
                        0,
                        r->design->copper_count - 1};
}

/* A pad's place is its footprint's, but its angle is the board's. */
static koshi_status read_pad(reader *r, const koshi_sexpr *node, double mask_margin) {
    koshi_placement frame =
        koshi_frame_within(&TURNED_OVER, (koshi_xy){0, 0}, -koshi_kicad_number(&r->pen, koshi_child(node, "at"), 2));
    frame.origin = koshi_place_point(&r->pen.placement, koshi_kicad_point(&r->pen, node, "at"));
    const koshi_hole hole = hole_of_pad(r, node, &frame);
    const uint64_t drawings = drawings_of(r, node);
    const koshi_sexpr *net = koshi_child(node, "net");
    const double own_margin = number_in(r, node, "solder_mask_margin");
    koshi_pad pad = {r->reference, koshi_word_at(node, 0), koshi_word_at(net, *koshi_word_at(net, 1) != 0)};
    for (int d = KOSHI_OUTLINE - 1; d >= 0; d--) {
        if (!(drawings & BIT(d)))
            continue;
        const bool is_copper = d < KOSHI_MOST_COPPER;
        const koshi_sexpr *own =
            padstack_layer(r, node, d == KOSHI_BOTTOM_MASK ? r->design->copper_count - 1 : d % KOSHI_MOST_COPPER);
        const koshi_sexpr *holder = own ? own : koshi_child(node, "drill");
        const koshi_xy offset =
            koshi_child(holder, "offset") ? koshi_kicad_point(&r->pen, holder, "offset") : (koshi_xy){0, 0};
        r->pen.placement = koshi_frame_within(&frame, offset, 0);
        r->pen.drawing = &r->design->drawings[d];
        if (is_copper)
            KOSHI_TRY(aim_at_ring(r, node, &hole, d));
        const int first = r->pen.drawing->count;
        koshi_draw_kicad_pad(&r->pen, node, own, is_copper ? 0 : own_margin != 0 ? own_margin : mask_margin);
        koshi_fit_pad(r->pen.drawing, first, &pad);
        pad.at = r->pen.placement.origin;
        pad.layers |= is_copper ? (uint32_t)BIT(d) : 0;
    }
    if (pad.layers && *pad.number)
        KOSHI_APPEND(r->arena, r->design->pads.items, r->design->pads.count, pad);
    return hole.diameter > 0 ? add_drilled(r, node, hole) : KOSHI_OK;
}

static const char *field_of(const koshi_sexpr *footprint, const char *name) {
    FOR_CHILDREN (item, footprint)
        if ((koshi_is_list_of(item, "fp_text") || koshi_is_list_of(item, "property")) &&
            koshi_same_word(koshi_word_at(item, 0), name))
            return koshi_word_at(item, 1);
    return "";
}

/* Items that carry a layer but put nothing on it. */
static bool draws_nothing(const koshi_sexpr *item) {
    return !item->is_list || is(item->text, "generated") || is(item->text, "image") || is(item->text, "point") ||
           is(item->text, "group");
}

/* One on the bottom is saved already mirrored. */
static koshi_status read_footprint(reader *r, const koshi_sexpr *footprint) {
    const koshi_sexpr *at = koshi_child(footprint, "at");
    const koshi_placement frame =
        koshi_frame_within(&TURNED_OVER, at ? koshi_kicad_point(&r->pen, footprint, "at") : (koshi_xy){0, 0},
                           -koshi_kicad_number(&r->pen, at, 2));
    const double margin = number_in(r, footprint, "solder_mask_margin");
    if (koshi_child(footprint, "transform"))
        return koshi_refuse(r->arena->diag, r->pen.where, "a footprint's 'transform' is not read; export Gerber files");
    r->reference = field_of(footprint, "reference");
    KOSHI_APPEND(r->arena, r->design->components.items, r->design->components.count,
                 (koshi_component){r->reference, field_of(footprint, "value"),
                                   koshi_has_flag(koshi_child(footprint, "attr"), "dnp")});
    FOR_CHILDREN (item, footprint) {
        r->pen.placement = frame;
        koshi_kicad_visit(&r->pen, item);
        if (!draws_nothing(item))
            KOSHI_TRY(is(item->text, "pad")    ? read_pad(r, item, margin != 0 ? margin : r->mask_margin)
                      : is(item->text, "zone") ? read_zone(r, item)
                                               : read_graphic(r, item));
        KOSHI_TRY(r->pen.status);
    }
    return KOSHI_OK;
}

static double drill_of_class(reader *r, const koshi_sexpr *root, const koshi_sexpr *via) {
    const char *key = koshi_has_flag(via, "micro") ? "uvia_drill" : "via_drill", *net = "";
    const koshi_sexpr *chosen = koshi_child(root, "net_class");
    for (const koshi_sexpr *item = root->first; item && !koshi_child(item, "at"); item = item->next) {
        if (koshi_is_list_of(item, "net") && is(koshi_word_at(item, 0), koshi_word_at(koshi_child(via, "net"), 0)))
            net = koshi_word_at(item, 1);
        for (const koshi_sexpr *member = koshi_is_list_of(item, "net_class") ? item->first : NULL; member;
             member = member->next)
            chosen = koshi_is_list_of(member, "add_net") && is(koshi_word_at(member, 0), net) ? item : chosen;
    }
    return number_in(r, chosen ? chosen : koshi_child(root, "setup"), key);
}

koshi_status koshi_read_kicad(koshi_arena *arena, const char *path, const koshi_text *bytes, koshi_design *out) {
    reader r = {arena, out, {arena, .where = {path, 1, 1}}};
    const koshi_sexpr *root;
    koshi_text text;
    *out = (koshi_design){{path}, .y_sign = -1, .has_mask = {true, true}};
    KOSHI_TRY(koshi_decode_text(arena, path, bytes->data, bytes->length, &text));
    KOSHI_TRY(koshi_read_sexpr(arena, path, &text, &root));
    if (!koshi_is_list_of(root, "kicad_pcb"))
        return koshi_refuse(arena->diag, r.pen.where, "this is no KiCad board, which starts with '(kicad_pcb'");
    r.version = number_in(&r, root, "version");
    if (r.version < OLDEST)
        return koshi_refuse(arena->diag, r.pen.where, "this board is older than KiCad 4; save it with a later KiCad");
    if (r.version >= FIRST_UNKNOWN)
        koshi_warn(arena->diag, r.pen.where, "this board is newer than KiCad 10; look at its layers with 'check -o'");
    const koshi_sexpr *setup = koshi_child(root, "setup");
    out->thickness = number_in(&r, koshi_child(root, "general"), "thickness");
    r.mask_margin = number_in(&r, setup, "pad_to_mask_clearance");
    KOSHI_TRY(read_layers(&r, koshi_child(root, "layers")));
    KOSHI_TRY(read_stackup(&r, koshi_child(setup, "stackup")));
    FOR_CHILDREN (item, root) {
        r.pen.placement = TURNED_OVER;
        koshi_kicad_visit(&r.pen, item);
        if (koshi_is_list_of(item, "via"))
            KOSHI_TRY(read_via(&r, item, koshi_child(item, "drill") ? 0 : drill_of_class(&r, root, item)));
        else if (koshi_is_list_of(item, "footprint") || koshi_is_list_of(item, "module"))
            KOSHI_TRY(read_footprint(&r, item));
        else if (!draws_nothing(item))
            KOSHI_TRY(is(item->text, "zone") ? read_zone(&r, item) : read_graphic(&r, item));
        KOSHI_TRY(r.pen.status);
    }
    koshi_free(arena, text.data);
    return KOSHI_OK;
}
