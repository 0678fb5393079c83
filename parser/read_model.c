#include "parser/read_model.h"

#include "common/numbers.h"
#include "parser/fdtd/excite.h"
#include "parser/fdtd/keys.h"
#include "parser/fdtd/materials.h"
#include "parser/fdtd/moves.h"
#include "parser/fdtd/output_checks.h"
#include "parser/import/board/board.h"
#include "parser/import/dxf/dxf.h"
#include "parser/import/measured.h"
#include "parser/import/step.h"
#include "parser/import/stl.h"
#include "parser/import/voxels.h"

#include <math.h>

#define REFUSE(record, key, ...)                                                                                       \
    koshi_refuse(model->scope.arena->diag, koshi_where((record)->origin.node, key), __VA_ARGS__)

/* A PML reflects R^cos(angle), and the orders of a periodic cell may leave at any angle, or into a dense medium. With
 * Bloch walls it must stop evanescent waves too; see solver/fdtd/bloch_cell.c. */
static void thicken_layers(koshi_model *model) {
    const bool has_wave = koshi_has_plane_wave(model);
    const double theta = KOSHI_DEGREE * (has_wave ? model->plane_wave.theta : model->scan.theta),
                 phi = KOSHI_DEGREE * (has_wave ? model->plane_wave.phi : model->scan.phi);
    const double direction[3] = {sin(theta) * cos(phi), sin(theta) * sin(phi), cos(theta)};
    for (int a = 0; a < 3 && (has_wave || model->scan.origin.node); a++)
        if (model->walls[a][0] == KOSHI_WALL_PERIODIC)
            model->pml.layers = koshi_max(model->pml.layers, fabs(direction[a]) > 1e-14 ? 24 : 16);
}

static koshi_status read_walls(koshi_model *model) {
    typedef struct {
        koshi_origin origin;
        const koshi_node *axes[3];
    } by_axis;
    static const koshi_key keys[] = {{KOSHI_KEY_AS("x", by_axis, axes[0], CUSTOM)},
                                     {KOSHI_KEY_AS("y", by_axis, axes[1], CUSTOM)},
                                     {KOSHI_KEY_AS("z", by_axis, axes[2], CUSTOM)}};
    static const koshi_table table = KOSHI_TABLE("'boundary'", by_axis, keys);
    static const koshi_key word = {"boundary", KOSHI_KEY_WORD, .words = koshi_wall_names};
    koshi_diagnostics *diag = model->scope.arena->diag;
    by_axis given = {.axes = {model->boundary, model->boundary, model->boundary}};
    if (model->boundary && model->boundary->kind != KOSHI_NODE_SCALAR) {
        given = (by_axis){0};
        KOSHI_TRY(koshi_read_record(&model->scope, &table, model->boundary, &given));
    }
    for (int axis = 0; axis < 3; axis++) {
        const koshi_node *node = given.axes[axis];
        model->walls[axis][0] = model->walls[axis][1] = model->openfdtd ? KOSHI_WALL_MUR : KOSHI_WALL_PML;
        if (!node)
            continue;
        if (node->kind == KOSHI_NODE_LIST && node->count != 2)
            return koshi_refuse(diag, node->where, "an axis has two faces; write one word, or [low, high]");
        for (int side = 0; side < 2; side++)
            KOSHI_TRY(koshi_read_value(&model->scope, &word,
                                       node->kind == KOSHI_NODE_LIST ? node->entries[side].value : node,
                                       &model->walls[axis][side]));
        if ((model->walls[axis][0] == KOSHI_WALL_PERIODIC) != (model->walls[axis][1] == KOSHI_WALL_PERIODIC))
            return koshi_refuse(diag, node->where, "only one face of %s is periodic; make both periodic, or neither",
                                koshi_axis_names[axis]);
    }
    if (!model->pml.origin.node && !model->openfdtd && !model->variation.has_plain_sources)
        thicken_layers(model);
    if (model->pml.reflection == 0)
        model->pml.reflection = exp(-1.4 * model->pml.layers);
    return KOSHI_OK;
}

