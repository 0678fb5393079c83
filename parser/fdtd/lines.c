/* Finds the guide that a waveguide port feeds, and its mode. Declared in paint.h and problem.h. */
#include "parser/fdtd/paint.h"

#include "common/numbers.h"

#include <math.h>
#include <string.h>

#define REFUSE(format, ...)                                                                                            \
    koshi_refuse(koshi_diagnostics_of(problem), problem->model.ports.items[port].origin.node->where, "%s " format,     \
                 koshi_name_of("port", problem->model.ports.items[port].name, port).text, __VA_ARGS__)
#define WARN(format, ...)                                                                                              \
    koshi_warn(koshi_diagnostics_of(problem), problem->model.ports.items[port].origin.node->where, "%s " format,       \
               koshi_name_of("port", problem->model.ports.items[port].name, port).text, __VA_ARGS__)

static double span_of(const koshi_problem *problem, const koshi_feed_line *line, int axis) {
    return problem->mesh.axes[axis].nodes[line->high[axis]] - problem->mesh.axes[axis].nodes[line->low[axis]];
}

koshi_status koshi_place_guide(koshi_problem *problem, int port) {
    const koshi_lumped *item = &problem->model.ports.items[port];
    const koshi_label label = koshi_name_of("port", item->name, port);
    koshi_gap *gap = &problem->ports[port];
    koshi_feed_line *line = &gap->line;
    const int along = item->travel / 2, direction = item->travel % 2 ? -1 : 1;
    KOSHI_TRY(koshi_require_inside(problem, item, label.text, "from", item->from));
    KOSHI_TRY(koshi_require_inside(problem, item, label.text, "to", item->to));
    for (int a = 0; a < 3; a++) {
        line->low[a] = koshi_nearest(&problem->mesh.axes[a], false, fmin(item->from[a], item->to[a]));
        line->high[a] = koshi_nearest(&problem->mesh.axes[a], false, fmax(item->from[a], item->to[a]));
        if ((line->low[a] == line->high[a]) != (a == along))
            return REFUSE("must be a rectangle across its travel; give 'from' and 'to' the same %s, and make them "
                          "opposite corners",
                          koshi_axis_names[along]);
    }
    /* The edges in a wall cannot be driven, so a port there starts a cell in. */
    const int cells = problem->mesh.axes[along].cells;
    line->stations[0] = koshi_clamp(line->low[along], 1, koshi_max(1, cells - 1));
    line->stations[1] = line->stations[0] + direction;
    if (line->stations[1] < 1 || line->stations[1] >= cells)
        return REFUSE("%s", "travels out of the mesh; reverse its 'travel'");
    const int first = koshi_other_axis(along, 0), second = koshi_other_axis(along, 1);
    const bool first_is_broad = span_of(problem, line, first) > span_of(problem, line, second) * (1 - 1e-9);
    const int broad = first_is_broad ? first : second;
    gap->axis = first_is_broad ? second : first;
    gap->at[along] = line->stations[0];
    gap->at[broad] = (line->low[broad] + line->high[broad]) / 2;
    gap->at[gap->axis] = line->low[gap->axis];
    gap->count = line->high[gap->axis] - line->low[gap->axis];
    gap->length = span_of(problem, line, gap->axis);
    gap->sign = 1;
    return line->high[broad] - line->low[broad] < 4 ? REFUSE("%s", "is under four cells wide; refine the mesh")
                                                    : KOSHI_OK;
}

double koshi_guide_profile(const koshi_problem *problem, int port, const int at[3]) {
    const koshi_gap *gap = &problem->ports[port];
    const int broad = 3 - gap->axis - gap->line.axis;
    const double *nodes = problem->mesh.axes[broad].nodes, width = span_of(problem, &gap->line, broad);
    return sin(KOSHI_PI * (nodes[at[broad]] - nodes[gap->line.low[broad]]) / width) * sqrt(2 / (width * gap->length));
}

/* With the mesh's own dispersion, so that a matched guide shows no reflection. */
double complex koshi_guide_impedance(const koshi_problem *problem, int port, double frequency, double complex *gamma) {
    const koshi_feed_line *line = &problem->ports[port].line;
    const koshi_material *filling = &problem->model.materials.items[line->filling];
    const double dt = problem->mesh.dt, omega = 2 * sin(KOSHI_PI * frequency * dt) / dt;
    const double cell =
        koshi_cell_width(&problem->mesh.axes[line->axis], koshi_min(line->stations[0], line->stations[1]));
    const double complex square =
        omega * omega / (KOSHI_C0 * KOSHI_C0) * koshi_permittivity(filling, frequency) * filling->permeability -
        line->cutoff * line->cutoff;
    const double complex beta = 2 * casin(csqrt(square) * cell / 2) / cell;
    *gamma = I * beta;
    return omega * KOSHI_MU0 * filling->permeability * cell / csin(beta * cell);
}

