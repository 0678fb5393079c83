#include "parser/import/board/board.h"

#include "common/files.h"
#include "parser/fdtd/attachments.h"
#include "parser/fdtd/materials.h"
#include "parser/import/board/fabrication.h"
#include "parser/import/board/kicad.h"
#include "parser/import/board/parts.h"
#include "parser/import/board/terminals.h"

#include <math.h>
#include <string.h>

koshi_status koshi_load_design(koshi_arena *arena, const char *path, const koshi_node *roles, koshi_position where,
                               koshi_bundle *bundle, koshi_design *out) {
    KOSHI_TRY(koshi_open_bundle(arena, path, where, bundle));
    const koshi_member *only = bundle->form == KOSHI_ONE_FILE ? bundle->members.items : NULL;
    const bool is_kicad =
        only && (koshi_ends_with(path, ".kicad_pcb") || (only->bytes.length && strstr(only->bytes.data, "(kicad_pcb")));
    if (is_kicad && roles)
        return koshi_refuse(arena->diag, roles->where, "'layers' is for Gerber files; remove it");
    KOSHI_TRY(is_kicad ? koshi_read_kicad(arena, path, &only->bytes, out)
                       : koshi_read_fabrication(arena, bundle, roles, where, out));
    out->where = where;
    return KOSHI_OK;
}

static koshi_status list_files(koshi_model *model, const char *path, const koshi_bundle *bundle) {
    koshi_arena *arena = model->scope.arena;
    for (int n = 0; n < (bundle->form == KOSHI_FOLDER ? bundle->members.count : 1); n++) {
        koshi_attachment file = {model->board.file, path, KOSHI_BOARD_COPY};
        if (bundle->form == KOSHI_FOLDER) {
            KOSHI_NEED(file.path = koshi_format(arena, "%s", bundle->members.items[n].path));
            KOSHI_NEED(file.copy = koshi_format(arena, KOSHI_BOARD_COPY "/%s", koshi_base_name(file.path)));
        } else {
            KOSHI_NEED(file.copy = koshi_format(arena, KOSHI_BOARD_COPY "/%s", koshi_base_name(path)));
        }
        KOSHI_APPEND(arena, model->board.files.items, model->board.files.count, file);
    }
    return KOSHI_OK;
}

static koshi_status read_in(koshi_arena *scratch, koshi_model *model, koshi_stackup *stackup) {
    struct koshi_board_keys *keys = &model->board;
    const koshi_node *file = koshi_lookup(keys->origin.node, "file");
    koshi_bundle bundle;
    koshi_design *design;
    koshi_artwork *artwork;
    const char *path = koshi_locate_board(model, file ? file : keys->origin.node);
    KOSHI_NEED(path);
    KOSHI_NEW(scratch, design, 1);
    KOSHI_NEW(model->scope.arena, artwork, 1);
    KOSHI_TRY(koshi_load_design(scratch, path, keys->layers, koshi_where(keys->origin.node, "file"), &bundle, design));
    koshi_xy crop[2] = {{-INFINITY, -INFINITY}, {INFINITY, INFINITY}};
    const double *x = keys->crop.span[0], *y = keys->crop.span[1], sign = design->y_sign;
    if (koshi_given(&keys->crop.origin, "x"))
        crop[0].x = 1e3 * fmin(x[0], x[1]), crop[1].x = 1e3 * fmax(x[0], x[1]);
    if (koshi_given(&keys->crop.origin, "y"))
        crop[0].y = 1e3 * fmin(sign * y[0], sign * y[1]), crop[1].y = 1e3 * fmax(sign * y[0], sign * y[1]);
    KOSHI_TRY(koshi_make_artwork(model->scope.arena, scratch, design, crop, artwork));
    KOSHI_TRY(koshi_stack_layers(model, scratch, design, artwork, stackup));
    KOSHI_TRY(koshi_place_board_ports(model, design, artwork));
    KOSHI_TRY(koshi_place_parts(model, scratch, design, artwork));
    keys->artwork = artwork;
    keys->y_sign = design->y_sign;
    return list_files(model, path, &bundle);
}

koshi_status koshi_read_board(koshi_model *model, koshi_stackup *stackup) {
    if (!model->board.origin.node)
        return koshi_place_board_ports(model, NULL, NULL);
    if (model->openfdtd)
        return koshi_refuse(koshi_diagnostics_of(model), model->board.origin.node->where,
                            "OpenFDTD's rules have no boards; remove 'rules'");
    koshi_arena scratch = {.diag = koshi_diagnostics_of(model)};
    const koshi_status status = read_in(&scratch, model, stackup);
    koshi_arena_release(&scratch);
    return status;
}

