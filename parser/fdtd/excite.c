#include "parser/fdtd/excite.h"

#include <string.h>

const char *const koshi_excite_words[] = {"each", "together", NULL};

static koshi_status mark_port(const koshi_model *model, const koshi_node *entry, bool *is_listed) {
    static const koshi_key key = {"excite", KOSHI_KEY_INTEGER};
    koshi_diagnostics *diag = model->scope.arena->diag;
    koshi_speller speller = {.word = entry->kind == KOSHI_NODE_SCALAR ? entry->text : ""};
    bool is_name = false;
    for (int port = 0; port < model->ports.count; port++) {
        const char *name = model->ports.items[port].name;
        if (name && strcmp(name, speller.word) == 0)
            is_name = is_listed[port] = true;
        else if (name)
            koshi_consider_spelling(&speller, name);
    }
    if (is_name)
        return KOSHI_OK;
    int number;
    const koshi_status status = koshi_read_value(&model->scope, &key, entry, &number);
    if (status == KOSHI_EINPUT && speller.best)
        return koshi_refuse(diag, entry->where, "there is no port '%.80s'; did you mean '%.80s'?", speller.word,
                            speller.best);
    if (status == KOSHI_EINPUT)
        return koshi_refuse(diag, entry->where, "this is no port's name or number; list ports as in [1, 3]");
    KOSHI_TRY(status);
    if (number < 1 || number > model->ports.count)
        return koshi_refuse(diag, entry->where, "there is no port %d; the model has %d, numbered from 1", number,
                            model->ports.count);
    is_listed[number - 1] = true;
    return KOSHI_OK;
}

koshi_status koshi_read_excite(koshi_model *model) {
    static const koshi_key word = {"excite", KOSHI_KEY_WORD, .words = koshi_excite_words};
    const koshi_node *given = model->excite;
    koshi_diagnostics *diag = model->scope.arena->diag;
    const bool is_list = given && given->kind == KOSHI_NODE_LIST;
    bool *is_listed;
    KOSHI_NEW(model->scope.arena, is_listed, model->ports.count);
    if (given && !is_list)
        KOSHI_TRY(koshi_read_value(&model->scope, &word, given, &model->together));
    if (is_list && given->count == 0)
        return koshi_refuse(diag, given->where, "this list drives no port; name one, or write 'each'");
    for (int n = 0; is_list && n < given->count; n++)
        KOSHI_TRY(mark_port(model, given->entries[n].value, is_listed));
    for (int port = 0; port < model->ports.count && !model->together; port++) {
        koshi_lumped *item = &model->ports.items[port];
        if (is_list && !is_listed[port])
            item->amplitude = 0;
        else if (item->amplitude == 0)
            return koshi_refuse(diag, koshi_where(item->origin.node, "amplitude"),
                                "this port is driven in turn, so it cannot have amplitude 0; list the others in "
                                "'excite', or use 'excite: together'");
    }
    return KOSHI_OK;
}
