#include "parser/fdtd/media.h"

#include "common/numbers.h"

#include <math.h>
#include <string.h>

static int pole_count(const koshi_material *material) {
    return material->debye.count + material->drude.count + material->lorentz.count +
           (material->kernel.origin.node != NULL);
}

bool koshi_material_amplifies(const koshi_material *material) {
    return material->kernel.a < 0 || material->kernel.a + material->kernel.b < -1e-6 * material->kernel.a;
}

bool koshi_material_is_dispersive(const koshi_material *material) {
    return pole_count(material) > 0;
}

bool koshi_material_is_magnetic(const koshi_material *material) {
    return material->permeability != 1 || material->magnetic_conductivity != 0;
}

void koshi_list_media(const koshi_model *model, koshi_media *media) {
    media->model = model;
    media->frequency = koshi_band_centre(model);
    media->metal[KOSHI_CONDUCTOR] = true;
    for (int m = 0; m < model->materials.count; m++) {
        const koshi_material *material = &model->materials.items[m];
        media->response[KOSHI_E][m] = koshi_permittivity(material, media->frequency);
        media->response[KOSHI_H][m] = material->permeability + material->magnetic_conductivity /
                                                                   (I * 2 * KOSHI_PI * media->frequency * KOSHI_MU0);
        media->blends[KOSHI_E][m] = media->blends[KOSHI_H][m] = (koshi_blend){{1}, {(uint8_t)m}};
    }
    media->count[KOSHI_E] = media->count[KOSHI_H] = model->materials.count;
}

void koshi_blend_in(koshi_blend *blend, int material, double weight) {
    int part = 0;
    while (part < KOSHI_BLEND_PARTS && blend->weight[part] != 0 && blend->material[part] != material)
        part++;
    if (weight <= 0)
        return;
    if (part < KOSHI_BLEND_PARTS)
        blend->material[part] = (uint8_t)material;
    blend->weight[part % KOSHI_BLEND_PARTS] += (float)weight;
}

static double vacuum_constant(int field) {
    return field == KOSHI_E ? KOSHI_EPSILON0 : KOSHI_MU0;
}

double complex koshi_blend_response(const koshi_media *media, int field, const koshi_blend *blend) {
    double complex sum =
        blend->relative + blend->conductivity / (I * 2 * KOSHI_PI * media->frequency * vacuum_constant(field));
    for (int part = 0; part < KOSHI_BLEND_PARTS; part++)
        sum += blend->weight[part] * media->response[field][blend->material[part]];
    return sum;
}

int koshi_id_for(koshi_media *media, int field, const koshi_blend *blend) {
    koshi_blend *blends = media->blends[field];
    for (int id = 0; id < media->count[field]; id++)
        if (memcmp((const char *)&blends[id], (const char *)blend, sizeof *blend) == 0)
            return id;
    if (media->count[field] < KOSHI_IDS) {
        blends[media->count[field]] = *blend;
        return media->count[field]++;
    }
    media->merged = true;
    const double complex wanted = koshi_blend_response(media, field, blend);
    int nearest = KOSHI_VACUUM;
    double least = INFINITY;
    for (int id = 0; id < KOSHI_IDS; id++) {
        const double distance = cabs(koshi_blend_response(media, field, &blends[id]) - wanted);
        if (id != KOSHI_CONDUCTOR && distance < least) {
            least = distance;
            nearest = id;
        }
    }
    return nearest;
}

/* One id's equation: (relative + now) E' = (relative - before) E + curl + the poles' terms. */
typedef struct {
    double relative, now, before;
    koshi_pole *poles;
    int pole_count;
} equation;

/* A pole as dx/dt = A x + B E with polarisation current (over eps0) C . x + D E, stepped by the trapezoidal rule, which
 * is stable for any passive pole. The stored y = x - G E needs only the old field. A, B and D come multiplied by dt,
 * and so does C . x. */
static void add_centred_pole(equation *to, const double a[2][2], const double b[2], const double c[2], double d) {
    const double m[2][2] = {{1 - a[0][0] / 2, -a[0][1] / 2}, {-a[1][0] / 2, 1 - a[1][1] / 2}};
    const double determinant = m[0][0] * m[1][1] - m[0][1] * m[1][0];
    const double inverse[2][2] = {{m[1][1] / determinant, -m[0][1] / determinant},
                                  {-m[1][0] / determinant, m[0][0] / determinant}};
    double change[2][2], g[2], drive[2];
    for (int r = 0; r < 2; r++) {
        g[r] = (inverse[r][0] * b[0] + inverse[r][1] * b[1]) / 2;
        for (int k = 0; k < 2; k++)
            change[r][k] = inverse[r][0] * a[0][k] + inverse[r][1] * a[1][k];
    }
    koshi_pole *pole = &to->poles[to->pole_count++];
    for (int r = 0; r < 2; r++) {
        drive[r] = 2 * g[r] + change[r][0] * g[0] + change[r][1] * g[1];
        pole->drive[r] = (float)drive[r];
        pole->out[r] = (float)-(c[r] + (c[0] * change[0][r] + c[1] * change[1][r]) / 2);
        for (int k = 0; k < 2; k++)
            pole->change[r][k] = (float)change[r][k];
    }
    pole->direct = (float)(-(c[0] * drive[0] + c[1] * drive[1]) / 2);
    pole->used = 1;
    const double instant = (c[0] * g[0] + c[1] * g[1] + d) / 2;
    to->now += instant;
    to->before += instant;
}

/* strength / (rate + j omega), both times dt. */
static void add_relaxation(equation *to, double strength, double rate) {
    add_centred_pole(to, (const double[2][2]){{-rate, 0}, {0, 0}}, (double[]){strength, 0}, (double[]){-rate, 0},
                     strength);
}

