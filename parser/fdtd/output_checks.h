/* Whether a model has the ports and the band that an output is worked out from. */
#ifndef KOSHI_PARSER_FDTD_OUTPUT_CHECKS_H
#define KOSHI_PARSER_FDTD_OUTPUT_CHECKS_H

#include "parser/fdtd/model.h"

koshi_status koshi_check_output(const koshi_model *model, const koshi_output *output);

#endif
