#include "mesher/ports/waveguide.h"

#include "common/numbers.h"

#include <math.h>
#include <string.h>

#define REFUSE(format, ...)                                                                                            \
    koshi_refuse(koshi_diagnostics_of(model), model->ports.items[port].origin.node->where, "%s " format,               \
                 koshi_name_of("port", model->ports.items[port].name, port).text, __VA_ARGS__)
#define WARN(format, ...)                                                                                              \
    koshi_warn(koshi_diagnostics_of(model), model->ports.items[port].origin.node->where, "%s " format,                 \
               koshi_name_of("port", model->ports.items[port].name, port).text, __VA_ARGS__)

static double span_of(const koshi_mesh *mesh, const koshi_feed *feed, int axis) {
    return mesh->axes[axis].nodes[feed->high[axis]] - mesh->axes[axis].nodes[feed->low[axis]];
}

koshi_status koshi_place_guide(const koshi_model *model, const koshi_mesh *mesh, int port, koshi_branch *branch) {
    const koshi_lumped *item = &model->ports.items[port];
    const koshi_label label = koshi_name_of("port", item->name, port);
    koshi_feed *feed = &branch->feed;
    const int along = item->travel / 2, direction = item->travel % 2 ? -1 : 1;
    KOSHI_TRY(koshi_require_inside(model, mesh, item, label.text, "from", item->from));
    KOSHI_TRY(koshi_require_inside(model, mesh, item, label.text, "to", item->to));
    for (int a = 0; a < 3; a++) {
        feed->low[a] = koshi_nearest(&mesh->axes[a], false, fmin(item->from[a], item->to[a]));
        feed->high[a] = koshi_nearest(&mesh->axes[a], false, fmax(item->from[a], item->to[a]));
        if ((feed->low[a] == feed->high[a]) != (a == along))
            return REFUSE("must be a rectangle across its travel; give 'from' and 'to' the same %s, and make them "
                          "opposite corners",
                          koshi_axis_names[along]);
    }
    /* The edges in a wall cannot be driven, so a port there starts a cell in. */
    const int cells = mesh->axes[along].cells;
    feed->stations[0] = koshi_clamp(feed->low[along], 1, koshi_max(1, cells - 1));
    feed->stations[1] = feed->stations[0] + direction;
    if (feed->stations[1] < 1 || feed->stations[1] >= cells)
        return REFUSE("%s", "travels out of the mesh; reverse its 'travel'");
    const int first = koshi_other_axis(along, 0), second = koshi_other_axis(along, 1);
    const bool first_is_broad = span_of(mesh, feed, first) > span_of(mesh, feed, second) * (1 - 1e-9);
    const int broad = first_is_broad ? first : second;
    branch->axis = first_is_broad ? second : first;
    branch->at[along] = feed->stations[0];
    branch->at[broad] = (feed->low[broad] + feed->high[broad]) / 2;
    branch->at[branch->axis] = feed->low[branch->axis];
    branch->count = feed->high[branch->axis] - feed->low[branch->axis];
    branch->length = span_of(mesh, feed, branch->axis);
    branch->sign = 1;
    return feed->high[broad] - feed->low[broad] < 4 ? REFUSE("%s", "is under four cells wide; refine the mesh")
                                                    : KOSHI_OK;
}

double koshi_guide_profile(const koshi_mesh *mesh, const koshi_branch *branch, const int at[3]) {
    const int broad = 3 - branch->axis - branch->feed.axis;
    const double *nodes = mesh->axes[broad].nodes, width = span_of(mesh, &branch->feed, broad);
    return sin(KOSHI_PI * (nodes[at[broad]] - nodes[branch->feed.low[broad]]) / width) *
           sqrt(2 / (width * branch->length));
}

/* With the mesh's own dispersion, so that a matched guide shows no reflection. */
double complex koshi_guide_impedance(const koshi_scene *scene, const koshi_feed *feed, double frequency) {
    const koshi_model *model = scene->model;
    const koshi_mesh *mesh = scene->mesh;
    const koshi_material *filling = &model->materials.items[feed->filling];
    const double dt = mesh->dt, omega = 2 * sin(KOSHI_PI * frequency * dt) / dt;
    const double cell = koshi_cell_width(&mesh->axes[feed->axis], koshi_min(feed->stations[0], feed->stations[1]));
    const double complex square =
        omega * omega / (KOSHI_C0 * KOSHI_C0) * koshi_permittivity(filling, frequency) * filling->permeability -
        feed->cutoff * feed->cutoff;
    const double complex beta = 2 * casin(csqrt(square) * cell / 2) / cell;
    return omega * KOSHI_MU0 * filling->permeability * cell / csin(beta * cell);
}

