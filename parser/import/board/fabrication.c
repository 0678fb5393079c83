#include "parser/import/board/fabrication.h"

#include "common/catalogue.h"
#include "common/files.h"
#include "common/numbers.h"
#include "parser/import/board/excellon.h"
#include "parser/import/board/gerber.h"
#include "parser/import/board/roles.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const koshi_member *member;
    const char *text; /* of a binary file, the bytes before its first zero */
    int role;
    bool is_used, is_negative, is_binary;
} sheet;

typedef struct {
    koshi_arena *arena;
    koshi_design *design;
    sheet *sheets, *end;
    const koshi_node *job;
    const char *drill_parameters;
    int least_copper; /* that attributes and the job file speak of */
    const sheet *owners[KOSHI_DRAWINGS];
    koshi_places flashes;
} sorter;

static const char *text_of(const koshi_node *map, const char *key) {
    const koshi_node *node = koshi_lookup(map, key);
    return node && node->kind == KOSHI_NODE_SCALAR ? node->text : "";
}

static double number_of(const koshi_node *map, const char *key) {
    const double value = strtod(text_of(map, key), NULL);
    return value > 0 && value < 1e6 ? value : 0;
}

static koshi_status decode(sorter *s, sheet *file) {
    const koshi_member *member = file->member;
    koshi_diagnostics *diag = s->arena->diag;
    koshi_text text = {0};
    file->text = "";
    if (member->bytes.length == 0)
        return KOSHI_OK;
    const koshi_status status =
        koshi_decode_text(s->arena, member->path, member->bytes.data, member->bytes.length, &text);
    if (status == KOSHI_EINPUT && diag)
        diag->error[0] = 0;
    KOSHI_TRY(status == KOSHI_EINPUT ? KOSHI_OK : status);
    file->is_binary = status != KOSHI_OK;
    file->text = file->is_binary ? member->bytes.data : text.data;
    if (!file->is_binary && koshi_same_word(member->name, "nc_param.txt"))
        s->drill_parameters = file->text, file->is_used = true;
    if (file->is_binary || !koshi_ends_with(member->name, ".gbrjob"))
        return KOSHI_OK;
    file->is_used = true;
    const char *thickness = strstr(file->text, "TJ.B_Thickness,"); /* the first job files were no JSON */
    s->design->thickness = thickness ? strtod(strchr(thickness, ',') + 1, NULL) : 0;
    for (char *tab = strchr(text.data, '\t'); tab; tab = strchr(tab, '\t'))
        *tab = ' ';
    return file->text[strspn(file->text, " \n")] == '{' ? koshi_read_yaml(s->arena, member->path, &text, &s->job)
                                                        : KOSHI_OK;
}

static int find_role(sorter *s, sheet *file) {
    const char *name = file->member->name;
    const int by_name = koshi_role_of_name(name, &file->is_negative);
    if (file->is_used)
        return KOSHI_ROLE_NONE;
    if (koshi_is_excellon(file->text))
        return KOSHI_ROLE_DRILL;
    if (!(strstr(file->text, "%FS") || strstr(file->text, "FSLA") || strstr(file->text, "%MO"))) {
        /* A file that is named as a layer or as holes is read, so that its fault is told. */
        static const char *const endings[] = {".gtl", ".gbl", ".gbr", ".ger", ".art", ".pho"};
        bool is_named = false;
        for (size_t n = 0; n < KOSHI_COUNT(endings); n++)
            is_named = is_named || koshi_ends_with(name, endings[n]);
        return is_named                                                         ? by_name
               : koshi_ends_with(name, ".drl") || koshi_ends_with(name, ".xln") ? KOSHI_ROLE_DRILL
                                                                                : KOSHI_ROLE_NONE;
    }
    const char *function = strstr(file->text, "FileFunction");
    const koshi_node *listed = koshi_lookup(s->job, "FilesAttributes");
    function = function ? function + strlen("FileFunction") : NULL;
    for (int n = 0; listed && n < listed->count && !function; n++)
        if (strcmp(koshi_base_name(text_of(listed->entries[n].value, "Path")), name) == 0)
            function = text_of(listed->entries[n].value, "FileFunction");
    if (!function)
        return by_name;
    file->is_negative = false;
    return koshi_role_of_function(function + strspn(function, ",: "), &s->least_copper);
}

static koshi_status apply_roles(sorter *s, const koshi_node *roles) {
    if (roles && roles->kind != KOSHI_NODE_MAP)
        return koshi_refuse(s->arena->diag, roles->where, "'layers' maps files to layers; write {top.art: F.Cu}");
    for (int n = 0; roles && n < roles->count; n++) {
        const koshi_entry *entry = &roles->entries[n];
        sheet *file = s->sheets;
        while (file < s->end && strcmp(file->member->name, entry->key) != 0)
            file++;
        if (file == s->end)
            return koshi_refuse(s->arena->diag, entry->where, "the board has no file '%.80s'", entry->key);
        if ((file->role = koshi_role_of_word(text_of(roles, entry->key))) == KOSHI_ROLE_UNKNOWN)
            return koshi_refuse(s->arena->diag, entry->value->where,
                                "a file is F.Cu, In1.Cu, In2.Cu ... B.Cu, F.Mask, B.Mask, Edge.Cuts, drill or none");
        s->least_copper = 0;
    }
    return KOSHI_OK;
}

