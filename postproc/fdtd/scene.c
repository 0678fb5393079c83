#include "postproc/fdtd/scene.h"

#include "common/embedded.h"
#include "postproc/fdtd/chart.h"
#include "postproc/fdtd/currents.h"
#include "postproc/fdtd/draw_maps.h"
#include "postproc/fdtd/draw_patterns.h"
#include "postproc/fdtd/patterns.h"
#include "postproc/files/json.h"

KOSHI_EMBEDDED(viewer_js);

enum { MOST_FACETS = 150000, MOST_VIEWS = 24, MOST_FREQUENCIES = 6, MOST_POINTS = 100 /* along a side of a view */ };

/* Bulk numbers go as one string: they need few digits, and no indentation. */
static void add_packed(koshi_json *json, const char *key, koshi_text *numbers) {
    koshi_json_text(json, key, numbers->data ? numbers->data : "");
    json->text.failed = json->text.failed || numbers->failed;
    koshi_free(numbers->arena, numbers->data);
    *numbers = (koshi_text){.arena = numbers->arena};
}

static void add_colour(koshi_json *json, const char *key, const uint8_t colour[3]) {
    koshi_json_numbers(json, key, (double[]){colour[0], colour[1], colour[2]}, 3);
}

static void pack_box(koshi_text *numbers, int kind, const int low[3], const int high[3]) {
    koshi_append(numbers, "%d %d %d %d %d %d %d ", kind, low[0], low[1], low[2], high[0], high[1], high[2]);
}

static void pack_edges(koshi_text *numbers, int kind, const koshi_edge_row *edges) {
    int high[3] = {edges->at[0], edges->at[1], edges->at[2]};
    high[edges->axis] += edges->count;
    pack_box(numbers, kind, edges->at, high);
}

static void add_model(koshi_json *json, const koshi_model *model, const koshi_recording *recording) {
    const koshi_outline *outline = recording->outline;
    koshi_text numbers = {.arena = json->text.arena};
    koshi_json_open(json, "nodes", '[');
    for (int a = 0; a < 3; a++)
        koshi_json_numbers(json, NULL, recording->mesh.axes[a].nodes, (size_t)recording->mesh.axes[a].cells + 1);
    koshi_json_close(json, ']');
    koshi_json_open(json, "materials", '[');
    for (int m = 0; m < model->materials.count; m++) {
        uint8_t colour[3];
        koshi_material_colour(m, colour);
        koshi_json_open(json, NULL, '{');
        koshi_json_text(json, "name", model->materials.items[m].origin.name);
        add_colour(json, "colour", colour);
        koshi_json_close(json, '}');
    }
    koshi_json_close(json, ']');
    for (int f = 0; f < outline->count && f < MOST_FACETS; f++)
        pack_box(&numbers, outline->facets[f].material, outline->facets[f].low, outline->facets[f].high);
    add_packed(json, "facets", &numbers);
    for (int n = 0; n < recording->ports.count; n++)
        pack_edges(&numbers, 0, &recording->ports.items[n].edges);
    for (int n = 0; n < recording->loads.count; n++)
        pack_edges(&numbers, 1, &recording->loads.items[n]);
    for (int n = 0; n < recording->probes.count; n++)
        pack_edges(&numbers, 2, &recording->probes.items[n]);
    add_packed(json, "gaps", &numbers);
}

static void open_view(koshi_json *json, const char *label, const char *quantity, const double range[2],
                      koshi_palette palette) {
    koshi_json_open(json, NULL, '{');
    koshi_json_text(json, "label", label);
    koshi_json_text(json, "quantity", quantity);
    koshi_json_numbers(json, "range", range, 2);
    koshi_json_open(json, "palette", '[');
    for (int stop = 0; stop <= 6; stop++) {
        uint8_t colour[3];
        koshi_scale_colour(palette, stop / 6.0, colour);
        add_colour(json, NULL, colour);
    }
    koshi_json_close(json, ']');
}

/* Sample `n` of at most MOST_POINTS + 1 from 0 to `last`, both included; -1 past the end. */
static int thinned(int n, int last) {
    const int step = (last + MOST_POINTS - 1) / MOST_POINTS;
    return (n - 1) * step >= last ? -1 : koshi_min(n * step, last);
}