static koshi_status widen_band(koshi_model *model, const koshi_values *list, const koshi_origin *owner,
                               const char *key) {
    koshi_diagnostics *diag = model->scope.arena->diag;
    for (int f = 0; f < list->count; f++) {
        if (list->values[f] == 0 && !model->openfdtd)
            return koshi_refuse(diag, koshi_where(owner->node, key), "the pulse has no energy at 0 Hz; start above it");
        if (list->values[f] != 0 && (list->values[f] < 1e-30 || list->values[f] > 1e30))
            return koshi_refuse(diag, koshi_where(owner->node, key),
                                "a frequency is %g Hz; it must be from 1e-30 to 1e30, so check its unit",
                                list->values[f]);
        model->lowest_frequency = fmin(model->lowest_frequency, list->values[f]);
        model->highest_frequency = fmax(model->highest_frequency, list->values[f]);
    }
    return KOSHI_OK;
}

static koshi_status find_band(koshi_model *model) {
    model->lowest_frequency = INFINITY;
    KOSHI_TRY(widen_band(model, &model->frequencies, &model->origin, "frequencies"));
    KOSHI_TRY(widen_band(model, &model->field_frequencies, &model->origin, "field_frequencies"));
    for (const koshi_output *output = model->outputs.items; output < model->outputs.items + model->outputs.count;
         output++)
        KOSHI_TRY(widen_band(model, &output->frequencies, &output->origin, "frequencies"));
    if (model->highest_frequency == 0)
        return REFUSE(model, "frequencies",
                      "the model has no frequency above zero; add 'frequencies' (in .ofd, frequency1)");
    if (model->variation.band[1] == 0) {
        model->variation.band[0] = model->lowest_frequency;
        model->variation.band[1] = model->highest_frequency;
    }
    return KOSHI_OK;
}

static double default_field_frequency(const koshi_model *model) {
    const koshi_values *list = &model->frequencies;
    double lowest = list->count ? INFINITY : model->lowest_frequency,
           highest = list->count ? 0 : model->highest_frequency;
    for (int f = 0; f < list->count; f++) {
        lowest = fmin(lowest, list->values[f]);
        highest = fmax(highest, list->values[f]);
    }
    return (lowest + highest) / 2;
}

static koshi_status check_mesh(const koshi_model *model) {
    for (const koshi_mesh_axis *axis = model->mesh.axes; axis < model->mesh.axes + 3; axis++) {
        if (axis->cells.count && !axis->lines.count)
            return REFUSE(axis, "cells", "'cells' needs the 'lines' that bound the segments; add them");
        if (koshi_given(&axis->origin, "range") && axis->lines.count)
            return REFUSE(axis, "range", "'range' is for an automatic axis; remove it, or remove 'lines'");
        if (koshi_given(&axis->origin, "range") && !(axis->range[0] < axis->range[1]))
            return REFUSE(axis, "range", "'range' must rise; write [low, high]");
        if (model->openfdtd && !axis->lines.count)
            return REFUSE(model, "mesh", "OpenFDTD's rules need 'lines' on each axis of 'mesh'; add them");
    }
    if (model->mesh.largest > 0 && model->mesh.smallest > model->mesh.largest)
        return REFUSE(&model->mesh, "smallest", "'smallest' is above 'largest'; lower it");
    return KOSHI_OK;
}

/* Appends the corners of a prism's outline, or of one of its holes. */
static koshi_status read_ring(const koshi_model *model, const koshi_node *ring, const char *key, koshi_shape *prism) {
    const koshi_key corner = {key, KOSHI_KEY_PAIR, .dimension = KOSHI_LENGTH};
    bool pairs = ring->kind == KOSHI_NODE_LIST && ring->count >= 3;
    if (pairs)
        KOSHI_NEED(prism->corners =
                       koshi_reserve(model->scope.arena, prism->corners,
                                     (size_t)prism->corner_count + (size_t)ring->count, sizeof *prism->corners));
    for (int c = 0; pairs && c < ring->count; c++) {
        pairs = ring->entries[c].value->kind == KOSHI_NODE_LIST;
        KOSHI_TRY(
            koshi_read_value(&model->scope, &corner, ring->entries[c].value, prism->corners[prism->corner_count++]));
    }
    return pairs ? KOSHI_OK
           : ring == prism->points
               ? REFUSE(prism, key, "a prism needs three corners or more; write [[a, b], [c, d], [e, f]]")
               : REFUSE(prism, key, "each hole needs three corners or more; write [[[a, b], [c, d], [e, f]]]");
}

