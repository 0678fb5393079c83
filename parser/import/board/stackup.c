#include "parser/import/board/stackup.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* KiCad's own defaults. */
static const double USUAL_COPPER = 0.035, USUAL_MASK = 0.01, USUAL_MASK_EPSILON = 3.3;
static const double THICKEST = 1000;

typedef struct {
    koshi_model *model;
    koshi_arena *arena, *scratch;
    koshi_design *design;
    koshi_stackup *out;
} stacker;

static koshi_label dielectric_name(int under) {
    koshi_label name;
    snprintf(name.text, sizeof name.text, "dielectric %d", under + 1);
    return name;
}

koshi_status koshi_assume_usual_layers(koshi_arena *arena, koshi_design *design) {
    KOSHI_LIST(koshi_laminate) plies = {0};
    for (int layer = 0; layer < design->copper_count; layer++)
        design->copper_thickness[layer] =
            design->copper_thickness[layer] > 0 ? design->copper_thickness[layer] : USUAL_COPPER;
    for (koshi_laminate *mask = design->masks; mask < design->masks + 2; mask++) {
        mask->thickness = mask->thickness > 0 || mask->epsilon > 0 ? mask->thickness : USUAL_MASK;
        mask->epsilon = mask->epsilon > 0 ? mask->epsilon : USUAL_MASK_EPSILON;
    }
    for (int under = 0; under + 1 < design->copper_count; under++) {
        const int before = plies.count;
        for (int n = 0; n < design->laminates.count; n++)
            if (design->laminates.items[n].under == under)
                KOSHI_APPEND(arena, plies.items, plies.count, design->laminates.items[n]);
        const double rest = design->thickness - design->copper_thickness[0] - design->copper_thickness[1];
        if (plies.count == before)
            KOSHI_APPEND(arena, plies.items, plies.count,
                         (koshi_laminate){under, design->copper_count == 2 ? fmax(0, rest) : 0});
    }
    design->laminates.items = plies.items;
    design->laminates.count = plies.count;
    return KOSHI_OK;
}

/* The entry that gives a layer's key: its own, or else that of its kind; or NULL. */
static const koshi_stackup_layer *entry_for(const stacker *s, const char *name, const char *kind, const char *key) {
    const koshi_stackup_layer *found = NULL;
    for (int n = 0; n < s->model->board.stackup.count; n++) {
        const koshi_stackup_layer *entry = &s->model->board.stackup.items[n];
        if (koshi_given(&entry->origin, key) &&
            (koshi_same_word(entry->origin.name, name) || (!found && koshi_same_word(entry->origin.name, kind))))
            found = entry;
    }
    return found;
}

static koshi_status check_entry(const stacker *s, const koshi_stackup_layer *entry) {
    const char *name = entry->origin.name;
    const int count = s->design->copper_count, drawing = koshi_find_drawing(count, name);
    const bool is_copper = koshi_same_word(name, "copper") || (drawing >= 0 && drawing < count);
    const bool has_numbers = koshi_given(&entry->origin, "epsilon") || koshi_given(&entry->origin, "loss_tangent");
    bool is_known = is_copper || koshi_same_word(name, "dielectric") || koshi_same_word(name, "mask") ||
                    drawing == KOSHI_TOP_MASK || drawing == KOSHI_BOTTOM_MASK;
    for (int under = 0; under + 1 < count; under++)
        is_known = is_known || koshi_same_word(name, dielectric_name(under).text);
    if (!is_known)
        return koshi_refuse(
            s->arena->diag, entry->origin.node->where,
            "the board has no layer '%.40s'; it has %d of copper (F.Cu, In1.Cu ... B.Cu), 'dielectric 1' "
            "to 'dielectric %d', F.Mask and B.Mask, and 'copper', 'dielectric' or 'mask' means all alike",
            name, count, count - 1);
    if (has_numbers && (is_copper || entry->material))
        return koshi_refuse(s->arena->diag, entry->origin.node->where,
                            "'epsilon' and 'loss_tangent' are for a dielectric that names no 'material'; remove them");
    return KOSHI_OK;
}

