#include "parser/fdtd/symmetry.h"

#include "common/numbers.h"

#include <complex.h>
#include <math.h>

typedef struct {
    const koshi_model *model;
    int axis;
    const koshi_mirror *plane;
} mirror;

#define REFUSE(where, format, ...)                                                                                     \
    koshi_refuse(koshi_diagnostics_of(m->model), where, "the %s plane %s = %g does not fit: " format,                  \
                 koshi_mirror_names[m->plane->is_magnetic], koshi_axis_names[m->axis],                                 \
                 m->plane->at / m->model->scope.unit[KOSHI_LENGTH], __VA_ARGS__)

void koshi_ends_of(const koshi_lumped *item, double from[3], double to[3]) {
    const bool single = koshi_given(&item->origin, "at");
    for (int a = 0; a < 3; a++) {
        from[a] = single ? item->at[a] : item->from[a];
        to[a] = single ? item->at[a] : item->to[a];
    }
}

/* In m. Places that were typed with five digits are still equal. */
static double tolerance(const koshi_model *model, const double from[3], const double to[3]) {
    return 1e-9 * KOSHI_C0 / model->highest_frequency + 2e-5 * fmax(koshi_norm(from), koshi_norm(to));
}

int koshi_side_of_plane(const koshi_model *model, const koshi_lumped *item, int axis, double plane) {
    double from[3], to[3];
    koshi_ends_of(item, from, to);
    const double offset = (from[axis] + to[axis]) / 2 - plane;
    return fabs(offset) <= tolerance(model, from, to) ? 0 : offset < 0 ? -1 : 1;
}

static bool are_equal(double a, double b) {
    return fabs(a - b) <= 1e-6 * fmax(fabs(a), fabs(b));
}

static bool have_one_circuit(const koshi_lumped *p, const koshi_lumped *q) {
    return p->type == q->type && p->parallel == q->parallel && are_equal(p->resistance, q->resistance) &&
           are_equal(p->inductance, q->inductance) && are_equal(p->capacitance, q->capacitance) &&
           are_equal(p->width, q->width) &&
           (!p->parallel || koshi_given(&p->origin, "resistance") == koshi_given(&q->origin, "resistance"));
}

/* 1 if `q` lies where the image of `p` does, -1 if it lies there the other way round, and otherwise 0. */
static int compare_with_image(const mirror *m, const koshi_lumped *p, const koshi_lumped *q) {
    double image[2][3], other[2][3], across = 0;
    koshi_ends_of(p, image[0], image[1]);
    koshi_ends_of(q, other[0], other[1]);
    for (int end = 0; end < 2; end++)
        image[end][m->axis] = 2 * m->plane->at - image[end][m->axis];
    for (int a = 0; a < 3; a++)
        across += (a == m->axis ? -1 : 1) * p->across[a] * q->across[a];
    const bool single = koshi_given(&p->origin, "at");
    if (single != koshi_given(&q->origin, "at") || (single && p->axis != q->axis) ||
        (p->width > 0 && fabs(across) < 1 - 1e-6))
        return 0;
    const double near = tolerance(m->model, other[0], other[1]);
    for (int turned = 0; turned < 2; turned++)
        if (koshi_distance(image[0], other[turned]) <= near && koshi_distance(image[1], other[!turned]) <= near)
            return (single ? (p->reversed != q->reversed) != (p->axis == m->axis) : turned) ? -1 : 1;
    return 0;
}

/* The number of the one that is the image of items[n], which may be itself; or -1. Copies mostly come in mirrored
 * order, so the search starts there. */
static int find_image(const mirror *m, const koshi_lumped *items, int count, int n) {
    for (int tried = 0; tried < count; tried++) {
        const int other = (count - 1 - n + tried) % count;
        if (compare_with_image(m, &items[n], &items[other]) && have_one_circuit(&items[n], &items[other]))
            return other;
    }
    return -1;
}

static koshi_status check_lumped_port(const mirror *m, int n) {
    const koshi_model *model = m->model;
    const koshi_lumped *port = &model->ports.items[n];
    const koshi_label label = koshi_name_of("port", port->name, n);
    const koshi_position where = port->origin.node->where;
    const int twin = find_image(m, model->ports.items, model->ports.count, n);
    if (twin < 0)
        return REFUSE(where, "%s has no like port at its mirror image; centre it on the plane, or remove 'symmetry'",
                      label.text);
    const koshi_lumped *image = &model->ports.items[twin];
    /* A magnetic plane keeps the voltage along a mirrored path, and an electric one reverses it. */
    const int polarity = compare_with_image(m, port, image) * (m->plane->is_magnetic ? 1 : -1);
    if (twin == n)
        return polarity > 0 ? KOSHI_OK
                            : REFUSE(where, "%s %s it; make the plane %s", label.text,
                                     m->plane->is_magnetic ? "runs through" : "lies in",
                                     koshi_mirror_names[!m->plane->is_magnetic]);
    if (!model->together && (port->amplitude != 0 || image->amplitude != 0))
        return REFUSE(where, "%s is driven without its image, port %d; write 'excite: together', or remove 'symmetry'",
                      label.text, twin + 1);
    if (!are_equal(image->amplitude, polarity * port->amplitude) || !are_equal(image->delay, port->delay))
        return REFUSE(where, "the image of %s, port %d, needs its delay and an amplitude of %g; or change the plane",
                      label.text, twin + 1, polarity * port->amplitude);
    return KOSHI_OK;
}

