#include "parser/fdtd/materials.h"

#include "common/numbers.h"
#include "parser/fdtd/relaxations.h"

#include <math.h>
#include <string.h>

/* docs/materials.md gives the sources. */
static const koshi_material catalogue[] = {
    {{NULL, "fr4"}, .epsilon = 4.3, .loss_tangent = 0.02},
    {{NULL, "ro4003c"}, .epsilon = 3.55, .loss_tangent = 0.0027, .frequency = 10e9},
    {{NULL, "ro4350b"}, .epsilon = 3.66, .loss_tangent = 0.0037, .frequency = 10e9},
    {{NULL, "ro3010"}, .epsilon = 11.2, .loss_tangent = 0.0022, .frequency = 10e9},
    {{NULL, "rt5880"}, .epsilon = 2.2, .loss_tangent = 0.0009, .frequency = 10e9},
    {{NULL, "copper"}, .epsilon = 1, .conductivity = 5.8e7},
    {{NULL, "silver"}, .epsilon = 1, .conductivity = 6.3e7},
    {{NULL, "gold"}, .epsilon = 1, .conductivity = 4.11e7},
    {{NULL, "aluminium"}, .epsilon = 1, .conductivity = 3.77e7},
    {{NULL, "aluminum"}, .epsilon = 1, .conductivity = 3.77e7},
    {{NULL, "brass"}, .epsilon = 1, .conductivity = 1.59e7},
};

double complex koshi_permittivity(const koshi_material *material, double frequency) {
    const double f = frequency, omega = 2 * KOSHI_PI * f;
    double complex sum = material->epsilon +
                         (material->conductivity / KOSHI_EPSILON0 + material->kernel.a) / (I * omega) +
                         material->kernel.b / (material->kernel.gamma + I * omega);
    for (const koshi_resonance *p = material->debye.items; p && p < material->debye.items + material->debye.count; p++)
        sum += p->delta_epsilon / (1 + I * omega * p->relaxation_time);
    for (const koshi_resonance *p = material->drude.items; p && p < material->drude.items + material->drude.count; p++)
        sum -= p->frequency * p->frequency / (f * f - I * f * p->linewidth);
    for (const koshi_resonance *p = material->lorentz.items; p && p < material->lorentz.items + material->lorentz.count;
         p++)
        sum += p->delta_epsilon * p->frequency * p->frequency /
               (p->frequency * p->frequency - f * f + I * f * (p->linewidth + 1e-9 * f));
    return sum;
}

int koshi_pole_count(const koshi_material *material) {
    return material->debye.count + material->drude.count + material->lorentz.count +
           (material->kernel.origin.node != NULL) + material->has_faint_loss;
}

bool koshi_material_amplifies(const koshi_material *material) {
    return material->kernel.a < 0 || material->kernel.a + material->kernel.b < -1e-6 * material->kernel.a;
}

bool koshi_material_is_dispersive(const koshi_material *material) {
    return koshi_pole_count(material) > 0;
}

bool koshi_material_is_lossy(const koshi_material *material) {
    return material->conductivity != 0 || material->kernel.a != 0 || koshi_material_is_dispersive(material);
}

bool koshi_differs_by_axis(const koshi_material *material) {
    const double *values[] = {material->by_axis.epsilon, material->by_axis.conductivity,
                              material->by_axis.permeability};
    bool differ = false;
    for (size_t n = 0; n < KOSHI_COUNT(values); n++)
        differ = differ || values[n][0] != values[n][1] || values[n][0] != values[n][2];
    return differ;
}

bool koshi_material_is_magnetic(const koshi_material *material) {
    const double *by_axis = material->by_axis.permeability;
    return material->permeability != 1 || material->magnetic_conductivity != 0 ||
           (material->is_anisotropic && (by_axis[0] != 1 || by_axis[1] != 1 || by_axis[2] != 1));
}

static int reserved_material(const char *name) {
    return koshi_same_word(name, "pec")                                      ? KOSHI_CONDUCTOR
           : koshi_same_word(name, "air") || koshi_same_word(name, "vacuum") ? KOSHI_VACUUM
                                                                             : -1;
}

/* A causal medium with a constant loss angle d has a permittivity that falls as frequency^(-2 d / pi). That law carries
 * the given values into the band, and Debye poles follow it there. */