static koshi_status read_polygon(const koshi_model *model, koshi_shape *prism) {
    KOSHI_TRY(read_ring(model, prism->points, "points", prism));
    if (prism->holes && prism->holes->kind != KOSHI_NODE_LIST)
        return read_ring(model, prism->holes, "holes", prism);
    for (int h = 0; prism->holes && h < prism->holes->count; h++) {
        KOSHI_APPEND(model->scope.arena, prism->hole_starts, prism->hole_count, prism->corner_count);
        KOSHI_TRY(read_ring(model, prism->holes->entries[h].value, "holes", prism));
    }
    return KOSHI_OK;
}

static koshi_status complete_shape(koshi_model *model, koshi_shape *shape) {
    KOSHI_TRY(koshi_assign_material(model, shape->material, koshi_where(shape->origin.node, "material"), shape));
    if (shape->shape == KOSHI_SHAPE_STL)
        return koshi_load_stl(model, shape);
    if (shape->shape == KOSHI_SHAPE_WIRE && shape->radius[0] > 0 && shape->material_number != KOSHI_CONDUCTOR)
        return REFUSE(shape, "radius", "only a metal wire takes a radius; use 'shape: cylinder' for a dielectric rod");
    if (shape->shape == KOSHI_SHAPE_SPHERE && shape->radius[0] != shape->radius[1])
        return REFUSE(shape, "radius", "a sphere has one radius; use 'shape: ellipsoid' with 'radii'");
    return shape->shape == KOSHI_SHAPE_PRISM ? read_polygon(model, shape) : KOSHI_OK;
}

/* Replaces the file's list by one with every copy in it. */
static koshi_status complete_geometry(koshi_model *model) {
    koshi_shape *given = model->geometry.items;
    const int count = model->geometry.count;
    int total;
    KOSHI_TRY(koshi_count_shapes(model, &total));
    model->geometry.count = 0;
    KOSHI_NEW(model->scope.arena, model->geometry.items, total);
    for (int s = 0; s < count; s++) {
        given[s].number = s;
        if (given[s].shape == KOSHI_SHAPE_VOXELS) {
            KOSHI_TRY(koshi_add_voxels(model, &given[s]));
        } else if (given[s].shape >= KOSHI_SHAPE_DXF) {
            KOSHI_TRY((given[s].shape == KOSHI_SHAPE_DXF ? koshi_add_dxf : koshi_add_step)(model, &given[s]));
        } else {
            KOSHI_TRY(complete_shape(model, &given[s]));
            KOSHI_TRY(koshi_move_shape(model, &given[s]));
        }
    }
    koshi_free(model->scope.arena, given);
    return KOSHI_OK;
}

static koshi_status check_places(const koshi_model *model, const char *noun, const koshi_lumped *items, int count) {
    for (const koshi_lumped *item = items; item < items + count; item++) {
        const int near = koshi_given(&item->origin, "at") + koshi_given(&item->origin, "axis");
        const int between = koshi_given(&item->origin, "from") + koshi_given(&item->origin, "to");
        if (!item->is_on_board && (near + between != 2 || near == 1))
            return REFUSE(item, "", "%s has no clear place; give either 'at' and 'axis', or 'from' and 'to'",
                          koshi_name_of(noun, item->name, (int)(item - items)).text);
    }
    return KOSHI_OK;
}

