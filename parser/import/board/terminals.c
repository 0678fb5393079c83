#include "parser/import/board/terminals.h"

#include "common/numbers.h"

#include <stdio.h>
#include <string.h>

/* A connector feeds its pad from the board's edge, if that is within this distance of the pad's end. */
static const double NEAR_EDGE = 1.5;
static const koshi_xy WAYS[4] = {{0, 1}, {0, -1}, {1, 0}, {-1, 0}};
static const char OFF_BOARD[] = "it lies outside the board or its 'crop'";

static koshi_xy ahead(koshi_xy from, koshi_xy way, double distance) {
    return (koshi_xy){from.x + distance * way.x, from.y + distance * way.y};
}

static double along(koshi_xy v, koshi_xy way) {
    return v.x * way.x + v.y * way.y;
}

static void set_ends(const koshi_artwork *artwork, const int layers[2], const koshi_xy places[2], koshi_lumped *item) {
    for (int end = 0; end < 2; end++) {
        double *point = end ? item->from : item->to;
        point[0] = 1e-3 * places[end].x;
        point[1] = 1e-3 * places[end].y;
        point[2] = 1e-3 * artwork->layers[layers[end]].level;
    }
    item->is_on_board = true;
}

/* The next edge of any copper. */
static double next_edge(const koshi_polygons *copper, koshi_xy from, koshi_xy way, double after) {
    double nearest = INFINITY;
    for (const koshi_area *area = copper->items; area && area < copper->items + copper->count; area++)
        if (way.x != 0 ? from.y >= area->low.y && from.y <= area->high.y
                       : from.x >= area->low.x && from.x <= area->high.x)
            nearest = fmin(nearest, koshi_cast_ray(area, from, way, after));
    return nearest;
}

static bool has_via_at(const koshi_artwork *artwork, koshi_xy at, int layer, int other) {
    for (const koshi_via *via = artwork->vias.items; via && via < artwork->vias.items + artwork->vias.count; via++)
        if (via->first <= koshi_min(layer, other) && via->last >= koshi_max(layer, other) &&
            hypot(via->at.x - at.x, via->at.y - at.y) <= via->radius)
            return true;
    return false;
}

static const char *join_layers(const koshi_artwork *artwork, koshi_xy at, const int layers[2], koshi_lumped *item) {
    if (koshi_area_at(&artwork->substrate, at) < 0)
        return OFF_BOARD;
    for (int layer = koshi_min(layers[0], layers[1]); layer <= koshi_max(layers[0], layers[1]); layer++)
        if ((koshi_island_at(artwork, layer, at) >= 0) != (layer == layers[0] || layer == layers[1]))
            return layer == layers[0]   ? "the first layer has no copper there"
                   : layer == layers[1] ? "the second layer has no copper there"
                                        : "another layer's copper lies between the two";
    if (has_via_at(artwork, at, layers[0], layers[1]))
        return "a via joins the two layers there";
    set_ends(artwork, layers, (koshi_xy[]){at, at}, item);
    return NULL;
}

/* The middle of the stretch that two pads share, measured along `way`; NAN if there is none. */
static double shared_middle(const koshi_pad *a, const koshi_pad *b, koshi_xy way) {
    const double low = fmax(along(a->at, way) - along(a->size, way) / 2, along(b->at, way) - along(b->size, way) / 2);
    const double high = fmin(along(a->at, way) + along(a->size, way) / 2, along(b->at, way) + along(b->size, way) / 2);
    return low < high ? (low + high) / 2 : NAN;
}

static const char *join_across(const koshi_artwork *artwork, int layer, const koshi_pad *a, const koshi_pad *b,
                               koshi_xy axis, koshi_lumped *item) {
    const koshi_polygons *copper = &artwork->layers[layer].copper;
    const koshi_xy side = {axis.y, axis.x};
    const double middle = shared_middle(a, b, side), run = along(b->at, axis) - along(a->at, axis);
    const koshi_xy way = ahead((koshi_xy){0, 0}, axis, run > 0 ? 1 : -1);
    const koshi_xy start = ahead(a->at, side, middle - along(a->at, side));
    if (isnan(middle) || koshi_area_at(copper, start) < 0 || koshi_area_at(copper, ahead(start, axis, run)) < 0)
        return "no line along x or y joins the pads";
    const double leaves = next_edge(copper, start, way, 0), arrives = next_edge(copper, start, way, leaves);
    if (!(arrives < fabs(run)))
        return "copper joins the pads";
    if (next_edge(copper, start, way, arrives) < fabs(run))
        return "other copper runs between the pads";
    set_ends(artwork, (int[]){layer, layer}, (koshi_xy[]){ahead(start, way, leaves), ahead(start, way, arrives)}, item);
    return NULL;
}