static koshi_status apply_loss_tangent(const koshi_model *model, koshi_material *material) {
    const double *band = model->variation.band;
    const koshi_values *list = &model->frequencies;
    const double given = material->frequency > 0          ? material->frequency
                         : model->openfdtd && list->count ? koshi_middle_value(list)
                                                          : koshi_band_centre(model);
    if (material->loss_tangent == 0)
        return KOSHI_OK;
    const double power = 2 * atan(material->loss_tangent) / KOSHI_PI, exact = fmax(band[0], fmin(band[1], given));
    const double epsilon = model->openfdtd ? material->epsilon : material->epsilon * pow(exact / given, -power);
    koshi_relaxations poles = {0};
    if (!model->openfdtd)
        KOSHI_TRY(koshi_fit_relaxations(model->scope.arena, band, exact, power, &poles));
    const double scale = epsilon * material->loss_tangent,
                 limit = epsilon - scale * creal(koshi_relaxed_susceptibility(&poles, exact));
    if (poles.count == 0 || limit < 0.9 * fmin(1, epsilon)) {
        const double frequency = model->openfdtd ? given : exact;
        material->conductivity +=
            material->loss_tangent * material->epsilon * KOSHI_EPSILON0 * 2 * KOSHI_PI * frequency;
        if (!model->openfdtd && band[1] > 1.2 * band[0])
            koshi_warn(model->scope.arena->diag, koshi_where(material->origin.node, "loss_tangent"),
                       "no causal material keeps so high a loss tangent across the band, so it holds at %s and falls "
                       "as 1/frequency; give 'conductivity' or 'debye' to say how it varies",
                       koshi_with_prefix(frequency, "Hz").text);
        return KOSHI_OK;
    }
    material->epsilon = limit;
    const koshi_resonance *shared = material->debye.items; /* with the other axes of an anisotropic material */
    const int shared_count = material->debye.count;
    material->debye.items = NULL;
    material->debye.count = 0;
    for (int p = 0; p < shared_count; p++)
        KOSHI_APPEND(model->scope.arena, material->debye.items, material->debye.count, shared[p]);
    for (int p = 0; p < poles.count; p++)
        KOSHI_APPEND(model->scope.arena, material->debye.items, material->debye.count,
                     (koshi_resonance){.delta_epsilon = scale * poles.strength[p],
                                       .relaxation_time = 1 / (2 * KOSHI_PI * poles.corner[p])});
    return KOSHI_OK;
}

/* A step then takes as little as 1e-6 of the field, which a float near 1 cannot show. No Q over 1e8 can be measured. */
static bool has_faint_loss(const koshi_model *model, const koshi_material *material) {
    const double tangent =
        material->conductivity / (2 * KOSHI_PI * koshi_band_centre(model) * KOSHI_EPSILON0 * material->epsilon);
    return !model->openfdtd && koshi_pole_count(material) == 0 && tangent > 1e-8 && tangent < 2e-4;
}

static double largest_of(const koshi_resonance *poles, int count) {
    double largest = 0;
    for (int p = 0; p < count; p++)
        largest = fmax(fmax(largest, fmax(poles[p].delta_epsilon, poles[p].relaxation_time)),
                       fmax(poles[p].frequency, poles[p].linewidth));
    return largest;
}

/* The tables of media are in single precision, which ends at 3e38. */
static koshi_status check_magnitudes(const koshi_model *model, const koshi_material *material) {
    const struct {
        const char *key;
        double value, least;
    } numbers[] = {
        {"epsilon", material->epsilon, 1e-30},
        {"permeability", material->permeability, 1e-30},
        {"conductivity", material->conductivity},
        {"magnetic_conductivity", material->magnetic_conductivity},
        {"loss_tangent", material->loss_tangent},
        {"roughness", material->roughness},
        {"debye", largest_of(material->debye.items, material->debye.count)},
        {"drude", largest_of(material->drude.items, material->drude.count)},
        {"lorentz", largest_of(material->lorentz.items, material->lorentz.count)},
        {"susceptibility", fmax(material->kernel.gamma, fmax(fabs(material->kernel.a), fabs(material->kernel.b)))}};
    for (size_t n = 0; n < KOSHI_COUNT(numbers); n++)
        if (koshi_given(&material->origin, numbers[n].key) &&
            !(numbers[n].value >= numbers[n].least && numbers[n].value <= 1e30))
            return koshi_refuse(model->scope.arena->diag, koshi_where(material->origin.node, numbers[n].key),
                                "'%s' holds %g; it must be from %g to 1e30, and a perfect conductor is 'pec'",
                                numbers[n].key, numbers[n].value, numbers[n].least);
    return KOSHI_OK;
}

