/* What a fit says on the screen, in the report and in summary.json. */
#ifndef KOSHI_POSTPROC_FIT_SUMMARY_H
#define KOSHI_POSTPROC_FIT_SUMMARY_H

#include "postproc/fit/results.h"

koshi_status koshi_report_fit(const koshi_fit_results *results, koshi_report *report, koshi_text *headline);

/* A koshi_summary_fields, whose context is the results. */
void koshi_summarise_fit(koshi_json *json, const void *context);

#endif
