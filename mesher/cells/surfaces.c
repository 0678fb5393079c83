#include "mesher/cells/surfaces.h"

#include "common/catalogue.h"
#include "common/numbers.h"

#include <math.h>

/* Of a triangle or quadrilateral, such as a turned box has, across its longest side. */
static double mean_width(const koshi_shape *prism) {
    double twice_area = 0, longest = 0;
    for (int c = 0, before = prism->corner_count - 1; c < prism->corner_count; before = c++) {
        const double *p = prism->corners[before], *q = prism->corners[c], *first = prism->corners[0];
        twice_area += (p[0] - first[0]) * (q[1] - first[1]) - (q[0] - first[0]) * (p[1] - first[1]);
        longest = fmax(longest, hypot(q[0] - p[0], q[1] - p[1]));
    }
    return longest > 0 ? fabs(twice_area) / 2 / longest : 0;
}

koshi_conductor koshi_conductor_of(const koshi_shape *shape) {
    const double atom = 1e-10; /* a thickness under this is rounding error in a sheet */
    koshi_conductor conductor = {shape->conductivity, shape->roughness,
                                 .susceptibility = shape->magnetic_susceptibility};
    double thickness = 0;
    if (shape->shape == KOSHI_SHAPE_BOX) {
        thickness = INFINITY;
        for (int a = 0; a < 3; a++)
            thickness = fmin(thickness, fabs(shape->span[a][1] - shape->span[a][0]));
    } else if (shape->shape == KOSHI_SHAPE_PRISM) {
        thickness = fabs(shape->along[1] - shape->along[0]);
        thickness = shape->corner_count > 4 ? thickness : fmin(thickness, mean_width(shape));
    } else if (shape->shape == KOSHI_SHAPE_CYLINDER && koshi_distance(shape->from, shape->to) < shape->radius[0] / 2) {
        thickness = koshi_distance(shape->from, shape->to);
    } else if (shape->shape == KOSHI_SHAPE_CYLINDER || shape->shape == KOSHI_SHAPE_WIRE) {
        conductor.radius = shape->radius[0];
    }
    conductor.thickness = thickness > atom ? thickness : 0;
    return conductor;
}

static double complex series_impedance(koshi_surface_network network, double frequency) {
    network.conductance = 0;
    return koshi_network_impedance(&network, frequency);
}

double complex koshi_surface_permeability(const koshi_metal_surface *surface, double frequency) {
    return series_impedance(surface->network, frequency) / (I * 2 * KOSHI_PI * frequency * KOSHI_MU0);
}

/* Conductors whose sizes agree to half a per cent share a surface. */
static double size_class(double size) {
    return size > 0 ? round(200 * log(size)) : INFINITY;
}

static koshi_status find_surface(const koshi_model *model, const koshi_conductor *conductor, bool with_shunt,
                                 koshi_catalogue *known, koshi_metal_surfaces *surfaces, int *out) {
    const double key[] = {conductor->conductivity,          conductor->roughness,          conductor->susceptibility,
                          size_class(conductor->thickness), size_class(conductor->radius), with_shunt};
    uint32_t number;
    KOSHI_TRY(koshi_catalogue_add(known, key, &number));
    *out = (int)number;
    if (*out < surfaces->list.count)
        return KOSHI_OK;
    koshi_metal_surface surface;
    KOSHI_TRY(koshi_fit_surface_network(known->arena, conductor, model->variation.band, with_shunt, &surface.network));
    surface.resistance = creal(series_impedance(surface.network, koshi_band_centre(model)));
    KOSHI_APPEND(model->scope.arena, surfaces->list.items, surfaces->list.count, surface);
    return KOSHI_OK;
}

static koshi_status list_with(const koshi_model *model, const koshi_geometry *geometry, koshi_catalogue *known,
                              koshi_metal_surfaces *out) {
    const double lowest = model->variation.band[0];
    for (int s = 0; s < geometry->count; s++) {
        const koshi_shape *shape = geometry->solids[s].shape;
        if (!(shape->conductivity > 0))
            continue;
        if (!out->of_solid)
            KOSHI_NEW(model->scope.arena, out->of_solid, geometry->count);
        koshi_conductor conductor = koshi_conductor_of(shape);
        const double depth = koshi_skin_depth(&conductor, lowest);
        /* Beyond these, the size changes the resistance by under 0.1 %. */
        conductor.thickness = conductor.thickness < 4 * depth ? conductor.thickness : 0;
        conductor.radius = conductor.radius < 500 * depth ? conductor.radius : 0;
        for (int filled = 0; filled < 2; filled++)
            KOSHI_TRY(find_surface(model, &conductor, filled && koshi_is_penetrated(&conductor, lowest), known, out,
                                   &out->of_solid[s][filled]));
    }
    return KOSHI_OK;
}

koshi_status koshi_list_metal_surfaces(const koshi_model *model, const koshi_geometry *geometry,
                                       koshi_metal_surfaces *out) {
    koshi_arena scratch = {.diag = model->scope.arena->diag};
    *out = (koshi_metal_surfaces){0};
    const koshi_status status = list_with(model, geometry, &(koshi_catalogue){&scratch, 6 * sizeof(double)}, out);
    koshi_arena_release(&scratch);
    return status;
}