static koshi_status add_material(koshi_model *model, koshi_material material, koshi_position where) {
    if (model->materials.count == KOSHI_MAX_MATERIALS + 2)
        return koshi_refuse(model->scope.arena->diag, where, "this is material %d, and the limit is %d; merge some",
                            KOSHI_MAX_MATERIALS + 1, KOSHI_MAX_MATERIALS);
    KOSHI_TRY(check_magnitudes(model, &material));
    KOSHI_TRY(apply_loss_tangent(model, &material));
    material.has_faint_loss = has_faint_loss(model, &material);
    material.along[0] = material.along[1] = material.along[2] = model->materials.count;
    KOSHI_APPEND(model->scope.arena, model->materials.items, model->materials.count, material);
    return KOSHI_OK;
}

static double largest_of_three(const double values[3]) {
    return fmax(values[0], fmax(values[1], values[2]));
}

static koshi_material at_its_largest(koshi_material material) {
    material.is_anisotropic = koshi_differs_by_axis(&material);
    material.epsilon = largest_of_three(material.by_axis.epsilon);
    material.conductivity = largest_of_three(material.by_axis.conductivity);
    material.permeability = largest_of_three(material.by_axis.permeability);
    return material;
}

/* Adds what each axis sees of the anisotropic material `number`. */
static koshi_status add_components(koshi_model *model, const koshi_material *given, int number) {
    const koshi_position where = given->origin.node->where;
    if (model->openfdtd)
        return koshi_refuse(
            model->scope.arena->diag, where,
            "OpenFDTD's rules have no material that differs from axis to axis; give one value, or remove 'rules'");
    for (int a = 0; a < 3; a++) {
        koshi_material part = *given;
        part.epsilon = given->by_axis.epsilon[a];
        part.conductivity = given->by_axis.conductivity[a];
        part.permeability = given->by_axis.permeability[a];
        model->materials.items[number].along[a] = model->materials.count;
        KOSHI_TRY(add_material(model, part, where));
    }
    return KOSHI_OK;
}

koshi_status koshi_complete_materials(koshi_model *model) {
    koshi_diagnostics *diag = model->scope.arena->diag;
    const koshi_material *given = model->materials.items;
    const int count = model->materials.count;
    model->materials.items = NULL;
    model->materials.count = 0;
    KOSHI_TRY(add_material(model, (koshi_material){{NULL, "air"}, .epsilon = 1, .permeability = 1}, KOSHI_NOWHERE));
    KOSHI_TRY(add_material(model, (koshi_material){{NULL, "pec"}, .epsilon = 1, .permeability = 1}, KOSHI_NOWHERE));
    for (int m = 0; m < count; m++) {
        const koshi_material *material = &given[m];
        const koshi_position where = material->origin.node->where;
        if (reserved_material(material->origin.name) >= 0)
            return koshi_refuse(diag, where, "'%s' is built in; give this material another name",
                                material->origin.name);
        KOSHI_TRY(add_material(model, at_its_largest(*material), where));
        if (koshi_material_amplifies(material))
            koshi_warn(diag, where,
                       "material '%s' amplifies waves, so the run may blow up; a passive one has a >= 0 and a + b >= 0",
                       material->origin.name);
    }
    for (int m = 0; m < count; m++)
        if (model->materials.items[KOSHI_CONDUCTOR + 1 + m].is_anisotropic)
            KOSHI_TRY(add_components(model, &given[m], KOSHI_CONDUCTOR + 1 + m));
    return KOSHI_OK;
}