static koshi_status find_filling(koshi_cell_reader *cells, int port, koshi_feed *feed) {
    const koshi_model *model = cells->scene->model;
    const koshi_mesh *mesh = cells->scene->mesh;
    int low[3], high[3];
    for (int a = 0; a < 3; a++) {
        low[a] = a == feed->axis ? koshi_min(feed->stations[0], feed->stations[1]) : feed->low[a];
        high[a] = 1 + (a == feed->axis ? low[a] : feed->high[a]);
    }
    feed->filling = -1;
    KOSHI_FOR_BOX (at, low, high) {
        const int b = (feed->axis + 1) % 3, c = (feed->axis + 2) % 3;
        const koshi_sample edge = koshi_read_sample(cells, feed->axis, at);
        const int material = koshi_sole_material(&edge.blend);
        const bool on_rim = at[b] == low[b] || at[b] == feed->high[b] || at[c] == low[c] || at[c] == feed->high[c];
        if (on_rim && !koshi_conducts(cells, at, feed->axis, 1, false))
            return REFUSE("has no metal wall at (%g, %g, %g); make its corners those of the guide's inside",
                          mesh->axes[0].nodes[at[0]] / model->scope.unit[KOSHI_LENGTH],
                          mesh->axes[1].nodes[at[1]] / model->scope.unit[KOSHI_LENGTH],
                          mesh->axes[2].nodes[at[2]] / model->scope.unit[KOSHI_LENGTH]);
        if (!on_rim && (edge.is_metal || material < 0 || (feed->filling >= 0 && material != feed->filling)))
            return REFUSE("%s", "needs a guide that is filled with one dielectric; check its corners and its 'travel'");
        if (!on_rim && koshi_differs_by_axis(&model->materials.items[material]))
            return REFUSE("%s", "needs a guide whose filling is the same along every axis; start it in air");
        feed->filling = on_rim ? feed->filling : material;
    }
    return feed->filling < 0 ? REFUSE("%s", "is only one cell high; refine the mesh") : KOSHI_OK;
}

/* As a wavenumber, from the Rayleigh quotient of the mode's profile. */
static double cutoff_on_mesh(const koshi_mesh *mesh, const koshi_branch *branch) {
    const koshi_feed *feed = &branch->feed;
    const int broad = 3 - branch->axis - feed->axis;
    double bending = 0, mass = 0;
    for (int at[3] = {feed->low[0], feed->low[1], feed->low[2]}; at[broad] < feed->high[broad];) {
        const double here = koshi_guide_profile(mesh, branch, at);
        mass += here * here * koshi_dual_width(&mesh->axes[broad], at[broad]);
        const double width = koshi_cell_width(&mesh->axes[broad], at[broad]++);
        bending += pow(koshi_guide_profile(mesh, branch, at) - here, 2) / width;
    }
    return sqrt(bending / mass);
}

static koshi_status check_guide_band(const koshi_model *model, const koshi_mesh *mesh, int port,
                                     const koshi_branch *branch) {
    const koshi_material *filling = &model->materials.items[branch->feed.filling];
    const double speed =
        KOSHI_C0 / sqrt(creal(koshi_permittivity(filling, model->lowest_frequency)) * filling->permeability);
    const double cutoff = speed / (2 * span_of(mesh, &branch->feed, 3 - branch->axis - branch->feed.axis));
    const double next = fmin(2 * cutoff, speed / (2 * branch->length));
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
static koshi_status close_guide(const koshi_scene *scene, const koshi_branch *branch, koshi_fixtures *fixtures) {
    const koshi_model *model = scene->model;
    const koshi_mesh *mesh = scene->mesh;
    const koshi_feed *feed = &branch->feed;
    const int broad = 3 - branch->axis - feed->axis;
    koshi_sample sheet = koshi_plain_sample(feed->filling);
    sheet.blend.conductivity = (float)(1 / (cabs(koshi_guide_impedance(scene, feed, koshi_band_centre(model))) *
                                            koshi_dual_width(&mesh->axes[feed->axis], feed->stations[0])));
    koshi_stamp stamps[3] = {{3 + broad, .sample = koshi_plain_sample(KOSHI_CONDUCTOR)},
                             {3 + branch->axis, .sample = koshi_plain_sample(KOSHI_CONDUCTOR)},
                             {broad, .sample = sheet}};
    for (int s = 0; s < 3; s++) {
        koshi_stamp *stamp = &stamps[s];
        memcpy(stamp->low, feed->low, sizeof stamp->low);
        memcpy(stamp->high, feed->high, sizeof stamp->high);
        stamp->low[s == 0 ? broad : branch->axis]++; /* past the guide's wall */
        stamp->low[feed->axis] = feed->stations[0] - (stamp->component >= 3 && feed->direction > 0);
        stamp->high[feed->axis] = stamp->low[feed->axis] + 1;
    }
    for (int s = 0; s < 3; s++)
        KOSHI_APPEND(model->scope.arena, fixtures->stamps.items, fixtures->stamps.count, stamps[s]);
    return KOSHI_OK;
}

koshi_status koshi_inspect_guide(koshi_cell_reader *cells, int port, koshi_branch *branch, koshi_fixtures *fixtures) {
    KOSHI_TRY(find_filling(cells, port, &branch->feed));
    branch->feed.cutoff = cutoff_on_mesh(cells->scene->mesh, branch);
    KOSHI_TRY(check_guide_band(cells->scene->model, cells->scene->mesh, port, branch));
    return close_guide(cells->scene, branch, fixtures);
}
