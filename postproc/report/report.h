/* report.html: one page that needs no other file. Add to it in reading order; a failure is remembered until
 * koshi_report_write. All text arguments are plain text, except in koshi_report_markup. */
#ifndef KOSHI_POSTPROC_REPORT_REPORT_H
#define KOSHI_POSTPROC_REPORT_REPORT_H

#include "postproc/files/folder.h"
#include "postproc/report/plot.h"

/* Start from {.folder = ..., .with_plots = ...}. */
typedef struct {
    koshi_folder *folder;
    bool with_plots;
    struct koshi_report_item *items;
    int item_count;
    koshi_status status;
} koshi_report;

void koshi_report_section(koshi_report *report, const char *heading);
void koshi_report_paragraph(koshi_report *report, const char *format, ...) KOSHI_PRINTF(2);

/* A headline number. Facts that follow one another form a row of cards. */
void koshi_report_fact(koshi_report *report, const char *label, const char *format, ...) KOSHI_PRINTF(3);

/* Cells are separated by tabs. Rows that follow one another form a table, headed by the first. */
void koshi_report_row(koshi_report *report, const char *format, ...) KOSHI_PRINTF(2);

/* Draws NAME.png, unless plots are off. `name` is koshi's own word, never the user's; `caption` may be NULL. */
void koshi_report_plot(koshi_report *report, const char *name, const koshi_plot *plot, const char *caption);

/* Shows NAME.png, which is already in the folder. */
void koshi_report_picture(koshi_report *report, const char *name, const char *caption);

/* Shows NAME.png in place of the plot just added, if gnuplot cannot draw that. */
void koshi_report_fallback(koshi_report *report, const char *name);

void koshi_report_markup(koshi_report *report, const char *html);

/* Of a long list only an even spread of `most` is shown, with both its ends. */
bool koshi_is_shown(int index, int count, int most);

/* Runs gnuplot and writes the page, with the warnings so far at its top and the input at its end. */
koshi_status koshi_report_write(koshi_report *report, const char *title, const char *subtitle, const char *input);

#endif
