#include "mesher/ports/feeds.h"

#include "mesher/ports/gap_capacitance.h"
#include "mesher/ports/microstrip.h"
#include "mesher/ports/openfdtd.h"
#include "mesher/ports/waveguide.h"

#include <string.h>

koshi_status koshi_inspect_ports(koshi_cell_reader *cells, const koshi_branches *placed, koshi_branches *out,
                                 koshi_fixtures *fixtures) {
    const koshi_model *model = cells->scene->model;
    *out = *placed;
    KOSHI_NEW(model->scope.arena, out->ports, model->ports.count);
    memcpy(out->ports, placed->ports, (size_t)model->ports.count * sizeof *out->ports);
    for (int n = 0; n < model->ports.count; n++) {
        const koshi_lumped *port = &model->ports.items[n];
        koshi_branch *branch = &out->ports[n];
        if (port->type == KOSHI_PORT_MICROSTRIP)
            KOSHI_TRY(koshi_inspect_strip(cells, out, n));
        if (port->type == KOSHI_PORT_WAVEGUIDE)
            KOSHI_TRY(koshi_inspect_guide(cells, n, branch, fixtures));
        branch->is_hard = port->resistance == 0 ||
                          (model->openfdtd && koshi_hard_port_is_stable(cells->scene->mesh, branch, port->resistance));
        branch->is_released =
            branch->is_hard && model->openfdtd && !koshi_read_sample(cells, branch->axis, branch->at).is_metal;
    }
    if (model->openfdtd)
        return koshi_stamp_loads(cells->scene, out, fixtures);
    for (int n = -model->ports.count; n < model->loads.count; n++) {
        const koshi_branch *branch = n < 0 ? &out->ports[n + model->ports.count] : &out->loads[n];
        const koshi_lumped *item = n < 0 ? &model->ports.items[n + model->ports.count] : &model->loads.items[n];
        if (koshi_gap_needs_lowering(cells, item, branch, n < 0))
            KOSHI_APPEND(model->scope.arena, fixtures->wire_gaps.items, fixtures->wire_gaps.count,
                         fixtures->gaps.items[n + model->ports.count]);
    }
    return KOSHI_OK;
}
