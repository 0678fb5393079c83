#include "mesher/plan/coefficients.h"

#include "common/numbers.h"
#include "mesher/cells/fitting.h"
#include "mesher/cells/sloping.h"

#include <math.h>

static double vacuum_constant(int field) {
    return field == KOSHI_E ? KOSHI_EPSILON0 : KOSHI_MU0;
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
    if (material->has_faint_loss)
        add_relaxation(to, 0, 0);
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

/* Z / (j omega mu0) is a permeability: the resistance a magnetic conductivity, and each section a relaxation. */
static void add_wall(equation *to, const koshi_surface_network *network, double wall, double dt) {
    const double per_ohm = wall * dt / KOSHI_MU0;
    to->relative += wall * network->inductance / KOSHI_MU0;
    add_loss(to, false, per_ohm * network->resistance);
    for (int k = 0; k < network->section_count; k += 2) {
        const double strength[2] = {per_ohm * network->sections[k].resistance,
                                    per_ohm * network->sections[k + 1].resistance};
        const double decay[2] = {-dt * network->sections[k].rate, -dt * network->sections[k + 1].rate};
        add_centred_pole(to, (const double[2][2]){{decay[0], 0}, {0, decay[1]}}, strength, decay,
                         strength[0] + strength[1]);
    }
}

static koshi_medium tabulate(const koshi_scene *scene, int field, const koshi_medium_key *key, double dt,
                             koshi_pole *poles) {
    const koshi_model *model = scene->model;
    const koshi_blend *blend = &key->blend;
    const bool lagging = model->openfdtd;
    equation sum = {.relative = (double)key->scale * blend->relative, .poles = poles};
    double epsilon = field == KOSHI_E ? blend->relative : 0, permeability = 0, total = 0;
    const double own_loss = (double)key->scale * blend->conductivity * dt / vacuum_constant(field);
    /* Centred, a good conductor would ring from step to step. */
    add_loss(&sum, lagging || own_loss > 20 * fmax(1, sum.relative), own_loss);
    if (key->wall > 0)
        add_wall(&sum, &scene->surfaces.list.items[key->surface].network, key->wall, dt);
    for (int part = 0; part < KOSHI_BLEND_PARTS && blend->weight[part] != 0; part++) {
        const koshi_material *material = &model->materials.items[blend->material[part]];
        const double weight = (double)key->scale * blend->weight[part];
        sum.relative += weight * (field == KOSHI_E ? material->epsilon : material->permeability);
        add_loss(&sum, lagging,
                 weight * (field == KOSHI_E ? material->conductivity : material->magnetic_conductivity) * dt /
                     vacuum_constant(field));
        if (field == KOSHI_E)
            add_poles(&sum, material, weight, dt, lagging);
        epsilon += blend->weight[part] * (lagging && koshi_material_is_dispersive(material) ? 1 : material->epsilon);
        permeability += weight * material->permeability;
        total += weight;
    }
    const double speed =
        1 / (blend->slowness > 0 ? blend->slowness : sqrt(epsilon * (total > 0 ? permeability / total : 1)));
    double keep = (sum.relative - sum.before) / (sum.relative + sum.now);
    /* A low loss takes less in a step than a float near 1 can show, so a pole's own term takes it over. */
    if (field == KOSHI_E && sum.pole_count && !lagging && fabs(keep - 1) < 1e-4) {
        poles->direct -= (float)(sum.before + sum.now);
        keep = 1;
    }
    return (koshi_medium){(float)keep, (float)(1 / (sum.relative + sum.now)), (float)speed,
                          model->openfdtd ? (float)speed : 1};
}

/* The box round all dispersive shapes, carried on through the slots outside any wall that it reaches. */
void koshi_bound_poles(const koshi_scene *scene, koshi_grid *grid) {
    int least[3] = {INT32_MAX, INT32_MAX, INT32_MAX}, most[3] = {0, 0, 0};
    double reach = 0; /* in cells: a sample near a sloping surface takes its medium from beyond its own */
    for (int s = 0; s < scene->geometry.count; s++)
        reach = scene->geometry.solids[s].slopes > 0 ? KOSHI_SLOPING_REACH : reach;
    for (const koshi_solid *solid = scene->geometry.solids; solid < scene->geometry.solids + scene->geometry.count;
         solid++) {
        int poles = 0, low[3], high[3];
        for (int a = 0; a < 3; a++)
            poles = koshi_max(poles, koshi_pole_count(koshi_material_along(&scene->responses[a], solid->material)));
        if (poles == 0)
            continue;
        grid->pole_count = koshi_max(grid->pole_count, poles);
        koshi_solid widened = *solid;
        for (int a = 0; a < 3; a++) {
            widened.low[a] -= reach * scene->mesh->axes[a].largest;
            widened.high[a] += reach * scene->mesh->axes[a].largest;
        }
        koshi_nodes_around(scene->mesh, &widened, low, high);
        for (int a = 0; a < 3; a++) {
            least[a] = koshi_min(least[a], low[a]);
            most[a] = koshi_max(most[a], high[a]);
        }
    }
    for (int a = 0; a < 3 && grid->pole_count; a++) {
        const koshi_axis *axis = &scene->mesh->axes[a];
        const bool at_low = least[a] == 0, at_high = most[a] >= axis->cells;
        const bool whole = axis->wall[0] == KOSHI_WALL_PERIODIC && (at_low || at_high); /* a seam joins the two ends */
        grid->pole_low[axis->plan_axis] = at_low || whole ? 0 : axis->first + least[a];
        grid->pole_size[axis->plan_axis] =
            (at_high || whole ? axis->slots : axis->first + most[a]) - grid->pole_low[axis->plan_axis];
    }
}

static int poles_of(const koshi_model *model, const koshi_medium_key *key) {
    int count = 0;
    for (int part = 0; part < KOSHI_BLEND_PARTS && key->blend.weight[part] != 0; part++)
        count += koshi_pole_count(&model->materials.items[key->blend.material[part]]);
    return count;
}

koshi_status koshi_gain_of(const koshi_scene *scene, const koshi_sample *sample, float *out) {
    const koshi_medium_key key = {sample->blend, sample->scale};
    koshi_pole *poles;
    KOSHI_NEW(scene->model->scope.arena, poles, poles_of(scene->model, &key));
    *out = sample->is_metal ? 0 : tabulate(scene, KOSHI_E, &key, scene->mesh->dt, poles).gain;
    koshi_free(scene->model->scope.arena, poles);
    return KOSHI_OK;
}

koshi_status koshi_tabulate_media(const koshi_scene *scene, const koshi_media *media, koshi_plan *plan) {
    const koshi_model *model = scene->model;
    koshi_grid *grid = &plan->grid;
    bool used[KOSHI_MAX_MATERIALS + 2] = {true};
    for (int s = 0; s < scene->geometry.count; s++)
        for (int a = 0; a < 3; a++)
            used[model->materials.items[scene->geometry.solids[s].material].along[a]] = true;
    used[KOSHI_CONDUCTOR] = false; /* its coefficients are zero */
    grid->id_count = koshi_id_count(media);
    for (uint32_t id = (uint32_t)model->materials.count; id < media->keys[KOSHI_E].count; id++)
        grid->pole_count = koshi_max(grid->pole_count, poles_of(model, koshi_catalogue_key(&media->keys[KOSHI_E], id)));
    for (uint32_t id = 0; id < media->keys[KOSHI_H].count; id++) {
        const koshi_medium_key *key = koshi_catalogue_key(&media->keys[KOSHI_H], id);
        if (key->wall > 0)
            grid->skin_pole_count =
                koshi_max(grid->skin_pole_count, scene->surfaces.list.items[key->surface].network.section_count / 2);
    }
    const int pole_counts[2] = {grid->pole_count, grid->skin_pole_count};
    koshi_medium *table;
    koshi_pole *poles[2];
    KOSHI_NEW(model->scope.arena, table, 2 * grid->id_count);
    for (int field = 0; field < 2; field++) {
        KOSHI_NEW(model->scope.arena, poles[field], (size_t)grid->id_count * (size_t)pole_counts[field]);
        for (int id = 0; id < (int)media->keys[field].count; id++)
            if (id >= model->materials.count || used[id])
                table[field * grid->id_count + id] =
                    tabulate(scene, field, koshi_catalogue_key(&media->keys[field], (uint32_t)id), scene->mesh->dt,
                             poles[field] + id * pole_counts[field]);
    }
    plan->tables.media = table;
    plan->tables.poles = poles[KOSHI_E];
    plan->skin_poles = poles[KOSHI_H];
    return KOSHI_OK;
}