const char *koshi_join_pads(const koshi_artwork *artwork, const koshi_pad *positive, const koshi_pad *negative,
                            koshi_lumped *item) {
    const uint32_t shared = positive->layers & negative->layers;
    const char *fault = NULL;
    if (koshi_area_at(&artwork->substrate, positive->at) < 0 || koshi_area_at(&artwork->substrate, negative->at) < 0)
        return OFF_BOARD;
    if (!shared) {
        const koshi_xy at = {shared_middle(positive, negative, WAYS[2]), shared_middle(positive, negative, WAYS[0])};
        return isnan(at.x + at.y)
                   ? "the pads are on different layers, and not above each other"
                   : join_layers(artwork, at, (int[]){__builtin_ctz(positive->layers), __builtin_ctz(negative->layers)},
                                 item);
    }
    const bool runs_along_x = fabs(positive->at.x - negative->at.x) > fabs(positive->at.y - negative->at.y);
    for (int layer = 0; layer < artwork->layer_count; layer++)
        for (int turn = 0; turn < 2 && shared >> layer & 1; turn++) {
            const char *found =
                join_across(artwork, layer, positive, negative, WAYS[runs_along_x == turn ? 0 : 2], item);
            if (!found)
                return NULL;
            fault = fault ? fault : found;
        }
    return fault;
}

static bool is_ground(const koshi_artwork *artwork, int layer, koshi_xy at) {
    const int island = koshi_island_at(artwork, layer, at);
    return island >= 0 && artwork->islands.items[island].is_grounded;
}

/* A gap to one side feeds a line unevenly, so it counts twice against a height. Gives that length, or infinity. */
static double reach_ground(const koshi_artwork *artwork, int layer, koshi_xy at, koshi_xy size, koshi_lumped *item) {
    const koshi_polygons *copper = &artwork->layers[layer].copper;
    double best = INFINITY;
    if (koshi_area_at(copper, at) < 0)
        return best;
    for (int other = 0; other < artwork->layer_count; other++) {
        const double height = fabs(artwork->layers[layer].level - artwork->layers[other].level);
        if (other != layer && height < best && is_ground(artwork, other, at) &&
            !join_layers(artwork, at, (int[]){layer, other}, item))
            best = height;
    }
    for (const koshi_xy *way = WAYS; way < WAYS + 4; way++) {
        const double leaves = next_edge(copper, at, *way, 0), arrives = next_edge(copper, at, *way, leaves);
        if (leaves < 0.6 * fabs(along(size, *way)) && 2 * (arrives - leaves) < best - KOSHI_CHORD_ERROR &&
            is_ground(artwork, layer, ahead(at, *way, arrives + KOSHI_CHORD_ERROR))) {
            best = 2 * (arrives - leaves);
            set_ends(artwork, (int[]){layer, layer}, (koshi_xy[]){ahead(at, *way, leaves), ahead(at, *way, arrives)},
                     item);
        }
    }
    return best;
}

/* The way from an oblong pad's middle to the edge of the board, if it ends there; otherwise no way. */
static koshi_xy way_to_edge(const koshi_artwork *artwork, const koshi_pad *pad) {
    for (const koshi_xy *way = WAYS; way < WAYS + 4; way++) {
        const double length = fabs(along(pad->size, *way));
        if (length > 1.2 * fmin(pad->size.x, pad->size.y) &&
            next_edge(&artwork->substrate, pad->at, *way, 0) < length / 2 + NEAR_EDGE)
            return *way;
    }
    return (koshi_xy){0, 0};
}