static koshi_status assign_layers(sorter *s) {
    koshi_design *design = s->design;
    koshi_diagnostics *diag = s->arena->diag;
    bool has_drill = false, has_drawn_holes = false;
    for (sheet *file = s->sheets; file < s->end; file++) {
        const char *name = file->member->name;
        if (file->role == KOSHI_ROLE_UNKNOWN)
            return koshi_refuse(diag, design->where,
                                "nothing says which layer '%s' is; add 'layers: {\"%s\": In1.Cu}' with its layer, or "
                                "with 'none'",
                                name, name);
        if (file->role == KOSHI_ROLE_DRILL && strstr(file->text, "%FS"))
            has_drawn_holes = true, file->role = KOSHI_ROLE_NONE;
        has_drill = has_drill || file->role == KOSHI_ROLE_DRILL;
        if (file->role < KOSHI_DRAWINGS && s->owners[file->role])
            return koshi_refuse(diag, design->where,
                                "'%s' and '%s' seem to be the same layer; say which is which, as in 'layers: {\"%s\": "
                                "none}'",
                                s->owners[file->role]->member->name, name, name);
        if (file->role < KOSHI_DRAWINGS)
            s->owners[file->role] = file;
        design->copper_count += file->role <= KOSHI_ROLE_BOTTOM;
    }
    if (design->copper_count == 0)
        return koshi_refuse(diag, design->where, "no copper layer is found; give a KiCad board, or Gerber files");
    if (has_drawn_holes && !has_drill)
        return koshi_refuse(diag, design->where, "holes in Gerber format are not read; export them as Excellon");
    if (design->copper_count < s->least_copper)
        return koshi_refuse(diag, design->where,
                            "the files speak of %d copper layers, but only %d are here; add the others, or name these "
                            "under 'layers'",
                            s->least_copper, design->copper_count);
    if (!has_drill && design->copper_count > 1)
        koshi_warn(diag, design->where, "there is no drill file, so no via joins the layers; export one as Excellon");
    for (int side = 0; side < 2; side++)
        if (!s->owners[side ? KOSHI_ROLE_BOTTOM : KOSHI_ROLE_TOP]) {
            koshi_warn(diag, design->where, "there is no file for %c.Cu, so that side is bare", side ? 'B' : 'F');
            design->copper_count++;
        }
    return KOSHI_OK;
}

static koshi_status read_stackup(sorter *s) {
    const koshi_node *layers = koshi_lookup(s->job, "MaterialStackup");
    koshi_design *design = s->design;
    int above = -1, listed = 0;
    if (s->job)
        design->thickness = number_of(koshi_lookup(s->job, "GeneralSpecs"), "BoardThickness");
    for (int n = 0; layers && n < layers->count; n++)
        listed += koshi_same_word(text_of(layers->entries[n].value, "Type"), "copper");
    for (int n = 0; layers && listed == design->copper_count && n < layers->count; n++) {
        const koshi_node *layer = layers->entries[n].value;
        const char *type = text_of(layer, "Type");
        const koshi_laminate ply = {above, number_of(layer, "Thickness"), number_of(layer, "DielectricConstant"),
                                    number_of(layer, "LossTangent")};
        if (koshi_same_word(type, "copper"))
            design->copper_thickness[++above] = ply.thickness;
        else if (koshi_same_word(type, "soldermask"))
            design->masks[above >= 0] = ply;
        else if (koshi_same_word(type, "dielectric") && above >= 0)
            KOSHI_APPEND(s->arena, design->laminates.items, design->laminates.count, ply);
    }
    return KOSHI_OK;
}

/* Squares of this side hold the flashes; a hole is on one if it is in that square or a neighbour. */
static const double NEAR = 0.02;

static bool is_on_flash(const koshi_catalogue *squares, koshi_xy at, koshi_xy shift) {
    uint32_t number;
    for (int n = 0; n < 9; n++) {
        const int64_t square[2] = {llround((at.x + shift.x) / NEAR) + n % 3 - 1,
                                   llround((at.y + shift.y) / NEAR) + n / 3 - 1};
        if (koshi_catalogue_find(squares, square, &number))
            return true;
    }
    return false;
}

static int count_on_flashes(const koshi_catalogue *squares, const koshi_hole *holes, int count, koshi_xy shift,
                            int most_misses) {
    int hits = 0;
    for (int n = 0; n < count && n - hits <= most_misses; n++)
        hits += is_on_flash(squares, holes[n].from, shift);
    return hits;
}