/* The user's own materials hide built-in ones of the same name, in any letter case. */
static koshi_status find_material(koshi_model *model, const char *name, koshi_position where, int *number) {
    koshi_speller speller = {.word = name};
    *number = reserved_material(name);
    for (int m = 0; *number < 0 && m < model->materials.count; m++)
        if (strcmp(model->materials.items[m].origin.name, name) == 0)
            *number = m;
    for (const koshi_material *entry = catalogue; *number < 0 && entry < catalogue + KOSHI_COUNT(catalogue); entry++) {
        if (!koshi_same_word(entry->origin.name, name))
            continue;
        for (*number = 0; *number < model->materials.count; ++*number)
            if (koshi_same_word(model->materials.items[*number].origin.name, name))
                return KOSHI_OK;
        koshi_material material = *entry;
        material.origin.node = model->origin.node;
        material.permeability = 1;
        return add_material(model, material, where);
    }
    if (*number >= 0)
        return KOSHI_OK;
    for (int m = 0; m < model->materials.count; m++)
        koshi_consider_spelling(&speller, model->materials.items[m].origin.name);
    for (size_t c = 0; c < KOSHI_COUNT(catalogue); c++)
        koshi_consider_spelling(&speller, catalogue[c].origin.name);
    if (speller.best)
        return koshi_refuse(model->scope.arena->diag, where, "undefined material '%.80s'; did you mean '%s'?", name,
                            speller.best);
    return koshi_refuse(model->scope.arena->diag, where,
                        "undefined material '%.80s'; use pec or air, or define it under 'materials'", name);
}

/* Leontovich's sqrt(j omega mu / sigma) leaves out the displacement current, which at this ratio moves the resistance
 * by 1 %. It must also be small against the impedance of space. */
bool koshi_is_good_conductor(const koshi_model *model, const koshi_material *material) {
    const double least_ratio = 50, top = model->variation.band[1];
    if (model->openfdtd || !(material->conductivity > 0) || material->magnetic_conductivity > 0 ||
        material->drude.count || material->lorentz.count || material->is_anisotropic)
        return false;
    return material->conductivity / (2 * KOSHI_PI * top * KOSHI_EPSILON0) >=
           least_ratio * fmax(creal(koshi_permittivity(material, top)), material->permeability);
}

double koshi_central_skin_depth(const koshi_model *model, const koshi_material *material) {
    return 1 / sqrt(KOSHI_PI * koshi_band_centre(model) * KOSHI_MU0 * material->permeability * material->conductivity);
}

bool koshi_lines_resolve_skin(const koshi_model *model, const koshi_material *material) {
    const double depth = koshi_central_skin_depth(model, material);
    for (const koshi_mesh_axis *axis = model->mesh.axes; axis < model->mesh.axes + 3; axis++)
        for (int s = 0; s + 1 < axis->lines.count; s++)
            if (axis->lines.values[s + 1] - axis->lines.values[s] <
                depth * (s < axis->cells.count ? axis->cells.values[s] : 1))
                return true;
    return false;
}

void koshi_make_metal(const koshi_material *material, koshi_shape *shape) {
    shape->material_number = KOSHI_CONDUCTOR;
    shape->conductivity = material->conductivity;
    shape->magnetic_susceptibility = material->permeability - 1;
    shape->roughness = material->roughness;
}

/* A round wire's impedance holds at any skin depth. Any other shape of a poorer conductor may be a resistor or a
 * substrate, which the field fills, so the mesher judges it by its size. */
koshi_status koshi_assign_material(koshi_model *model, const char *name, koshi_position where, koshi_shape *shape) {
    const double never_a_resistor = 1e5; /* S/m */
    KOSHI_TRY(find_material(model, name, where, &shape->material_number));
    const koshi_material *material = &model->materials.items[shape->material_number];
    const bool is_good = koshi_is_good_conductor(model, material),
               has_surface = is_good && !koshi_lines_resolve_skin(model, material);
    if ((is_good && shape->shape == KOSHI_SHAPE_WIRE && shape->radius[0] > 0) ||
        (has_surface && material->conductivity >= never_a_resistor))
        koshi_make_metal(material, shape);
    else if (material->roughness > 0 && !has_surface)
        return koshi_refuse(model->scope.arena->diag, koshi_where(material->origin.node, "roughness"),
                            "'roughness' is for metals: under the accurate rules, good conductors whose skin depth "
                            "the mesh does not resolve; remove it");
    return KOSHI_OK;
}