static koshi_status check_line_port(const mirror *m, int n) {
    const koshi_lumped *port = &m->model->ports.items[n];
    const koshi_label label = koshi_name_of("port", port->name, n);
    const koshi_position where = port->origin.node->where;
    if (port->travel / 2 == m->axis || koshi_side_of_plane(m->model, port, m->axis, m->plane->at) != 0)
        return REFUSE(where, "it must run along the middle of the line or guide of %s; move it, or remove 'symmetry'",
                      label.text);
    if (port->modes > 1)
        return REFUSE(where, "%s has several modes, which one plane cannot all keep; use one, or remove 'symmetry'",
                      label.text);
    if (port->type == KOSHI_PORT_MICROSTRIP)
        return check_lumped_port(m, n);
    /* TE10 has E along the guide's narrow side. */
    const int first = koshi_other_axis(port->travel / 2, 0), second = koshi_other_axis(port->travel / 2, 1);
    const bool first_is_broad =
        fabs(port->to[first] - port->from[first]) > fabs(port->to[second] - port->from[second]) * (1 - 1e-9);
    if (port->type == KOSHI_PORT_WAVEGUIDE && (m->axis == (first_is_broad ? first : second)) != m->plane->is_magnetic)
        return REFUSE(where, "the wave of %s has E %s it; make the plane %s", label.text,
                      m->plane->is_magnetic ? "normal to" : "along", koshi_mirror_names[!m->plane->is_magnetic]);
    return KOSHI_OK;
}

static koshi_status check_wave(const mirror *m) {
    const koshi_plane_wave *wave = &m->model->plane_wave;
    const double theta = wave->theta * KOSHI_DEGREE, phi = wave->phi * KOSHI_DEGREE;
    const double from[3] = {sin(theta) * cos(phi), sin(theta) * sin(phi), cos(theta)};
    const double fields[2][3] = {{cos(theta) * cos(phi), cos(theta) * sin(phi), -sin(theta)}, {-sin(phi), cos(phi), 0}};
    double complex jones[2];
    koshi_jones_vector(wave, jones);
    const double normal = cabs(jones[1] * fields[1][m->axis] - jones[0] * fields[0][m->axis]);
    if (fabs(from[m->axis]) > 1e-12)
        return REFUSE(wave->origin.node->where, "%s",
                      "the plane wave does not travel along it; turn the wave, or remove 'symmetry'");
    if (fabs(normal - !m->plane->is_magnetic) > 1e-9)
        return REFUSE(wave->origin.node->where, "%s",
                      "the wave's E must lie in a magnetic plane, or be normal to an electric one; change either");
    return KOSHI_OK;
}

static koshi_status check_walls(const mirror *m) {
    const koshi_model *model = m->model;
    const koshi_mesh_axis *given = &model->mesh.axes[m->axis];
    const koshi_wall *walls = model->walls[m->axis];
    const char *name = koshi_axis_names[m->axis];
    if (walls[0] == KOSHI_WALL_PERIODIC)
        return REFUSE(koshi_where(model->origin.node, "boundary"),
                      "%s is periodic; draw half a period between two pec or pmc walls, or remove 'symmetry'", name);
    if (walls[0] != walls[1])
        return REFUSE(koshi_where(model->origin.node, "boundary"), "the two walls of %s differ; make them alike", name);
    if (!given->lines.count && !koshi_given(&given->origin, "range"))
        return KOSHI_OK;
    const double low = given->lines.count ? given->lines.values[0] : given->range[0],
                 high = given->lines.count ? given->lines.values[given->lines.count - 1] : given->range[1];
    const double near = 2e-5 * (high - low);
    if (m->plane->at < low + near || m->plane->at > high - near ||
        (koshi_wall_reflects(walls[0]) && fabs((low + high) / 2 - m->plane->at) > near))
        return REFUSE(given->origin.node->where, "it is not in the middle of the mesh along %s; mesh the whole model",
                      name);
    return KOSHI_OK;
}

koshi_status koshi_require_symmetric_sources(const koshi_model *model, int axis, const koshi_mirror *plane) {
    const mirror *m = &(mirror){model, axis, plane};
    if (model->openfdtd)
        return REFUSE(koshi_where(model->origin.node, "symmetry"), "%s",
                      "OpenFDTD's rules have no symmetry; remove 'rules: openfdtd'");
    KOSHI_TRY(check_walls(m));
    if (koshi_has_plane_wave(model))
        KOSHI_TRY(check_wave(m));
    for (int n = 0; n < model->ports.count; n++)
        KOSHI_TRY(model->ports.items[n].type == KOSHI_PORT_LUMPED ? check_lumped_port(m, n) : check_line_port(m, n));
    for (int n = 0; n < model->loads.count; n++)
        if (find_image(m, model->loads.items, model->loads.count, n) < 0)
            return REFUSE(model->loads.items[n].origin.node->where,
                          "%s has no like load at its mirror image; add one, or remove 'symmetry'",
                          koshi_name_of("load", model->loads.items[n].name, n).text);
    return KOSHI_OK;
}