static koshi_status start_shape(koshi_model *model, const koshi_slab *slab, koshi_shape *shape) {
    *shape = (koshi_shape){model->board.origin, KOSHI_SHAPE_PRISM, slab->material,
                           slab->name,          .axis = 2,         .along = {1e-3 * slab->bottom, 1e-3 * slab->top},
                           .is_of_board = true};
    return koshi_assign_material(model, slab->material, slab->where, shape);
}

static koshi_status add_shape(koshi_model *model, koshi_shape shape, int first_number) {
    shape.number = first_number + model->geometry.count;
    KOSHI_APPEND(model->scope.arena, model->geometry.items, model->geometry.count, shape);
    return KOSHI_OK;
}

static bool is_rectangle(const koshi_area *area) {
    const koshi_xy size = {area->high.x - area->low.x, area->high.y - area->low.y};
    return area->hole_count == 0 &&
           size.x * size.y - koshi_size_of_area(area) < KOSHI_CHORD_ERROR * fmin(size.x, size.y);
}

static koshi_status add_region(koshi_model *model, const koshi_polygons *region, const koshi_slab *slab,
                               int first_number) {
    for (int n = 0; n < region->count && slab->material; n++) {
        const koshi_area *area = &region->items[n];
        koshi_shape shape;
        KOSHI_TRY(start_shape(model, slab, &shape));
        if (is_rectangle(area)) {
            const double span[3][2] = {{1e-3 * area->low.x, 1e-3 * area->high.x},
                                       {1e-3 * area->low.y, 1e-3 * area->high.y},
                                       {shape.along[0], shape.along[1]}};
            shape.shape = KOSHI_SHAPE_BOX;
            memcpy(shape.span, span, sizeof span);
        } else {
            KOSHI_NEW(model->scope.arena, shape.corners, shape.corner_count = area->corner_count);
            for (int c = 0; c < area->corner_count; c++)
                shape.corners[c][0] = 1e-3 * area->corners[c].x, shape.corners[c][1] = 1e-3 * area->corners[c].y;
            shape.hole_starts = area->hole_starts;
            shape.hole_count = area->hole_count;
        }
        KOSHI_TRY(add_shape(model, shape, first_number));
    }
    return KOSHI_OK;
}

static koshi_status add_plated_holes(koshi_model *model, const koshi_stackup *stackup, int first_number) {
    const koshi_artwork *artwork = model->board.artwork;
    koshi_slab slab = stackup->copper[0];
    slab.name = "via";
    for (int n = 0; n < artwork->barrels.count; n++) {
        const koshi_barrel *barrel = &artwork->barrels.items[n];
        slab.top = artwork->layers[barrel->first].level;
        slab.bottom = artwork->layers[barrel->last].level;
        KOSHI_TRY(add_region(model, &barrel->region, &slab, first_number));
    }
    for (int n = 0; n < artwork->vias.count; n++) {
        const koshi_via *via = &artwork->vias.items[n];
        koshi_shape wire;
        KOSHI_TRY(start_shape(model, &slab, &wire));
        wire.shape = KOSHI_SHAPE_WIRE;
        wire.radius[0] = 1e-3 * via->radius;
        wire.from[0] = wire.to[0] = 1e-3 * via->at.x;
        wire.from[1] = wire.to[1] = 1e-3 * via->at.y;
        wire.from[2] = 1e-3 * artwork->layers[via->last].level;
        wire.to[2] = 1e-3 * artwork->layers[via->first].level;
        KOSHI_TRY(add_shape(model, wire, first_number));
    }
    return KOSHI_OK;
}

koshi_status koshi_add_board_shapes(koshi_model *model, const koshi_stackup *stackup) {
    const koshi_artwork *artwork = model->board.artwork;
    koshi_arena *arena = model->scope.arena;
    koshi_shape *own = model->geometry.items;
    const int count = model->geometry.count, first_number = count ? own[count - 1].number + 1 : 0;
    if (!artwork)
        return KOSHI_OK;
    model->geometry.items = NULL;
    model->geometry.count = 0;
    for (int n = 0; n < stackup->dielectrics.count; n++)
        KOSHI_TRY(add_region(model, &artwork->substrate, &stackup->dielectrics.items[n], first_number));
    for (int side = 0; side < 2; side++)
        KOSHI_TRY(add_region(model, &artwork->masks[side], &stackup->masks[side], first_number));
    for (int layer = 0; layer < artwork->layer_count; layer++)
        KOSHI_TRY(add_region(model, &artwork->layers[layer].copper, &stackup->copper[layer], first_number));
    KOSHI_TRY(add_plated_holes(model, stackup, first_number));
    for (int n = 0; n < count; n++)
        KOSHI_APPEND(arena, model->geometry.items, model->geometry.count, own[n]);
    koshi_free(arena, own);
    for (int n = 0; n < model->board.files.count; n++)
        KOSHI_APPEND(arena, model->attachments.items, model->attachments.count, model->board.files.items[n]);
    return KOSHI_OK;
}
