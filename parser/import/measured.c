#include "parser/import/measured.h"

#include "common/files.h"
#include "parser/fdtd/attachments.h"
#include "parser/fit/touchstone.h"

#include <math.h>

koshi_status koshi_read_measured(koshi_model *model) {
    struct koshi_measured_keys *keys = &model->measured;
    koshi_arena *arena = model->scope.arena;
    const koshi_node *given =
        koshi_given(&keys->origin, "file") ? koshi_lookup(keys->origin.node, "file") : keys->origin.node;
    koshi_attachment file = {keys->file};
    koshi_table_file table;
    if (!given)
        return KOSHI_OK;
    if (!koshi_is_touchstone(keys->file))
        return koshi_refuse(arena->diag, given->where, "'measured' takes a Touchstone file, such as vna.s2p");
    KOSHI_NEED(file.copy = koshi_format(arena, "input_measured_%s", koshi_base_name(keys->file)));
    KOSHI_NEED(file.path = koshi_locate_copied(model, given, file.copy));
    KOSHI_APPEND(arena, model->attachments.items, model->attachments.count, file);
    KOSHI_TRY(koshi_open_touchstone(arena, file.path, given->where, 1, &table));
    keys->ports = (int)lround(sqrt((table.width - 1) / 2.0));
    keys->values = table.array.values;
    keys->count = (int)table.array.rows;
    if (*table.names[1] != 's' || keys->ports > model->ports.count)
        return koshi_refuse(arena->diag, given->where,
                            "'%s' must hold S-parameters, of no more ports than the model's %d", keys->file,
                            model->ports.count);
    for (int p = 0; p < keys->ports; p++)
        if (model->ports.items[p].type == KOSHI_PORT_LUMPED &&
            fabs(model->ports.items[p].impedance / table.resistance - 1) > 1e-3)
            koshi_warn(arena->diag, given->where,
                       "'%s' refers to %g ohm, and port %d to %g, so their curves differ; set the port's 'impedance'",
                       keys->file, table.resistance, p + 1, model->ports.items[p].impedance);
    return KOSHI_OK;
}
