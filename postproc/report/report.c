#include "postproc/report/report.h"

#include "common/embedded.h"
#include "common/numbers.h"
#include "common/parallel.h"
#include "common/process.h"
#include "postproc/report/pointer.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

KOSHI_EMBEDDED(report_css);

typedef enum { MARKUP, FACT, ROW, FIGURE } item_kind;

typedef struct koshi_report_item {
    item_kind kind;
    koshi_text html;      /* of a figure: its caption */
    const char *file;     /* FIGURE */
    const char *fallback; /* FIGURE */
    koshi_text script;    /* FIGURE, when gnuplot is to draw it */
    const char *drawing;  /* FIGURE: the SVG file that passes through the folder, if the pointer can read the plot */
    koshi_text data;      /* with that: the plot's numbers, and then the drawing */
} report_item;

static void escape(koshi_text *html, const char *text, size_t count) {
    for (const char *end = text + count; text < end;) {
        const int length = koshi_utf8_length(text);
        if (length == 0 || strchr("&<>\"'", *text))
            koshi_append(html, "&#%d;", length ? *text : 0xfffd);
        else
            koshi_append_bytes(html, text, (size_t)length);
        text += length ? length : 1;
    }
}

static void element(koshi_text *html, const char *tag, const char *text) {
    koshi_append(html, "<%s>", tag);
    escape(html, text, strlen(text));
    koshi_append(html, "</%.*s>", (int)strcspn(tag, " "), tag);
}

/* NULL once memory has run out. */
static report_item *add_item(koshi_report *report, item_kind kind) {
    koshi_arena *arena = report->folder->arena;
    report_item *items = koshi_reserve(arena, report->items, (size_t)report->item_count + 1, sizeof *items);
    if (!items) {
        report->status = KOSHI_ENOMEM;
        return NULL;
    }
    report->items = items;
    items[report->item_count] =
        (report_item){.kind = kind, .html.arena = arena, .script.arena = arena, .data.arena = arena};
    return &items[report->item_count++];
}

#define FORMAT_ARGUMENTS(text, format)                                                                                 \
    char text[2048]; /* NOLINT(bugprone-macro-parentheses): a declaration */                                           \
    va_list arguments;                                                                                                 \
    va_start(arguments, format);                                                                                       \
    vsnprintf(text, sizeof(text), format, arguments);                                                                  \
    va_end(arguments)

void koshi_report_section(koshi_report *report, const char *heading) {
    report_item *item = add_item(report, MARKUP);
    if (item)
        element(&item->html, "h2", heading);
}

void koshi_report_paragraph(koshi_report *report, const char *format, ...) {
    FORMAT_ARGUMENTS(text, format);
    report_item *item = add_item(report, MARKUP);
    if (item)
        element(&item->html, "p", text);
}

void koshi_report_fact(koshi_report *report, const char *label, const char *format, ...) {
    FORMAT_ARGUMENTS(text, format);
    report_item *item = add_item(report, FACT);
    if (!item)
        return;
    koshi_append(&item->html, "<div>");
    element(&item->html, "dt", label);
    element(&item->html, "dd", text);
    koshi_append(&item->html, "</div>");
}

void koshi_report_row(koshi_report *report, const char *format, ...) {
    FORMAT_ARGUMENTS(text, format);
    const bool heads = report->item_count == 0 || report->items[report->item_count - 1].kind != ROW;
    report_item *item = add_item(report, ROW);
    if (!item)
        return;
    koshi_append(&item->html, "<tr>");
    for (char *cell = text, *tab = text; tab; cell = tab ? tab + 1 : NULL) {
        tab = strchr(cell, '\t');
        if (tab)
            *tab = '\0';
        element(&item->html, heads ? "th" : "td", cell);
    }
    koshi_append(&item->html, "</tr>");
}

void koshi_report_markup(koshi_report *report, const char *html) {
    report_item *item = add_item(report, MARKUP);
    if (item)
        koshi_append(&item->html, "%s", html);
}

bool koshi_is_shown(int index, int count, int most) {
    if (count <= most)
        return true;
    const double spacing = (count - 1.0) / (most - 1);
    return lround(round(index / spacing) * spacing) == index;
}

static const char *picture_file(koshi_report *report, const char *name) {
    const char *file = koshi_format(report->folder->arena, "%s.png", name);
    if (!file)
        report->status = KOSHI_ENOMEM;
    return file;
}

