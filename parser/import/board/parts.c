#include "parser/import/board/parts.h"

#include "common/files.h"
#include "parser/fdtd/attachments.h"
#include "parser/fdtd/keys.h"
#include "parser/fit/touchstone.h"
#include "parser/import/board/part_values.h"
#include "parser/import/board/terminals.h"

#include <string.h>

enum { LONGEST_LIST = 400 };

typedef struct {
    koshi_model *model;
    koshi_arena *arena, *scratch;
    const koshi_design *design;
    const koshi_artwork *artwork;
    koshi_text left_off, unread, unplaced; /* the references of parts that are left open */
} assembler;

static void list_part(koshi_text *list, const char *reference, const char *remark) {
    if (list->length < LONGEST_LIST)
        koshi_append(list, "%s%.20s%s%.50s%s", list->length ? ", " : "", reference, *remark ? " (" : "", remark,
                     *remark ? ")" : "");
    else if (!koshi_ends_with(list->data, "more"))
        koshi_append(list, " and more");
}

/* Gerber files give a pad once for each layer. False if none of the part's pads is on what is kept of the board. */
static bool join_part(const assembler *a, const char *reference, koshi_lumped *load, const char **fault) {
    const koshi_pad *ends[2] = {NULL, NULL};
    bool is_present = false, has_more = false;
    for (int n = 0; n < a->design->pads.count; n++) {
        const koshi_pad *pad = &a->design->pads.items[n];
        if (strcmp(pad->reference, reference) != 0)
            continue;
        is_present = is_present || koshi_area_at(&a->artwork->substrate, pad->at) >= 0;
        const int end = ends[0] && strcmp(ends[0]->number, pad->number) != 0;
        has_more = has_more || (ends[end] && strcmp(ends[end]->number, pad->number) != 0);
        ends[end] = ends[end] ? ends[end] : pad;
    }
    *fault = !ends[1] || has_more ? "it does not have two pads"
             : is_present         ? koshi_join_pads(a->artwork, ends[0], ends[1], load)
                                  : "it lies outside the board or its 'crop'";
    return is_present;
}

/* The load's origin is a map that has `resistance` if the circuit does, as that of a typed load has. */
static koshi_status add_load(const assembler *a, const char *reference, koshi_position where, bool has_resistor,
                             koshi_lumped load) {
    koshi_node *node;
    KOSHI_NEW(a->arena, node, 2);
    KOSHI_NEW(a->arena, node->entries, 1);
    node[1] = (koshi_node){KOSHI_NODE_SCALAR, where, ""};
    node[0] = (koshi_node){KOSHI_NODE_MAP, where, NULL, node->entries, has_resistor};
    node->entries[0] = (koshi_entry){"resistance", where, &node[1]};
    load.origin.node = node;
    KOSHI_NEED(load.name = koshi_format(a->arena, "%s", reference));
    KOSHI_APPEND(a->arena, a->model->loads.items, a->model->loads.count, load);
    return KOSHI_OK;
}

static koshi_status place_own_part(assembler *a, const koshi_component *part) {
    koshi_lumped load = {.is_incidental = true};
    const char *fault;
    if (!join_part(a, part->reference, &load, &fault))
        return KOSHI_OK;
    const char kind = koshi_read_part_value(part->value, koshi_kind_of_part(part->reference), &load);
    if (part->is_left_off || koshi_says_not_fitted(part->value))
        list_part(&a->left_off, part->reference, "");
    else if (!kind)
        list_part(&a->unread, part->reference, part->value);
    else if (fault)
        list_part(&a->unplaced, part->reference, fault);
    else
        return add_load(a, part->reference, a->model->board.origin.node->where, kind == 'R', load);
    return KOSHI_OK;
}

static koshi_status read_file_of_part(const assembler *a, const koshi_node *given, koshi_lumped *load) {
    koshi_attachment file = {given->text};
    KOSHI_NEED(file.copy = koshi_format(a->arena, "input_part_%d_%s", a->model->board.files.count + 1,
                                        koshi_base_name(given->text)));
    KOSHI_NEED(file.path = koshi_locate_copied(a->model, given, file.copy));
    KOSHI_APPEND(a->arena, a->model->board.files.items, a->model->board.files.count, file);
    return koshi_fit_part(a->model, a->scratch, file.path, given->where, load);
}

