#include "postproc/report/pointer.h"

#include "common/embedded.h"
#include "postproc/files/json.h"

#include <string.h>

KOSHI_EMBEDDED(pointer_js);

bool koshi_suits_pointer(const koshi_plot *plot) {
    enum { MOST_POINTS = 40000, MARKER_COST = 5 }; /* a marker is an element of its own */
    size_t points = 0;
    for (int s = 0; s < plot->series_count; s++)
        points += plot->series[s].count *
                  (plot->series[s].style == KOSHI_LINE || plot->series[s].style == KOSHI_DASHES ? 1 : MARKER_COST);
    return points > 0 && points <= MOST_POINTS && !plot->background;
}

/* As one string, which takes a third of the room of a list. */
static void add_column(koshi_json *json, const double *values, size_t count, int digits) {
    koshi_text text = {.arena = json->text.arena};
    for (size_t p = 0; p < count; p++)
        koshi_append(&text, "%s%.*g", p ? " " : "", digits, values[p]);
    koshi_json_text(json, NULL, text.data ? text.data : "");
    json->text.failed = json->text.failed || text.failed;
    koshi_free(text.arena, text.data);
}

void koshi_append_plot_data(koshi_text *html, const koshi_plot *plot) {
    koshi_json json = {.text.arena = html->arena};
    int readings = 0;
    koshi_json_open(&json, NULL, '{');
    koshi_json_open(&json, "labels", '[');
    koshi_json_text(&json, NULL, plot->x.label ? plot->x.label : "x");
    koshi_json_text(&json, NULL, plot->y.label ? plot->y.label : "y");
    for (; readings < KOSHI_MOST_READINGS && plot->readings[readings]; readings++)
        koshi_json_text(&json, NULL, plot->readings[readings]);
    koshi_json_close(&json, ']');
    koshi_json_numbers(&json, "logarithmic", (double[]){plot->x.logarithmic, plot->y.logarithmic}, 2);
    koshi_json_open(&json, "series", '[');
    for (const koshi_series *series = plot->series; series < plot->series + plot->series_count; series++) {
        const int digits = series->count > 2000 ? 6 : 10;
        koshi_json_open(&json, NULL, '{');
        koshi_json_text(&json, "label", series->label ? series->label : "");
        koshi_json_text(&json, "colour", koshi_series_colour(series));
        koshi_json_text(&json, "mark",
                        series->style == KOSHI_DASHES                      ? "\u254d"
                        : series->style == KOSHI_BAND                      ? "\u25a0"
                        : series->style == KOSHI_LINE && series->count > 1 ? "\u2501"
                                                                           : "\u25cf");
        koshi_json_open(&json, "columns", '[');
        add_column(&json, series->x, series->count, digits);
        add_column(&json, series->y, series->count, digits);
        for (int r = 0; series->readings && r < readings; r++)
            add_column(&json, series->readings + (size_t)r * series->count, series->count, digits);
        koshi_json_close(&json, ']');
        koshi_json_close(&json, '}');
    }
    koshi_json_close(&json, ']');
    koshi_json_close(&json, '}');
    koshi_append(html, "<script type=\"application/json\">%s</script>", json.text.data ? json.text.data : "");
    html->failed = html->failed || json.text.failed;
    koshi_free(html->arena, json.text.data);
}

bool koshi_append_drawing(koshi_text *html, const char *svg) {
    static const char closing[] = "</svg>";
    const char *start = strstr(svg, "<svg"), *end = start ? strstr(start, closing) : NULL;
    if (!end)
        return false;
    const char *frame = end + strlen(closing) + strspn(end + strlen(closing), "\r\n");
    const int length = (int)strspn(frame, "0123456789+-.e ");
    if (frame[length] != '\n' && frame[length] != '\r')
        return false;
    koshi_append(html, "<template data-frame=\"%.*s\">", length, frame);
    koshi_append_bytes(html, start, (size_t)(end - start));
    koshi_append(html, "%s</template>", closing);
    return true;
}

void koshi_append_pointer_script(koshi_text *html) {
    koshi_append(html, "<script>\n%s</script>\n", koshi_embedded_pointer_js);
}