static koshi_status check_port_type(const koshi_model *model, const koshi_lumped *port) {
    const char *stray = koshi_given(&port->origin, "travel")    ? "travel"
                        : koshi_given(&port->origin, "deembed") ? "deembed"
                                                                : NULL;
    if (port->type != KOSHI_PORT_MODE && koshi_given(&port->origin, "modes"))
        return REFUSE(port, "modes",
                      "only a mode port takes 'modes'; write 'type: mode', with the corners of its window");
    if (port->type == KOSHI_PORT_LUMPED)
        return stray ? REFUSE(port, stray, "a lumped port takes no '%s'; add 'type: microstrip', 'waveguide' or 'mode'",
                              stray)
                     : KOSHI_OK;
    if (!koshi_given(&port->origin, "travel") || koshi_given(&port->origin, "at"))
        return REFUSE(port, "type", "this kind of port needs 'from', 'to' and 'travel' (such as +x); give all three");
    if (model->openfdtd)
        return REFUSE(port, "type", "OpenFDTD's rules have lumped ports only; remove 'rules: openfdtd'");
    if (koshi_given(&port->origin, "resistance"))
        return REFUSE(port, "resistance", "this kind of port terminates its line itself; remove 'resistance'");
    return KOSHI_OK;
}

static koshi_status list_each_mode(koshi_model *model) {
    const koshi_lumped *given = model->ports.items;
    const int count = model->ports.count;
    model->ports.items = NULL;
    model->ports.count = 0;
    for (int p = 0; p < count; p++)
        for (int mode = 0; mode < (given[p].type == KOSHI_PORT_MODE ? given[p].modes : 1); mode++) {
            KOSHI_APPEND(model->scope.arena, model->ports.items, model->ports.count, given[p]);
            model->ports.items[model->ports.count - 1].mode = mode;
        }
    return KOSHI_OK;
}

static koshi_status complete_lumped(koshi_model *model) {
    KOSHI_TRY(check_places(model, "port", model->ports.items, model->ports.count));
    KOSHI_TRY(check_places(model, "load", model->loads.items, model->loads.count));
    KOSHI_TRY(check_places(model, "probe", model->probes.items, model->probes.count));
    KOSHI_TRY(koshi_move_lumped(model, &model->ports.items, &model->ports.count));
    KOSHI_TRY(list_each_mode(model));
    KOSHI_TRY(koshi_move_lumped(model, &model->loads.items, &model->loads.count));
    KOSHI_TRY(koshi_move_lumped(model, &model->probes.items, &model->probes.count));
    bool driven = koshi_has_plane_wave(model);
    if (driven && model->ports.count)
        return REFUSE(
            model, "plane_wave",
            "the model has both ports and a plane wave; keep one (a receiving antenna takes a load and a probe)");
    if (driven && !model->openfdtd && model->pulse.origin.node)
        return REFUSE(model, "pulse", "a plane wave has a pulse of its own, fitted to the frequencies; remove 'pulse'");
    KOSHI_TRY(koshi_read_excite(model));
    for (koshi_lumped *port = model->ports.items; port < model->ports.items + model->ports.count; port++) {
        KOSHI_TRY(check_port_type(model, port));
        if (!koshi_given(&port->origin, "resistance") && !model->openfdtd)
            port->resistance = port->impedance;
        driven = driven || port->amplitude != 0;
    }
    if (!driven)
        return REFUSE(model, "ports",
                      "nothing drives the model; add a port (in .ofd, a feed) with an amplitude, or a plane wave");
    for (const koshi_lumped *load = model->loads.items; load < model->loads.items + model->loads.count; load++)
        if (!koshi_given(&load->origin, "resistance") && load->inductance == 0 && load->capacitance == 0)
            return REFUSE(load, "", "this load has no value; give a resistance, an inductance or a capacitance");
    for (int p = 1; p < model->probes.count; p++)
        if (koshi_given(&model->probes.items[p].origin, "travel"))
            return REFUSE(&model->probes.items[p], "travel",
                          "only the first probe takes 'travel'; move this probe to the top");
    return KOSHI_OK;
}