/* A drill file may count from another origin than the layers. Its plated holes must then all meet pads at one shift,
 * and at no other. */
static koshi_status align_holes(sorter *s) {
    enum { SAMPLES = 200 };
    koshi_design *design = s->design;
    koshi_catalogue squares = {s->arena, 2 * sizeof(int64_t)};
    koshi_hole plated[SAMPLES];
    int count = 0, best = 0;
    uint32_t number;
    for (int n = 0; n < design->holes.count && count < SAMPLES; n += 1 + design->holes.count / SAMPLES)
        if (design->holes.items[n].plating != KOSHI_UNPLATED)
            plated[count++] = design->holes.items[n];
    for (int n = 0; n < s->flashes.count; n++) {
        const koshi_xy at = s->flashes.items[n];
        KOSHI_TRY(koshi_catalogue_add(&squares, (int64_t[]){llround(at.x / NEAR), llround(at.y / NEAR)}, &number));
    }
    koshi_xy shift = {0, 0};
    if (count < 3 || 5 * count_on_flashes(&squares, plated, count, shift, count) > count)
        return KOSHI_OK;
    for (int n = 0; n < 3 * s->flashes.count && best < count; n++) {
        const koshi_xy pad = s->flashes.items[n / 3], hole = plated[n % 3 * (count - 1) / 2].from;
        const koshi_xy trial = {pad.x - hole.x, pad.y - hole.y};
        const int hits = count_on_flashes(&squares, plated, count, trial, count / 5);
        if (hits > best)
            best = hits, shift = trial;
    }
    if (best < count - count / 5)
        return KOSHI_OK;
    for (koshi_hole *hole = design->holes.items; hole < design->holes.items + design->holes.count; hole++) {
        hole->from = (koshi_xy){hole->from.x + shift.x, hole->from.y + shift.y};
        hole->to = (koshi_xy){hole->to.x + shift.x, hole->to.y + shift.y};
    }
    koshi_warn(s->arena->diag, design->where,
               "the drill file has another origin than the layers, so its holes are moved by (%.4f, %.4f) mm onto "
               "their pads; export both with one origin",
               shift.x, shift.y);
    return KOSHI_OK;
}

static koshi_status read_sheets(sorter *s) {
    koshi_design *design = s->design;
    for (const sheet *file = s->sheets; file < s->end; file++)
        if (file->is_binary && file->role != KOSHI_ROLE_NONE) /* which tells why it is no text */
            KOSHI_TRY(koshi_decode_text(s->arena, file->member->path, file->member->bytes.data,
                                        file->member->bytes.length, &(koshi_text){0}));
    for (int role = 0, inner = 0; role < KOSHI_DRAWINGS; role++) {
        const sheet *file = s->owners[role];
        if (!file)
            continue;
        const int drawing = role == KOSHI_ROLE_BOTTOM              ? design->copper_count - 1
                            : role > 0 && role < KOSHI_ROLE_BOTTOM ? ++inner
                                                                   : role;
        design->is_negative[drawing] = file->is_negative;
        KOSHI_TRY(koshi_read_gerber(s->arena, file->member->path, file->text, drawing, design, &s->flashes));
    }
    for (int side = 0; side < 2; side++)
        design->has_mask[side] = s->owners[KOSHI_TOP_MASK + side] != NULL;
    for (const sheet *file = s->sheets; file < s->end; file++)
        if (file->role == KOSHI_ROLE_DRILL)
            KOSHI_TRY(koshi_read_excellon(s->arena, file->member->path, file->text, s->drill_parameters, design));
    return align_holes(s);
}

koshi_status koshi_read_fabrication(koshi_arena *arena, koshi_bundle *bundle, const koshi_node *roles,
                                    koshi_position where, koshi_design *out) {
    sorter s = {arena, out};
    *out = (koshi_design){where, .y_sign = 1};
    KOSHI_NEW(arena, s.sheets, bundle->members.count + 1);
    for (s.end = s.sheets; s.end < s.sheets + bundle->members.count; s.end++) {
        s.end->member = &bundle->members.items[s.end - s.sheets];
        KOSHI_TRY(decode(&s, s.end));
    }
    for (sheet *file = s.sheets; file < s.end; file++)
        file->role = find_role(&s, file);
    s.least_copper = koshi_max(s.least_copper, (int)number_of(koshi_lookup(s.job, "GeneralSpecs"), "LayerNumber"));
    KOSHI_TRY(apply_roles(&s, roles));
    KOSHI_TRY(assign_layers(&s));
    KOSHI_TRY(read_stackup(&s));
    KOSHI_TRY(read_sheets(&s));
    bundle->members.count = 0;
    for (const sheet *file = s.sheets; file < s.end; file++)
        if (file->is_used || file->role != KOSHI_ROLE_NONE || koshi_lookup(roles, file->member->name))
            bundle->members.items[bundle->members.count++] = *file->member;
    return KOSHI_OK;
}
