#include "mesher/ports/openfdtd.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"

#include <math.h>
#include <string.h>

bool koshi_is_painted_load(const koshi_lumped *load) {
    return load->inductance == 0 &&
           (load->capacitance > 0 ? !koshi_given(&load->origin, "resistance") : load->resistance > 0);
}

koshi_status koshi_stamp_loads(const koshi_scene *scene, const koshi_branches *branches, koshi_fixtures *fixtures) {
    const koshi_model *model = scene->model;
    for (int number = 0; number < model->loads.count; number++) {
        const koshi_lumped *load = &model->loads.items[number];
        for (int n = 0; koshi_is_painted_load(load) && n < branches->loads[number].count; n++) {
            const koshi_site s = koshi_site_of(scene->mesh, &branches->loads[number], n);
            const double own_capacitance = scene->mesh->dt / (s.charging * s.length) * s.share;
            if (load->capacitance > 0 && load->capacitance < own_capacitance)
                koshi_warn(koshi_diagnostics_of(model), load->origin.node->where,
                           "%s is smaller than its cell's own %s, which is used instead; refine the mesh there",
                           koshi_name_of("load", load->name, number).text,
                           koshi_with_prefix(own_capacitance, "F").text);
            const koshi_blend blend = {
                .relative = (float)fmax(1, load->capacitance / own_capacitance),
                .conductivity =
                    load->resistance > 0 ? (float)(KOSHI_EPSILON0 / (own_capacitance * load->resistance)) : 0};
            koshi_stamp stamp = {s.axis, .sample = {blend, 1}};
            for (int copy = 0; copy < 4; copy++) {
                if (!koshi_seam_copy(scene->mesh, &s, copy, stamp.low))
                    continue;
                for (int a = 0; a < 3; a++)
                    stamp.high[a] = stamp.low[a] + 1;
                KOSHI_APPEND(model->scope.arena, fixtures->stamps.items, fixtures->stamps.count, stamp);
            }
        }
    }
    return KOSHI_OK;
}

bool koshi_hard_port_is_stable(const koshi_mesh *mesh, const koshi_branch *branch, double resistance) {
    for (int n = 0; n < branch->count; n++) {
        const koshi_site s = koshi_site_of(mesh, branch, n);
        double stiffness = 0;
        for (int turn = 1; turn < 3; turn++) {
            const koshi_axis *axis = &mesh->axes[(s.axis + turn) % 3];
            const int node = s.at[(s.axis + turn) % 3];
            stiffness +=
                2 * pow(KOSHI_C0 * mesh->dt, 2) / (koshi_cell_width(axis, node - 1) * koshi_cell_width(axis, node));
        }
        if (stiffness * resistance / (branch->length * s.charging) > 1)
            return false;
    }
    return true;
}

bool koshi_ends_are_painted_alike(koshi_cell_reader *cells) {
    const koshi_axis *axes = cells->scene->mesh->axes;
    for (int n = 0; n < 3 * 6; n++) {
        const int a = n / 6, component = n % 6, low[3] = {0, 0, 0};
        int high[3];
        if (axes[a].wall[0] != KOSHI_WALL_PERIODIC || koshi_is_centred(component, a))
            continue;
        for (int b = 0; b < 3; b++)
            high[b] = b == a ? 1 : axes[b].cells + !koshi_is_centred(component, b);
        KOSHI_FOR_BOX (at, low, high) {
            int end[3] = {at[0], at[1], at[2]};
            end[a] = axes[a].cells;
            const koshi_sample first = koshi_read_sample(cells, component, at),
                               last = koshi_read_sample(cells, component, end);
            if (memcmp((const char *)&first.blend, (const char *)&last.blend, sizeof first.blend) != 0)
                return false;
        }
    }
    return true;
}