/* A view is a grid of points, each with its place and its share of the scale. */
static void add_pattern(koshi_json *json, const koshi_answers *answers, const koshi_far_pattern *pattern, int frequency,
                        int polarisation) {
    const koshi_output *output = pattern->output;
    const koshi_plot_axis axis = koshi_pattern_axis(pattern);
    char label[160];
    snprintf(label, sizeof label,
             pattern->run == KOSHI_WEIGHTED_RUN  ? "Pattern at %s, %s, weighted"
             : answers->recording->run_count > 1 ? "Pattern at %s, %s, port %d"
                                                 : "Pattern at %s, %s",
             koshi_with_prefix(output->frequencies.values[frequency], "Hz").text,
             koshi_polarisation_names[polarisation], koshi_excited_port(answers, pattern->run));
    open_view(json, label, koshi_pattern_label(answers, output).text, (double[]){axis.min, axis.max}, KOSHI_HEAT);
    koshi_text numbers = {.arena = json->text.arena};
    const double scale = koshi_shown_scale(pattern, frequency);
    int rows = 0;
    for (int t; (t = thinned(rows, output->intervals[0])) >= 0; rows++)
        for (int column = 0, p; (p = thinned(column, output->intervals[1])) >= 0; column++) {
            const koshi_direction *d = &pattern->directions[(size_t)frequency * pattern->count +
                                                            (size_t)t * (size_t)(output->intervals[1] + 1) + (size_t)p];
            const double share = fmin(
                1, fmax(0, (koshi_shown_power(pattern, scale, d, polarisation) - axis.min) / (axis.max - axis.min)));
            double basis[3][3];
            koshi_spherical_basis(d->theta, d->phi, basis);
            koshi_append(&numbers, "%.3f %.3f %.3f %.3f ", share * basis[0][0], share * basis[0][1],
                         share * basis[0][2], share);
        }
    koshi_json_number(json, "rows", rows);
    koshi_json_number(json, "objectSize", output->object_size);
    add_packed(json, "points", &numbers);
    koshi_json_close(json, '}');
}

static void add_plane(koshi_json *json, const koshi_mesh *mesh, const koshi_field_map *map, int normal, int frequency) {
    const int v = koshi_other_axis(normal, 0), w = koshi_other_axis(normal, 1),
              last[2] = {map->high[v] - map->low[v], map->high[w] - map->low[w]};
    double range[2];
    koshi_shown_range(map, frequency, range);
    char label[160];
    snprintf(label, sizeof label, "Near field %d at %s, %s", map->number,
             koshi_node_label(mesh, normal, map->low[normal]).text,
             koshi_with_prefix(map->output->frequencies.values[frequency], "Hz").text);
    open_view(json, label, koshi_field_label(map->output).text, range, map->output->grey ? KOSHI_GREY : KOSHI_HEAT);
    koshi_text numbers = {.arena = json->text.arena};
    int rows = 0;
    for (int i; (i = thinned(rows, last[0])) >= 0; rows++)
        for (int column = 0, j; (j = thinned(column, last[1])) >= 0; column++) {
            for (int a = 0; a < 3; a++)
                koshi_append(&numbers, "%.6g ", mesh->axes[a].nodes[map->low[a] + (a == v ? i : a == w ? j : 0)]);
            const double value = koshi_shown_field(map, frequency, (size_t)i * (size_t)(last[1] + 1) + (size_t)j);
            koshi_append(&numbers, "%.3f ", fmin(1, fmax(0, (value - range[0]) / (range[1] - range[0]))));
        }
    koshi_json_number(json, "rows", rows);
    add_packed(json, "points", &numbers);
    koshi_json_close(json, '}');
}