static void override(const stacker *s, const char *name, const char *kind, koshi_laminate *ply, koshi_slab *slab) {
    const koshi_stackup_layer *epsilon = entry_for(s, name, kind, "epsilon"),
                              *loss = entry_for(s, name, kind, "loss_tangent");
    const koshi_stackup_layer *material = entry_for(s, name, kind, "material");
    ply->epsilon = epsilon ? epsilon->epsilon : ply->epsilon;
    ply->loss_tangent = loss ? loss->loss_tangent : ply->loss_tangent;
    slab->where = s->model->board.origin.node->where;
    if (material && !(epsilon && koshi_same_word(epsilon->origin.name, name))) {
        ply->material = material->material;
        slab->where = koshi_where(material->origin.node, "material");
    }
}

static double thickness_of(const stacker *s, const char *name, const char *kind, double in_files) {
    const koshi_stackup_layer *entry = entry_for(s, name, kind, "thickness");
    return entry ? 1e3 * entry->thickness : in_files;
}

/* Layers of equal numbers share a material. */
static koshi_status name_material(const stacker *s, const koshi_laminate *ply, koshi_slab *slab) {
    koshi_model *model = s->model;
    const double e = ply->epsilon;
    if ((slab->material = ply->material))
        return KOSHI_OK;
    if (!(e >= 1 && e <= 1e4 && ply->loss_tangent >= 0 && ply->loss_tangent <= 1))
        return koshi_refuse(s->arena->diag, slab->where,
                            "%s has a permittivity of %g and a loss tangent of %g; give others under 'stackup'",
                            slab->name, e, ply->loss_tangent);
    for (int m = 0; m < model->materials.count && !slab->material; m++) {
        const koshi_material *known = &model->materials.items[m];
        if (known->origin.node == model->board.origin.node && known->by_axis.epsilon[0] == e &&
            known->loss_tangent == ply->loss_tangent)
            slab->material = known->origin.name;
    }
    if (slab->material)
        return KOSHI_OK;
    KOSHI_NEED(slab->material = koshi_format(s->arena, "board's %s %d", strchr(slab->name, '.') ? "mask" : "laminate",
                                             model->materials.count + 1));
    KOSHI_APPEND(s->arena, model->materials.items, model->materials.count,
                 (koshi_material){{model->board.origin.node, slab->material},
                                  .loss_tangent = ply->loss_tangent,
                                  .by_axis = {.epsilon = {e, e, e}, .permeability = {1, 1, 1}}});
    return KOSHI_OK;
}

/* Applies `stackup` to the plies under one copper layer. A new thickness is shared out as the old one was. */
static koshi_status gather_plies(const stacker *s, int under, double *total, koshi_text *missing) {
    koshi_laminate *plies = s->design->laminates.items;
    const int count = s->design->laminates.count;
    const char *name = koshi_format(s->arena, "%s", dielectric_name(under).text);
    double old = 0, shares = 0;
    bool lacks_epsilon = false;
    KOSHI_NEED(name);
    for (int n = 0; n < count; n++)
        if (plies[n].under == under)
            old += plies[n].thickness = fmax(0, plies[n].thickness), shares++;
    *total = thickness_of(s, name, "dielectric", old);
    for (int n = 0; n < count; n++) {
        if (plies[n].under != under)
            continue;
        plies[n].thickness = *total * (old > 0 ? plies[n].thickness / old : 1 / shares);
        s->out->dielectrics.items[n].name = name;
        override(s, name, "dielectric", &plies[n], &s->out->dielectrics.items[n]);
        lacks_epsilon = lacks_epsilon || (!plies[n].material && plies[n].epsilon == 0);
    }
    if (lacks_epsilon || !(*total > 0))
        koshi_append(missing, "\n    %s: {%s%s%s}", name, *total > 0 ? "" : "thickness: ? mm",
                     lacks_epsilon && !(*total > 0) ? ", " : "", lacks_epsilon ? "epsilon: ?, loss_tangent: ?" : "");
    return KOSHI_OK;
}

