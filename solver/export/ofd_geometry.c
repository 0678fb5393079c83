/* Materials and shapes, into the .ofd format. */
#include "solver/export/ofd_writer.h"

#include "common/numbers.h"

#include <math.h>
#include <string.h>

/* The format's one dispersion law, a / (jw) + b / (gamma + jw), holds a conductivity and one Debye or Drude pole. */
static koshi_status find_kernel(const ofd_writer *writer, const koshi_material *material, koshi_kernel *kernel) {
    const koshi_origin *origin = &material->origin;
    *kernel = material->kernel;
    if (material->lorentz.count)
        return ofd_cannot(writer, origin, "lorentz", "a Lorentz pole");
    if (material->debye.count + material->drude.count + (kernel->origin.node != NULL) > 1)
        return ofd_cannot(writer, origin, "", "a material with more than one pole");
    if (material->permeability != 1 || material->magnetic_conductivity != 0)
        return ofd_cannot(writer, origin, "", "a material that is both dispersive and magnetic");
    if (material->debye.count) {
        kernel->gamma = 1 / material->debye.items->relaxation_time;
        kernel->b = material->debye.items->delta_epsilon * kernel->gamma;
    } else if (material->drude.count) {
        if (material->drude.items->linewidth == 0)
            return ofd_cannot(writer, origin, "drude", "a Drude pole without collisions");
        kernel->gamma = 2 * KOSHI_PI * material->drude.items->linewidth;
        kernel->a = pow(2 * KOSHI_PI * material->drude.items->frequency, 2) / kernel->gamma;
        kernel->b = -kernel->a;
    }
    if (writer->problem->model.openfdtd && (!kernel->origin.node || material->conductivity > 0))
        koshi_warn(writer->text->arena->diag, origin->node->where,
                   "material '%s' is written as OpenFDTD's dispersion law, which is stepped less accurately, so the "
                   "results will differ a little; give it as 'susceptibility' to get the same from both",
                   origin->name);
    kernel->a += material->conductivity / KOSHI_EPSILON0;
    return KOSHI_OK;
}

static koshi_status write_material(const ofd_writer *writer, const koshi_material *material) {
    const bool is_built_in = material->origin.node == writer->model->origin.node;
    KOSHI_TRY(ofd_only(writer, is_built_in ? &(koshi_origin){0} : &material->origin,
                       "epsilon conductivity loss_tangent frequency permeability magnetic_conductivity debye drude "
                       "lorentz susceptibility"));
    if (material->is_anisotropic)
        return ofd_cannot(writer, &material->origin, "", "a material that differs from axis to axis");
    if (material->debye.count || material->drude.count || material->lorentz.count || material->kernel.origin.node) {
        koshi_kernel kernel;
        KOSHI_TRY(find_kernel(writer, material, &kernel));
        koshi_append(writer->text, "material = 2 %.15g %.15g %.15g %.15g ", material->epsilon, kernel.a, kernel.b,
                     kernel.gamma);
    } else {
        koshi_append(writer->text, "material = 1 %.15g %.15g %.15g %.15g ", material->epsilon, material->conductivity,
                     material->permeability, material->magnetic_conductivity);
    }
    for (const char *c = material->origin.name; *c; c++) /* a label is one token */
        koshi_append_bytes(writer->text, (unsigned char)*c <= ' ' || *c == '#' ? "_" : c, 1);
    koshi_append(writer->text, "\n");
    return KOSHI_OK;
}

/* The one axis along which the ends differ; -1 if there are several. */
static int axis_of(const ofd_writer *writer, const koshi_shape *shape) {
    int axis = shape->axis, differing = 0;
    for (int a = 0; a < 3; a++)
        if (fabs(shape->to[a] - shape->from[a]) > 1e-9 * koshi_mesh_diagonal(&writer->problem->mesh)) {
            axis = a;
            differing++;
        }
    return differing > 1 ? -1 : axis;
}

/* The model gives pairs in x, y, z order, and the format in cyclic order, which about y is (z, x). */
static double cyclic(const double pair[2], int axis, int which) {
    return pair[axis == 1 ? 1 - which : which];
}

static void write_bounded(const ofd_writer *writer, const koshi_shape *shape, int axis) {
    double line[8] = {shape->material_number, 1};
    for (int a = 0; a < 3; a++) {
        double *ends = &line[2 + 2 * a], middle = shape->center[a];
        double half = shape->shape == KOSHI_SHAPE_SPHERE ? shape->radius[0] : shape->radii[a];
        if (shape->shape == KOSHI_SHAPE_BOX) {
            memcpy(ends, shape->span[a], sizeof shape->span[a]);
            continue;
        }
        if (axis >= 0) {
            middle = shape->from[a];
            half = shape->shape == KOSHI_SHAPE_WIRE ? 0 : shape->radius[a == koshi_other_axis(axis, 1)];
        }
        ends[0] = a == axis ? shape->from[a] : middle - half;
        ends[1] = a == axis ? shape->to[a] : middle + half;
        line[1] = axis < 0 ? 2 : shape->shape == KOSHI_SHAPE_WIRE ? 1 : 11 + axis;
    }
    ofd_line(writer->text, "geometry =", line, KOSHI_COUNT(line));
}