/* A view of faces or wires, each with its level of the scale. */
static koshi_status add_currents(koshi_json *json, const koshi_answers *answers, const koshi_current_map *map,
                                 int frequency, bool of_wires, int *room) {
    enum { LEVELS = 100 };
    koshi_current_picture picture;
    KOSHI_TRY(koshi_picture_currents(answers, map, frequency, of_wires, LEVELS + 1, &picture));
    *room -= picture.facets.count;
    if (picture.facets.count > 0 && *room >= 0) {
        char label[160];
        snprintf(label, sizeof label, answers->recording->run_count > 1 ? "%s at %s, port %d" : "%s at %s",
                 picture.title, koshi_with_prefix(map->output->frequencies.values[frequency], "Hz").text,
                 koshi_excited_port(answers, map->run));
        open_view(json, label, picture.quantity, picture.range, KOSHI_HEAT);
        koshi_text numbers = {.arena = json->text.arena};
        for (const koshi_facet *facet = picture.facets.items; facet < picture.facets.items + picture.facets.count;
             facet++)
            pack_box(&numbers, facet->material, facet->low, facet->high);
        koshi_json_number(json, "levels", LEVELS);
        add_packed(json, "facets", &numbers);
        koshi_json_close(json, '}');
    }
    koshi_free(answers->arena, picture.facets.items);
    return KOSHI_OK;
}

static koshi_status add_current_views(koshi_json *json, const koshi_answers *answers) {
    int room = 2 * MOST_FACETS;
    for (int m = 0; m < answers->currents.count && m < MOST_VIEWS; m++) {
        const koshi_current_map *map = &answers->currents.items[m];
        const int count = map->output->views & KOSHI_VIEW_3D ? map->output->frequencies.count : 0;
        for (int view = 0; view < 2 * count && room > 0; view++)
            if (koshi_is_shown(view / 2, count, MOST_FREQUENCIES))
                KOSHI_TRY(add_currents(json, answers, map, view / 2, view % 2, &room));
    }
    return KOSHI_OK;
}

static void add_views(koshi_json *json, const koshi_answers *answers) {
    int room = MOST_VIEWS;
    for (const koshi_far_pattern *pattern = answers->patterns; pattern < answers->patterns + answers->pattern_count;
         pattern++)
        for (int f = 0; pattern->output->form == KOSHI_PATTERN_SPHERE && f < pattern->output->frequencies.count; f++)
            for (int p = 0;
                 p < KOSHI_POLARISATIONS && koshi_is_shown(f, pattern->output->frequencies.count, MOST_FREQUENCIES);
                 p++)
                if ((pattern->output->components >> p & 1) && room-- > 0)
                    add_pattern(json, answers, pattern, f, p);
    room = MOST_VIEWS;
    for (const koshi_field_map *map = answers->maps; map < answers->maps + answers->map_count; map++) {
        const koshi_facet box = {
            0, {map->low[0], map->low[1], map->low[2]}, {map->high[0], map->high[1], map->high[2]}};
        const int normal = box.low[0] == box.high[0] ? 0 : box.low[1] == box.high[1] ? 1 : 2;
        for (int f = 0;
             koshi_flat_axes(&box) == 1 && (map->output->views & KOSHI_VIEW_3D) && f < map->output->frequencies.count;
             f++)
            if (koshi_is_shown(f, map->output->frequencies.count, MOST_FREQUENCIES) && room-- > 0)
                add_plane(json, &answers->recording->mesh, map, normal, f);
    }
}

koshi_status koshi_add_viewer(const koshi_model *model, const koshi_recording *recording, const koshi_answers *answers,
                              koshi_report *report) {
    const koshi_outline *outline = recording->outline;
    koshi_json json = {.text.arena = report->folder->arena};
    koshi_append(&json.text, "<div class=\"viewer\"></div>\n<script type=\"application/json\" id=\"scene\">");
    koshi_json_open(&json, NULL, '{');
    add_model(&json, model, recording);
    koshi_json_open(&json, "views", '[');
    if (answers) {
        add_views(&json, answers);
        KOSHI_TRY(add_current_views(&json, answers));
    }
    koshi_json_close(&json, ']');
    koshi_json_close(&json, '}');
    koshi_append(&json.text, "</script>\n<script>\n%s</script>", koshi_embedded_viewer_js);
    KOSHI_TRY(koshi_text_status(&json.text));
    koshi_report_markup(report, json.text.data);
    if (outline->count > MOST_FACETS)
        koshi_report_paragraph(report, "The view shows only the first %d of %d faces; geometry.vtu has them all.",
                               MOST_FACETS, outline->count);
    return KOSHI_OK;
}