const char *koshi_join_pad_to_ground(const koshi_artwork *artwork, const koshi_pad *pad, koshi_lumped *item) {
    enum { PLACES = 8 };
    const koshi_xy way = way_to_edge(artwork, pad);
    const double spare = (fabs(along(pad->size, way)) - fmin(pad->size.x, pad->size.y) / 2) / 2;
    double best = INFINITY;
    koshi_lumped trial = *item;
    if (koshi_area_at(&artwork->substrate, pad->at) < 0)
        return OFF_BOARD;
    for (int n = PLACES; n >= 0; n--)
        for (int layer = 0; layer < artwork->layer_count; layer++) {
            const koshi_xy at = ahead(pad->at, way, spare * n / PLACES);
            const double length =
                pad->layers >> layer & 1 ? reach_ground(artwork, layer, at, pad->size, &trial) : INFINITY;
            if (length < 0.8 * best)
                best = length, *item = trial;
        }
    return isfinite(best) ? NULL : "no ground lies beside, above or below it";
}

static bool is_named(const koshi_pad *pad, const char *name) {
    const size_t length = strlen(pad->reference);
    return strncmp(name, pad->reference, length) == 0 && name[length] == '.' &&
           strcmp(name + length + 1, pad->number) == 0;
}

static koshi_status require_pad(const koshi_model *model, const koshi_design *design, const koshi_node *name) {
    koshi_diagnostics *diag = koshi_diagnostics_of(model);
    char others[200] = "";
    if (name->kind != KOSHI_NODE_SCALAR)
        return koshi_refuse(diag, name->where, "a pad is a reference and a number; write one such as J1.1");
    const size_t length = strcspn(name->text, ".");
    for (int n = 0; n < design->pads.count; n++) {
        const koshi_pad *pad = &design->pads.items[n];
        if (is_named(pad, name->text))
            return KOSHI_OK;
        if (strncmp(pad->reference, name->text, length) == 0 && !pad->reference[length] && !*others)
            snprintf(others, sizeof others, "it has %.60s.%.60s, for one", pad->reference, pad->number);
    }
    return koshi_refuse(diag, name->where, "the board has no pad '%.60s'; %s", name->text,
                        *others              ? others
                        : design->pads.count ? "'koshi convert' lists the likely ports"
                                             : "its files name none, so use 'on_board' and 'layers'");
}

/* Of pads that share a number, the first that will do counts; or, for two numbers, the nearest pair. */
static const char *join_named_pads(const koshi_design *design, const koshi_artwork *artwork, const char *positive,
                                   const char *negative, koshi_lumped *port) {
    const koshi_pad *pads = design->pads.items, *end = pads + design->pads.count;
    const char *fault = "a port needs two different pads";
    double least = INFINITY;
    for (const koshi_pad *a = pads; a < end; a++) {
        if (!is_named(a, positive))
            continue;
        if (!negative && !(fault = koshi_join_pad_to_ground(artwork, a, port)))
            return NULL;
        for (const koshi_pad *b = pads; negative && b < end; b++) {
            koshi_lumped trial = *port;
            if (b != a && is_named(b, negative) && !(fault = koshi_join_pads(artwork, a, b, &trial)) &&
                koshi_distance(trial.from, trial.to) < least - 1e-3 * KOSHI_CHORD_ERROR)
                least = koshi_distance(trial.from, trial.to), *port = trial;
        }
    }
    return isfinite(least) ? NULL : fault;
}

static koshi_status read_layers(const koshi_model *model, const koshi_artwork *artwork, const koshi_lumped *port,
                                int layers[2]) {
    const koshi_node *given = port->layers;
    const int count = !given ? 0 : given->kind == KOSHI_NODE_SCALAR ? 1 : given->count;
    for (int n = 0; n < count && count <= 2; n++) {
        const koshi_node *name = given->kind == KOSHI_NODE_SCALAR ? given : given->entries[n].value;
        layers[n] = name->kind == KOSHI_NODE_SCALAR ? koshi_find_drawing(artwork->layer_count, name->text) : -1;
        if (layers[n] < 0 || layers[n] >= artwork->layer_count)
            return koshi_refuse(koshi_diagnostics_of(model), name->where,
                                "this is none of the board's %d copper layers, which are F.Cu, In1.Cu ... B.Cu",
                                artwork->layer_count);
    }
    if (layers[0] < 0 || layers[0] == layers[1])
        return koshi_refuse(koshi_diagnostics_of(model), koshi_where(port->origin.node, "layers"),
                            "'on_board' needs the signal's layer and perhaps the ground's; write layers: [F.Cu, B.Cu]");
    return KOSHI_OK;
}

