/* Warns of what should not be trusted in a fit that has been judged. */
#ifndef KOSHI_POSTPROC_FIT_WARNINGS_H
#define KOSHI_POSTPROC_FIT_WARNINGS_H

#include "postproc/fit/results.h"

void koshi_warn_of_fit(const koshi_fit_results *results);

#endif