void koshi_report_picture(koshi_report *report, const char *name, const char *caption) {
    report_item *item = add_item(report, FIGURE);
    if (!item)
        return;
    item->file = picture_file(report, name);
    if (caption)
        element(&item->html, "figcaption", caption);
}

void koshi_report_plot(koshi_report *report, const char *name, const koshi_plot *plot, const char *caption) {
    if (!report->with_plots)
        return;
    koshi_report_picture(report, name, caption);
    char output[256];
    snprintf(output, sizeof output, "%s.png" KOSHI_PARTIAL_ENDING, name);
    if (report->status != KOSHI_OK)
        return;
    report_item *item = &report->items[report->item_count - 1];
    koshi_plot_commands(&item->script, plot, output);
    if (!koshi_suits_pointer(plot))
        return;
    snprintf(output, sizeof output, "%s.svg" KOSHI_PARTIAL_ENDING, name);
    koshi_svg_commands(&item->script, plot, output);
    koshi_append_plot_data(&item->data, plot);
    if (!(item->drawing = koshi_format(report->folder->arena, "%s.svg", name)))
        report->status = KOSHI_ENOMEM;
}

void koshi_report_fallback(koshi_report *report, const char *name) {
    if (report->with_plots && report->status == KOSHI_OK)
        report->items[report->item_count - 1].fallback = picture_file(report, name);
}

/* A share of the plots, drawn by one gnuplot process. */
typedef struct {
    const char *folder;
    koshi_text script;
    int exit_status;
    char output[400];
} gnuplot_run;

static void run_gnuplot(void *context, int64_t index, int thread) {
    (void)thread;
    gnuplot_run *run = (gnuplot_run *)context + index;
    const char *const arguments[] = {"gnuplot", "--default-settings", NULL};
    run->exit_status = koshi_run_program(arguments, run->folder, run->script.data, run->output, sizeof run->output);
}

/* Gives a drawn plot its final name, or else falls back. */
static koshi_status collect_plot(koshi_report *report, report_item *item, bool run_succeeded, bool *drawn) {
    koshi_arena *arena = report->folder->arena;
    const char *partial = koshi_format(arena, "%s/%s" KOSHI_PARTIAL_ENDING, report->folder->path, item->file);
    KOSHI_NEED(partial);
    /* gnuplot does not report a full disk, so look for the chunk that ends a PNG file. */
    char ending[8] = "";
    FILE *file = koshi_open_file(partial, "rb");
    *drawn = file && fseek(file, -8, SEEK_END) == 0 && fread(ending, 1, 8, file) == 8 && memcmp(ending, "IEND", 4) == 0;
    if (file)
        fclose(file);
    *drawn = *drawn && run_succeeded;
    if (*drawn)
        return koshi_folder_install_plot(report->folder, item->file);
    koshi_remove_file(partial);
    item->file = item->fallback;
    return KOSHI_OK;
}

/* Moves a plot's SVG from the folder into its item. Without it, the page has the picture alone. */
static koshi_status collect_drawing(koshi_report *report, report_item *item, bool drawn) {
    koshi_arena *arena = report->folder->arena;
    const char *partial = koshi_format(arena, "%s/%s" KOSHI_PARTIAL_ENDING, report->folder->path, item->drawing);
    KOSHI_NEED(partial);
    koshi_text svg = {0};
    const bool is_there = drawn && koshi_inspect_path(partial) == KOSHI_PATH_FILE;
    const koshi_status status = is_there ? koshi_read_file(arena, partial, SIZE_MAX, KOSHI_NOWHERE, &svg) : KOSHI_OK;
    koshi_remove_file(partial);
    KOSHI_TRY(status);
    if (!svg.data || !koshi_append_drawing(&item->data, svg.data))
        item->drawing = NULL;
    koshi_free(arena, svg.data);
    return koshi_text_status(&item->data);
}