static koshi_status place_port(const koshi_model *model, const koshi_design *design, const koshi_artwork *artwork,
                               const char *key, koshi_lumped *port) {
    const koshi_node *given = koshi_lookup(port->origin.node, key);
    const char *fault;
    if (strcmp(key, "pad") == 0) {
        KOSHI_TRY(require_pad(model, design, given));
        fault = join_named_pads(design, artwork, given->text, NULL, port);
    } else if (strcmp(key, "pads") == 0) {
        if (given->kind != KOSHI_NODE_LIST || given->count != 2)
            return koshi_refuse(koshi_diagnostics_of(model), given->where,
                                "'pads' takes the positive pad and the negative one; write [C1.1, C1.2]");
        for (int end = 0; end < 2; end++)
            KOSHI_TRY(require_pad(model, design, given->entries[end].value));
        fault = join_named_pads(design, artwork, given->entries[0].value->text, given->entries[1].value->text, port);
    } else {
        const koshi_xy at = {1e3 * port->on_board[0], 1e3 * design->y_sign * port->on_board[1]};
        int layers[2] = {-1, -1};
        KOSHI_TRY(read_layers(model, artwork, port, layers));
        fault = layers[1] >= 0 ? join_layers(artwork, at, layers, port)
                : isfinite(reach_ground(artwork, layers[0], at, (koshi_xy){1e6, 1e6}, port))
                    ? NULL
                    : "there is no copper there, or no ground beside, above or below it";
    }
    return fault ? koshi_refuse(koshi_diagnostics_of(model), given->where,
                                "%s cannot be placed: %s; choose another place, with 'pad', 'pads' or 'on_board'",
                                koshi_name_of("port", port->name, (int)(port - model->ports.items)).text, fault)
                 : KOSHI_OK;
}

koshi_status koshi_place_board_ports(koshi_model *model, const koshi_design *design, const koshi_artwork *artwork) {
    static const char *const keys[] = {"pad", "pads", "on_board", "at", "axis", "from", "to"};
    enum { OWN_KEYS = 3 };
    koshi_diagnostics *diag = koshi_diagnostics_of(model);
    for (int p = 0; p < model->ports.count; p++) {
        koshi_lumped *port = &model->ports.items[p];
        const char *chosen = NULL;
        for (size_t k = 0; k < KOSHI_COUNT(keys); k++) {
            if (chosen && koshi_given(&port->origin, keys[k]))
                return koshi_refuse(diag, koshi_where(port->origin.node, keys[k]),
                                    "'%s' already places this port; remove '%s'", chosen, keys[k]);
            chosen = k < OWN_KEYS && koshi_given(&port->origin, keys[k]) ? keys[k] : chosen;
        }
        if (port->layers && !koshi_given(&port->origin, "on_board"))
            return koshi_refuse(diag, port->layers->where, "'layers' goes with 'on_board'; add that, or remove it");
        if (chosen && !artwork)
            return koshi_refuse(diag, koshi_where(port->origin.node, chosen), "'%s' needs a 'board'; add one", chosen);
        if (chosen)
            KOSHI_TRY(place_port(model, design, artwork, chosen, port));
    }
    return KOSHI_OK;
}

bool koshi_port_replaces(const koshi_model *model, const char *reference) {
    const size_t length = strlen(reference);
    for (int p = 0; p < model->ports.count; p++) {
        const koshi_node *pads = model->ports.items[p].pads;
        int own = 0;
        for (int end = 0; pads && end < pads->count; end++) {
            const char *name = pads->entries[end].value->text;
            own += strncmp(name, reference, length) == 0 && name[length] == '.';
        }
        if (own == 2)
            return true;
    }
    return false;
}
