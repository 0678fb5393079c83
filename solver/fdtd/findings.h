/* What a search or a refinement found. `koshi post` has only the last model's recording, so it cannot work that out
 * again, and carries it over from the folder's summary. */
#ifndef KOSHI_SOLVER_FDTD_FINDINGS_H
#define KOSHI_SOLVER_FDTD_FINDINGS_H

#include "parser/fdtd/model.h"
#include "solver/job.h"

/* Nodes of the summary. All are NULL in the folder of a plain run. */
typedef struct {
    const koshi_node *search, *refinement, *warnings;
} koshi_findings;

koshi_status koshi_recall_findings(const koshi_job *job, koshi_findings *out);

/* Starts the report with the study's section. */
koshi_status koshi_report_findings(koshi_job *job, const koshi_model *model, const koshi_findings *findings);

/* Gives those of the study's warnings that have not been given again by now. */
void koshi_repeat_warnings(koshi_diagnostics *diag, const koshi_findings *findings);

/* Likewise for all that the folder's summary has, and for one as it was printed. */
koshi_status koshi_repeat_summary_warnings(const koshi_job *job);
void koshi_repeat_warning(koshi_diagnostics *diag, const char *whole);

koshi_summary_fields koshi_add_findings; /* is given the koshi_findings */

/* A number of a summary; NaN for null, or for no node. */
double koshi_stored_number(const koshi_node *node);

#endif