static koshi_status complete_pattern(const koshi_model *model, koshi_output *output) {
    enum { XY = 2, MOST_DIRECTIONS = 20000000 };
    bool has_theta = koshi_given(&output->origin, "theta"), has_phi = koshi_given(&output->origin, "phi");
    if (koshi_given(&output->origin, "cut")) {
        if (has_theta || has_phi)
            return REFUSE(output, "cut", "'cut' already fixes an angle; remove it, or remove 'theta' and 'phi'");
        has_theta = output->cut == XY;
        has_phi = !has_theta;
        output->theta = 90;
        output->phi = output->cut == 0 ? 90 : 0;
    }
    output->form = has_theta ? (has_phi ? KOSHI_PATTERN_DIRECTION : KOSHI_PATTERN_THETA_CUT)
                   : has_phi ? KOSHI_PATTERN_PHI_CUT
                             : KOSHI_PATTERN_SPHERE;
    const bool fixed[2] = {has_theta, has_phi}, sphere = output->form == KOSHI_PATTERN_SPHERE;
    for (int angle = 0; angle < 2; angle++) {
        const double step = output->step[angle] > 0 ? output->step[angle] : sphere ? 5 : 1;
        output->intervals[angle] = fixed[angle] ? 0 : (int)ceil((sphere && angle == 0 ? 180 : 360) / step - 1e-6);
    }
    if ((output->intervals[0] + 1.0) * (output->intervals[1] + 1.0) * output->frequencies.count > MOST_DIRECTIONS)
        return REFUSE(output, "step", "the pattern has over %d points; use a larger step or fewer frequencies",
                      MOST_DIRECTIONS);
    output->decibels = output->decibels || !koshi_given(&output->origin, "decibels");
    return KOSHI_OK;
}

static koshi_status complete_output(const koshi_model *model, koshi_output *output) {
    KOSHI_TRY(koshi_check_output(model, output));
    if (output->frequencies.count == 0)
        output->frequencies = model->field_frequencies;
    if (output->frequencies.count == 0) {
        KOSHI_NEW(model->scope.arena, output->frequencies.values, 1);
        output->frequencies.values[output->frequencies.count++] = default_field_frequency(model);
    }
    if (output->type == KOSHI_FAR_FIELD)
        return complete_pattern(model, output);
    if (output->type == KOSHI_SAR || output->type == KOSHI_SURFACE_CURRENT)
        output->decibels = output->decibels || !koshi_given(&output->origin, "decibels");
    if (output->type == KOSHI_SAR && output->masses.count == 0) {
        KOSHI_APPEND(model->scope.arena, output->masses.values, output->masses.count, 1e-3);
        KOSHI_APPEND(model->scope.arena, output->masses.values, output->masses.count, 1e-2);
    }
    const koshi_node *plane = output->plane.origin.node, *line = output->line.origin.node;
    if (plane && (line || plane->count != 1))
        return REFUSE(output, "plane", "a plane takes one coordinate and no 'line'; write plane: {x: 0}");
    if (line && line->count != 2)
        return REFUSE(output, "line", "a line takes two coordinates; write line: {x: 0, y: 0}");
    if (!koshi_given(&output->origin, "views"))
        output->views = KOSHI_VIEW_FLAT | KOSHI_VIEW_3D;
    return KOSHI_OK;
}

koshi_status koshi_read_varied_model(const koshi_scope *scope, const koshi_node *root, koshi_variation variation,
                                     koshi_model *out) {
    koshi_stackup stackup;
    *out = (koshi_model){.scope = *scope, .variation = variation};
    if (variation.refinement == 0)
        out->variation.refinement = 1;
    KOSHI_TRY(koshi_read_record(scope, &koshi_fdtd_schema, root, out));
    KOSHI_TRY(read_walls(out));
    KOSHI_TRY(find_band(out));
    KOSHI_TRY(koshi_read_board(out, &stackup));
    KOSHI_TRY(complete_lumped(out));
    KOSHI_TRY(check_mesh(out));
    KOSHI_TRY(koshi_complete_materials(out));
    KOSHI_TRY(complete_geometry(out));
    KOSHI_TRY(koshi_add_board_shapes(out, &stackup));
    KOSHI_TRY(koshi_read_measured(out));
    for (int o = 0; o < out->outputs.count; o++)
        KOSHI_TRY(complete_output(out, &out->outputs.items[o]));
    return KOSHI_OK;
}
