#include "mesher/ports/feeds.h"

#include "mesher/ports/mode_ports.h"
#include "mesher/ports/openfdtd.h"
#include "mesher/ports/overlap.h"

#include <string.h>

koshi_status koshi_inspect_ports(koshi_cell_reader *cells, int threads, const koshi_branches *placed,
                                 koshi_branches *out, koshi_fixtures *fixtures) {
    const koshi_model *model = cells->scene->model;
    *out = *placed;
    KOSHI_NEW(model->scope.arena, out->ports, model->ports.count);
    memcpy(out->ports, placed->ports, (size_t)model->ports.count * sizeof *out->ports);
    KOSHI_NEW(model->scope.arena, out->loads, model->loads.count);
    for (int n = 0; n < model->loads.count; n++) {
        out->loads[n] = placed->loads[n];
        if (!model->openfdtd)
            koshi_trim_overlap(cells, &out->loads[n]);
    }
    for (int n = 0; n < model->ports.count; n++) {
        const koshi_lumped *port = &model->ports.items[n];
        koshi_branch *branch = &out->ports[n];
        if (port->type == KOSHI_PORT_LUMPED && !model->openfdtd)
            koshi_trim_overlap(cells, branch);
        branch->is_hard = port->resistance == 0 ||
                          (model->openfdtd && koshi_hard_port_is_stable(cells->scene->mesh, branch, port->resistance));
        branch->is_released =
            branch->is_hard && model->openfdtd && !koshi_read_sample(cells, branch->axis, branch->at).is_metal;
    }
    return model->openfdtd ? koshi_stamp_loads(cells->scene, out, fixtures)
                           : koshi_solve_mode_ports(cells, threads, out, fixtures);
}