static koshi_status inspect_guide(const koshi_problem *problem, int port, koshi_feed_line *line) {
    const koshi_gap *gap = &problem->ports[port];
    int low[3], high[3];
    for (int a = 0; a < 3; a++) {
        low[a] = a == line->axis ? koshi_min(line->stations[0], line->stations[1]) : line->low[a];
        high[a] = 1 + (a == line->axis ? low[a] : line->high[a]);
    }
    line->filling = -1;
    KOSHI_FOR_BOX (at, low, high) {
        const int b = (line->axis + 1) % 3, c = (line->axis + 2) % 3, id = koshi_id_at(problem, line->axis, at);
        const bool on_rim = at[b] == low[b] || at[b] == line->high[b] || at[c] == low[c] || at[c] == line->high[c];
        if (on_rim && !koshi_conducts(problem, at, line->axis, 1, false))
            return REFUSE("has no metal wall at (%g, %g, %g); make its corners those of the guide's inside",
                          problem->mesh.axes[0].nodes[at[0]] / problem->model.scope.unit[KOSHI_LENGTH],
                          problem->mesh.axes[1].nodes[at[1]] / problem->model.scope.unit[KOSHI_LENGTH],
                          problem->mesh.axes[2].nodes[at[2]] / problem->model.scope.unit[KOSHI_LENGTH]);
        if (!on_rim && (id == KOSHI_CONDUCTOR || id >= problem->model.materials.count ||
                        (line->filling >= 0 && id != line->filling)))
            return REFUSE("%s", "needs a guide that is filled with one dielectric; check its corners and its 'travel'");
        line->filling = on_rim ? line->filling : id;
    }
    if (line->filling < 0)
        return REFUSE("%s", "is only one cell high; refine the mesh");
    const int broad = 3 - gap->axis - line->axis;
    double bending = 0, mass = 0;
    for (int at[3] = {low[0], low[1], low[2]}; at[broad] < line->high[broad];) {
        const double here = koshi_guide_profile(problem, port, at);
        mass += here * here * koshi_dual_width(&problem->model, &problem->mesh.axes[broad], at[broad]);
        const double width = koshi_cell_width(&problem->mesh.axes[broad], at[broad]++);
        bending += pow(koshi_guide_profile(problem, port, at) - here, 2) / width;
    }
    line->cutoff = sqrt(bending / mass);
    return KOSHI_OK;
}

static koshi_status check_guide_band(const koshi_problem *problem, int port) {
    const koshi_model *model = &problem->model;
    const koshi_gap *gap = &problem->ports[port];
    const koshi_material *filling = &model->materials.items[gap->line.filling];
    const double speed =
        KOSHI_C0 / sqrt(creal(koshi_permittivity(filling, model->lowest_frequency)) * filling->permeability);
    const double cutoff = speed / (2 * span_of(problem, &gap->line, 3 - gap->axis - gap->line.axis));
    const double next = fmin(2 * cutoff, speed / (2 * gap->length));
    if (!(model->lowest_frequency > 1.01 * cutoff))
        return REFUSE("carries no wave below %s; start the frequencies above that",
                      koshi_with_prefix(1.01 * cutoff, "Hz").text);
    if (model->highest_frequency > next)
        WARN("measures the TE10 mode only, but its guide carries others above %s; any power in those counts as lost",
             koshi_with_prefix(next, "Hz").text);
    return KOSHI_OK;
}

/* A magnetic wall just behind the port closes the guide. The edges across the mode get the port's resistance too, so
 * that no other mode is trapped. */
static koshi_status close_guide(koshi_problem *problem, int port, koshi_arena *scratch) {
    const koshi_gap *gap = &problem->ports[port];
    const koshi_feed_line *line = &gap->line;
    const int broad = 3 - gap->axis - line->axis;
    double complex gamma;
    koshi_blend sheet = problem->media.blends[KOSHI_E][line->filling];
    sheet.conductivity =
        (float)(1 / (cabs(koshi_guide_impedance(problem, port, problem->media.frequency, &gamma)) *
                     koshi_dual_width(&problem->model, &problem->mesh.axes[line->axis], line->stations[0])));
    koshi_stamp stamps[3] = {{3 + broad, KOSHI_CONDUCTOR},
                             {3 + gap->axis, KOSHI_CONDUCTOR},
                             {broad, koshi_id_for(&problem->media, KOSHI_E, &sheet)}};
    for (int s = 0; s < 3; s++) {
        koshi_stamp *stamp = &stamps[s];
        memcpy(stamp->low, line->low, sizeof stamp->low);
        memcpy(stamp->high, line->high, sizeof stamp->high);
        stamp->low[s == 0 ? broad : gap->axis]++; /* past the guide's wall */
        stamp->low[line->axis] = line->stations[0] - (stamp->component >= 3 && line->direction > 0);
        stamp->high[line->axis] = stamp->low[line->axis] + 1;
    }
    koshi_archive order = {scratch};
    KOSHI_ARCHIVE(&order, stamps);
    return koshi_ask(problem, koshi_apply_stamps, &order, &(koshi_replies){0});
}

koshi_status koshi_paint_lines(koshi_problem *problem, koshi_arena *scratch) {
    for (int port = 0; port < problem->model.ports.count; port++) {
        const koshi_port_type type = problem->model.ports.items[port].type;
        if (type == KOSHI_PORT_MICROSTRIP)
            KOSHI_TRY(koshi_inspect_strip(problem, port));
        if (type != KOSHI_PORT_WAVEGUIDE)
            continue;
        KOSHI_TRY(inspect_guide(problem, port, &problem->ports[port].line));
        KOSHI_TRY(check_guide_band(problem, port));
        KOSHI_TRY(close_guide(problem, port, scratch));
    }
    return KOSHI_OK;
}