static koshi_status draw_plots(koshi_report *report) {
    enum { MOST_RUNS = 8 };
    gnuplot_run runs[MOST_RUNS];
    const int run_count = koshi_min(MOST_RUNS, koshi_processor_count());
    for (int r = 0; r < MOST_RUNS; r++)
        runs[r] = (gnuplot_run){.folder = report->folder->path, .script.arena = report->folder->arena};
    int plots = 0;
    for (report_item *item = report->items; item < report->items + report->item_count; item++) {
        KOSHI_TRY(koshi_text_status(&item->script));
        if (!item->script.data)
            continue;
        koshi_text *script = &runs[plots++ % run_count].script;
        KOSHI_TRY(koshi_folder_claim(report->folder, item->file));
        KOSHI_TRY(item->drawing ? koshi_folder_claim(report->folder, item->drawing) : KOSHI_OK);
        koshi_append_bytes(script, item->script.data, item->script.length);
        KOSHI_TRY(koshi_text_status(script));
    }
    koshi_parallel_for(run_count, koshi_min(plots, run_count), run_gnuplot, runs);

    const gnuplot_run *failed = NULL;
    plots = 0;
    for (report_item *item = report->items; item < report->items + report->item_count; item++)
        if (item->script.data) {
            const gnuplot_run *run = &runs[plots++ % run_count];
            bool drawn;
            KOSHI_TRY(collect_plot(report, item, run->exit_status >= 0, &drawn));
            KOSHI_TRY(item->drawing ? collect_drawing(report, item, drawn) : KOSHI_OK);
            failed = drawn ? failed : run;
        }
    koshi_diagnostics *diag = report->folder->arena->diag;
    if (failed && failed->exit_status == KOSHI_PROGRAM_MISSING)
        koshi_warn(diag, KOSHI_NOWHERE,
                   "gnuplot is missing, so the numbers were written without plots; install it "
                   "(apt install gnuplot-nox) to get them");
    else if (failed)
        koshi_warn(diag, KOSHI_NOWHERE,
                   "gnuplot failed, so plots are missing, but the numbers were written; it said: %s",
                   failed->output[0] ? failed->output : "nothing");
    return KOSHI_OK;
}

static koshi_status append_figure(koshi_report *report, const report_item *item, koshi_text *page) {
    koshi_arena *arena = report->folder->arena;
    koshi_text picture;
    const char *path = koshi_format(arena, "%s/%s", report->folder->path, item->file);
    KOSHI_NEED(path);
    KOSHI_TRY(koshi_read_file(arena, path, SIZE_MAX, KOSHI_NOWHERE, &picture));
    koshi_append(page, "<figure><div class=\"plot\"><img alt=\"%s\" src=\"data:image/png;base64,", item->file);
    koshi_append_base64(page, picture.data, picture.length);
    koshi_append(page, "\">%s</div>%s</figure>\n", item->drawing ? item->data.data : "",
                 item->html.data ? item->html.data : "");
    koshi_free(arena, picture.data);
    return KOSHI_OK;
}

static koshi_status append_items(koshi_report *report, koshi_text *page) {
    static const char *const opening[] = {"", "<dl>", "<div class=\"table\"><table>", "<div class=\"figures\">"};
    static const char *const closing[] = {"", "</dl>", "</table></div>", "</div>"};
    item_kind group = MARKUP;
    bool has_drawings = false;
    for (const report_item *item = report->items; item < report->items + report->item_count; item++) {
        KOSHI_TRY(koshi_text_status(&item->html));
        if (item->kind != group)
            koshi_append(page, "%s\n%s", closing[group], opening[item->kind]);
        group = item->kind;
        has_drawings = has_drawings || item->drawing;
        if (item->kind != FIGURE)
            koshi_append(page, "%s\n", item->html.data);
        else if (item->file)
            KOSHI_TRY(append_figure(report, item, page));
    }
    koshi_append(page, "%s\n", closing[group]);
    if (has_drawings)
        koshi_append_pointer_script(page);
    return KOSHI_OK;
}

koshi_status koshi_report_write(koshi_report *report, const char *title, const char *subtitle, const char *input) {
    enum { LONGEST_INPUT_SHOWN = 100000 };
    KOSHI_TRY(report->status);
    KOSHI_TRY(draw_plots(report));
    koshi_text page = {.arena = report->folder->arena};
    koshi_append(&page, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                        "<link rel=\"icon\" href=\"data:,\">\n");
    element(&page, "title", title);
    koshi_append(&page, "\n<style>\n%s</style></head>\n<body><main>\n", koshi_embedded_report_css);
    element(&page, "h1", title);
    element(&page, "p class=\"subtitle\"", subtitle);
    const koshi_diagnostics *diag = report->folder->arena->diag;
    for (int w = 0; w < diag->warning_count; w++)
        element(&page, "p class=\"warning\"", diag->warnings[w]);
    KOSHI_TRY(append_items(report, &page));
    if (input && strlen(input) <= LONGEST_INPUT_SHOWN) {
        koshi_append(&page, "<details><summary>Input file</summary>");
        element(&page, "pre", input);
        koshi_append(&page, "</details>\n");
    }
    koshi_append(&page, "</main></body></html>\n");
    return koshi_folder_write(report->folder, "report.html", &page);
}