/* strength / (resonance^2 - omega^2 + j omega damping), with x = (P, dt dP/dt); rates are times dt. */
static void add_oscillator(equation *to, double strength, double resonance, double damping) {
    add_centred_pole(to, (const double[2][2]){{0, resonance > 0}, {-resonance * resonance, -damping}},
                     (double[]){0, strength}, (double[]){0, 1}, 0);
}

/* OpenFDTD's recursive convolution, which takes the field as constant over each step. */
static void add_lagging_kernel(equation *to, const koshi_kernel *kernel, double weight, double dt) {
    const double decayed = -expm1(-kernel->gamma * dt);
    const double first = weight * kernel->b * (kernel->gamma > 0 ? decayed / kernel->gamma : dt);
    to->now += weight * kernel->a * dt + first;
    to->poles[to->pole_count++] = (koshi_pole){.change = {{(float)-decayed}},
                                               .drive = {(float)(first * decayed)},
                                               .out = {(float)(1 - decayed)},
                                               .direct = (float)(first * decayed),
                                               .used = 1};
}

static void add_loss(equation *to, bool lagging, double loss) {
    to->now += lagging ? loss : loss / 2;
    to->before += lagging ? 0 : loss / 2;
}

static void add_poles(equation *to, const koshi_material *material, double weight, double dt, bool lagging) {
    const double turn = 2 * KOSHI_PI * dt;
    for (int p = 0; p < material->debye.count; p++) {
        const koshi_resonance *pole = &material->debye.items[p];
        add_relaxation(to, weight * pole->delta_epsilon * dt / pole->relaxation_time, dt / pole->relaxation_time);
    }
    for (int p = 0; p < material->drude.count; p++) {
        const koshi_resonance *pole = &material->drude.items[p];
        add_oscillator(to, weight * pow(turn * pole->frequency, 2), 0, turn * pole->linewidth);
    }
    for (int p = 0; p < material->lorentz.count; p++) {
        const koshi_resonance *pole = &material->lorentz.items[p];
        add_oscillator(to, weight * pole->delta_epsilon * pow(turn * pole->frequency, 2), turn * pole->frequency,
                       turn * pole->linewidth);
    }
    if (material->kernel.origin.node && lagging) {
        add_lagging_kernel(to, &material->kernel, weight, dt);
    } else if (material->kernel.origin.node) {
        add_loss(to, false, weight * material->kernel.a * dt);
        add_relaxation(to, weight * material->kernel.b * dt, material->kernel.gamma * dt);
    }
}

static koshi_medium tabulate(const koshi_model *model, int field, const koshi_blend *blend, double dt,
                             koshi_pole *poles) {
    const bool lagging = model->rules.lagging_media;
    equation sum = {.relative = blend->relative, .poles = poles};
    double epsilon = field == KOSHI_E ? blend->relative : 0, permeability = 0, total = 0;
    const double own_loss = blend->conductivity * dt / vacuum_constant(field);
    add_loss(&sum, lagging || own_loss > 20, own_loss); /* centred, a metal's surface would ring from step to step */
    for (int part = 0; part < KOSHI_BLEND_PARTS && blend->weight[part] != 0; part++) {
        const koshi_material *material = &model->materials.items[blend->material[part]];
        const double weight = blend->weight[part];
        sum.relative += weight * (field == KOSHI_E ? material->epsilon : material->permeability);
        add_loss(&sum, lagging,
                 weight * (field == KOSHI_E ? material->conductivity : material->magnetic_conductivity) * dt /
                     vacuum_constant(field));
        if (field == KOSHI_E)
            add_poles(&sum, material, weight, dt, lagging);
        epsilon += weight * (lagging && koshi_material_is_dispersive(material) ? 1 : material->epsilon);
        permeability += weight * material->permeability;
        total += weight;
    }
    const double speed =
        1 / (blend->slowness > 0 ? blend->slowness : sqrt(epsilon * (total > 0 ? permeability / total : 1)));
    return (koshi_medium){(float)((sum.relative - sum.before) / (sum.relative + sum.now)),
                          (float)(1 / (sum.relative + sum.now)), (float)speed,
                          model->rules.split_field_pml ? (float)speed : 1};
}

koshi_status koshi_tabulate_media(const koshi_media *media, double dt, koshi_plan *plan) {
    const koshi_model *model = media->model;
    bool used[KOSHI_IDS] = {false};
    for (int s = 0; s < model->geometry.count; s++)
        used[model->geometry.items[s].material_number] = true;
    for (int id = 0; id < media->count[KOSHI_E]; id++) {
        const koshi_blend *blend = &media->blends[KOSHI_E][id];
        int poles = 0;
        for (int part = 0; part < KOSHI_BLEND_PARTS && blend->weight[part] != 0; part++)
            poles += used[blend->material[part]] ? pole_count(&model->materials.items[blend->material[part]]) : 0;
        plan->grid.pole_count = koshi_max(plan->grid.pole_count, poles);
    }
    koshi_medium *table;
    koshi_pole *poles;
    KOSHI_NEW(model->scope.arena, table, 2 * KOSHI_IDS);
    KOSHI_NEW(model->scope.arena, poles, KOSHI_IDS * (size_t)plan->grid.pole_count);
    for (int field = 0; field < 2; field++)
        for (int id = 0; id < media->count[field]; id++)
            if (id != KOSHI_CONDUCTOR && (id == KOSHI_VACUUM || id >= model->materials.count || used[id]))
                table[field * KOSHI_IDS + id] =
                    tabulate(model, field, &media->blends[field][id], dt, poles + id * plan->grid.pole_count);
    plan->tables.media = table;
    plan->tables.poles = poles;
    return KOSHI_OK;
}