/* Inner copper is pressed into the thicker of its two dielectrics, so that the thinner keeps its height. */
static koshi_status stack_copper(const stacker *s, const double *gaps, koshi_artwork *artwork) {
    const int last = artwork->layer_count - 1;
    double z = 0;
    for (int n = last; n >= 0; n--) {
        koshi_copper_layer *layer = &artwork->layers[n];
        koshi_slab *slab = &s->out->copper[n];
        koshi_laminate metal = {.material = "copper"};
        KOSHI_NEED(slab->name = koshi_format(s->arena, "%s", koshi_drawing_name(last + 1, n).text));
        const double thickness = thickness_of(s, slab->name, "copper", s->design->copper_thickness[n]);
        override(s, slab->name, "copper", &metal, slab);
        slab->material = metal.material;
        slab->bottom = layer->bottom = n == last ? -thickness : z + gaps[n];
        slab->top = layer->top = z = layer->bottom + thickness;
        layer->level = n == last || (n > 0 && gaps[n - 1] < gaps[n]) ? layer->top : layer->bottom;
    }
    return z - artwork->layers[last].bottom < THICKEST
               ? KOSHI_OK
               : koshi_refuse(s->arena->diag, koshi_where(s->model->board.origin.node, "stackup"),
                              "the board is %g m thick; check the units of 'stackup'", 1e-3 * z);
}

static koshi_status stack_dielectrics(const stacker *s, const koshi_artwork *artwork) {
    const koshi_laminate *plies = s->design->laminates.items;
    const int count = s->design->laminates.count;
    double z = 0;
    for (int n = 0; n < count; n++) {
        const koshi_copper_layer *above = &artwork->layers[plies[n].under];
        koshi_slab *slab = &s->out->dielectrics.items[n];
        const bool is_first = n == 0 || plies[n - 1].under != plies[n].under;
        slab->top = is_first ? above->level : z;
        z = (is_first ? above->bottom : z) - plies[n].thickness;
        slab->bottom = n + 1 == count || plies[n + 1].under != plies[n].under ? above[1].level : z;
        KOSHI_TRY(name_material(s, &plies[n], slab));
    }
    for (int side = 0; side < 2; side++) {
        koshi_laminate mask = s->design->masks[side];
        koshi_slab *slab = &s->out->masks[side];
        slab->name = side ? "B.Mask" : "F.Mask";
        const double thickness = fmin(THICKEST, thickness_of(s, slab->name, "mask", mask.thickness));
        override(s, slab->name, "mask", &mask, slab);
        slab->bottom = side ? -thickness : artwork->layers[0].level;
        slab->top = slab->bottom + thickness;
        if (thickness > 0 && artwork->masks[side].count)
            KOSHI_TRY(name_material(s, &mask, slab));
    }
    return KOSHI_OK;
}

koshi_status koshi_stack_layers(koshi_model *model, koshi_arena *scratch, koshi_design *design, koshi_artwork *artwork,
                                koshi_stackup *out) {
    const stacker s = {model, model->scope.arena, scratch, design, out};
    koshi_text missing = {.arena = scratch};
    double gaps[KOSHI_MOST_COPPER] = {0};
    *out = (koshi_stackup){0};
    if (design->copper_count < 2)
        return koshi_refuse(s.arena->diag, design->where, "a board needs two copper layers, though one may be bare");
    KOSHI_TRY(koshi_assume_usual_layers(scratch, design));
    for (int n = 0; n < model->board.stackup.count; n++)
        KOSHI_TRY(check_entry(&s, &model->board.stackup.items[n]));
    KOSHI_NEW(s.arena, out->dielectrics.items, out->dielectrics.count = design->laminates.count);
    for (int under = 0; under + 1 < design->copper_count; under++)
        KOSHI_TRY(gather_plies(&s, under, &gaps[under], &missing));
    KOSHI_TRY(koshi_text_status(&missing));
    if (missing.length)
        return koshi_refuse(s.arena->diag, model->board.origin.node->where,
                            "the board's files lack a permittivity or a thickness; add these lines under 'board', with "
                            "the maker's numbers:\n  stackup:%s",
                            missing.data);
    KOSHI_TRY(stack_copper(&s, gaps, artwork));
    return stack_dielectrics(&s, artwork);
}