static koshi_status read_circuit(const assembler *a, const koshi_entry *entry, koshi_lumped *load, bool *has_resistor) {
    const koshi_node *given = entry->value;
    const koshi_scope *scope = &a->model->scope;
    if (given->kind == KOSHI_NODE_MAP) {
        KOSHI_TRY(koshi_read_record(scope, &koshi_part_table, given, load));
        *has_resistor = koshi_given(&load->origin, "resistance");
        return KOSHI_OK;
    }
    if (given->kind == KOSHI_NODE_SCALAR && koshi_is_touchstone(given->text)) {
        KOSHI_TRY(read_file_of_part(a, given, load));
        *has_resistor = load->resistance > 0;
        return KOSHI_OK;
    }
    /* A value as schematics write it is one word, or a number and its unit. Anything else is an expression. */
    char kind = koshi_kind_of_part(entry->key);
    const bool is_plain = given->kind == KOSHI_NODE_SCALAR && !strpbrk(given->text, "+-*/^(") &&
                          given->text[strspn(given->text, "0123456789.")];
    const char read = (char)(is_plain ? koshi_read_part_value(given->text, kind, load) : 0);
    *has_resistor = (read ? read : kind) == 'R';
    if (read)
        return KOSHI_OK;
    if (!kind)
        return koshi_refuse(a->arena->diag, given->where,
                            "nothing says what kind of part %.40s is; write a unit, as in 2.7 nH, or {inductance: ...}",
                            entry->key);
    const koshi_key *key = &koshi_part_table.keys[kind == 'R' ? 0 : kind == 'L' ? 1 : 2];
    return koshi_read_value(scope, key, given, (char *)load + key->offset);
}

static koshi_status place_named_part(const assembler *a, const koshi_entry *entry) {
    koshi_speller speller = {.word = entry->key};
    koshi_lumped load = {0};
    const char *fault;
    bool exists = false, has_resistor;
    for (int n = 0; n < a->design->pads.count && !exists; n++) {
        exists = strcmp(a->design->pads.items[n].reference, entry->key) == 0;
        koshi_consider_spelling(&speller, a->design->pads.items[n].reference);
    }
    if (!exists)
        return koshi_refuse(a->arena->diag, entry->where, "the board has no part '%.40s'%s%.40s%s", entry->key,
                            speller.best ? "; did you mean '" : "", speller.best ? speller.best : "",
                            speller.best ? "'?" : "");
    if (entry->value->kind == KOSHI_NODE_SCALAR && koshi_same_word(entry->value->text, "none"))
        return KOSHI_OK;
    if (koshi_port_replaces(a->model, entry->key))
        return koshi_refuse(a->arena->diag, entry->where, "a port takes the place of %.40s; remove it here",
                            entry->key);
    KOSHI_TRY(read_circuit(a, entry, &load, &has_resistor));
    join_part(a, entry->key, &load, &fault);
    if (fault)
        return koshi_refuse(a->arena->diag, entry->where, "%.40s cannot be placed: %s; draw it under 'loads'",
                            entry->key, fault);
    return add_load(a, entry->key, entry->where, has_resistor, load);
}

koshi_status koshi_place_parts(koshi_model *model, koshi_arena *scratch, const koshi_design *design,
                               const koshi_artwork *artwork) {
    assembler a = {model, model->scope.arena, scratch, design, artwork, {scratch}, {scratch}, {scratch}};
    const koshi_node *given = model->board.parts;
    const koshi_position where = koshi_where(model->board.origin.node, "parts");
    if (given && given->kind == KOSHI_NODE_SCALAR && koshi_same_word(given->text, "none"))
        return KOSHI_OK;
    if (given && given->kind != KOSHI_NODE_MAP && !(given->kind == KOSHI_NODE_SCALAR && !*given->text))
        return koshi_refuse(a.arena->diag, where, "'parts' maps references to values; write {C1: 2.2 pF}, or none");
    for (int n = 0; given && n < given->count; n++)
        KOSHI_TRY(place_named_part(&a, &given->entries[n]));
    for (int n = 0; n < design->components.count; n++) {
        const koshi_component *part = &design->components.items[n];
        if (koshi_kind_of_part(part->reference) && !koshi_lookup(given, part->reference) &&
            !koshi_port_replaces(model, part->reference))
            KOSHI_TRY(place_own_part(&a, part));
    }
    const koshi_text *lists[] = {&a.left_off, &a.unread, &a.unplaced};
    static const char *const reasons[] = {"are marked as not fitted", "have no value that can be read",
                                          "cannot be placed"};
    for (size_t n = 0; n < KOSHI_COUNT(lists); n++) {
        KOSHI_TRY(koshi_text_status(lists[n]));
        if (lists[n]->length)
            koshi_warn(a.arena->diag, where,
                       "these parts %s, and are left open: %s; give each a value, or 'none', under 'parts'", reasons[n],
                       lists[n]->data);
    }
    return KOSHI_OK;
}