static void write_frustum(const ofd_writer *writer, const koshi_shape *shape, int axis) {
    const bool cone = shape->shape == KOSHI_SHAPE_CONE;
    const double *first = cone ? shape->radius : shape->size, scale = cone ? 2 : 1;
    const double *last = shape->from[axis] == shape->to[axis] ? first : cone ? shape->end_radius : shape->end_size;
    OFD_LINE(writer->text, "geometry =", shape->material_number, (cone ? 51 : 41) + axis, shape->from[axis],
             shape->to[axis], shape->from[(axis + 1) % 3], shape->from[(axis + 2) % 3], scale * cyclic(first, axis, 0),
             scale * cyclic(first, axis, 1), scale * cyclic(last, axis, 0), scale * cyclic(last, axis, 1));
}

static double turn(const double *a, const double *b, const double *c) {
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
}

/* As a fan of triangles, which covers the polygon once if some corner sees all the others in order. */
static koshi_status write_prism(const ofd_writer *writer, const koshi_shape *shape) {
    const int count = shape->corner_count, axis = shape->axis;
    if (shape->hole_count)
        return ofd_cannot(writer, &shape->origin, "holes", "a prism with holes");
    for (int hub = 0; hub < count; hub++) {
        const double *p = shape->corners[hub];
        double swept = 0, net = 0;
        for (int c = 1; c + 1 < count; c++) {
            const double *q = shape->corners[(hub + c) % count], *r = shape->corners[(hub + c + 1) % count];
            const double angle = atan2(turn(p, q, r), (q[0] - p[0]) * (r[0] - p[0]) + (q[1] - p[1]) * (r[1] - p[1]));
            swept += fabs(angle);
            net += angle;
        }
        if (swept > fabs(net) + 1e-9 || swept > 2 * KOSHI_PI)
            continue;
        for (int c = 1; c + 1 < count; c++) {
            const double *q = shape->corners[(hub + c) % count], *r = shape->corners[(hub + c + 1) % count];
            if (count == 3 || turn(p, q, r) != 0)
                OFD_LINE(writer->text, "geometry =", shape->material_number, 31 + axis, shape->along[0],
                         shape->along[1], cyclic(p, axis, 0), cyclic(q, axis, 0), cyclic(r, axis, 0),
                         cyclic(p, axis, 1), cyclic(q, axis, 1), cyclic(r, axis, 1));
        }
        return KOSHI_OK;
    }
    return ofd_cannot(writer, &shape->origin, "points", "a prism whose outline is no fan of triangles");
}

static koshi_status write_shape(const ofd_writer *writer, const koshi_shape *shape) {
    const int axis = axis_of(writer, shape);
    if (shape->pose && !koshi_is_imported(shape)) /* every other move is already in the shape's numbers */
        return ofd_cannot(writer, &shape->origin, "rotate", "this shape once it is turned off the axes");
    switch (shape->shape) {
    case KOSHI_SHAPE_BOX:
    case KOSHI_SHAPE_SPHERE:
    case KOSHI_SHAPE_ELLIPSOID:
        write_bounded(writer, shape, -1);
        return KOSHI_OK;
    case KOSHI_SHAPE_PRISM:
        return write_prism(writer, shape);
    case KOSHI_SHAPE_WIRE:
    case KOSHI_SHAPE_CYLINDER:
    case KOSHI_SHAPE_CONE:
    case KOSHI_SHAPE_PYRAMID:
        if (axis < 0)
            return ofd_cannot(writer, &shape->origin, "to", "a shape that does not run along x, y or z");
        if (shape->shape == KOSHI_SHAPE_WIRE && koshi_given(&shape->origin, "radius"))
            return ofd_cannot(writer, &shape->origin, "radius", "a wire's 'radius'");
        (shape->shape == KOSHI_SHAPE_CONE || shape->shape == KOSHI_SHAPE_PYRAMID ? write_frustum
                                                                                 : write_bounded)(writer, shape, axis);
        return KOSHI_OK;
    default:
        return ofd_cannot(writer, &shape->origin, "shape", "this kind of shape");
    }
}

koshi_status ofd_write_geometry(const ofd_writer *writer) {
    const koshi_model *model = writer->model;
    for (int m = 2; m < model->materials.count; m++) /* the model numbers them as the format does */
        KOSHI_TRY(write_material(writer, &model->materials.items[m]));
    for (int s = 0; s < model->geometry.count; s++) {
        const koshi_shape *shape = &model->geometry.items[s];
        KOSHI_TRY(ofd_only(writer, &shape->origin,
                           "shape material name x y z from to center radii radius end_radius size end_size axis span "
                           "points rotate translate repeat"));
        KOSHI_TRY(write_shape(writer, shape));
        if (shape->name && shape->name[0])
            ofd_text_line(writer->text, "name =", shape->name);
    }
    return KOSHI_OK;
}
