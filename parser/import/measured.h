/* The key `measured`: S-parameters to draw beside the results. */
#ifndef KOSHI_PARSER_IMPORT_MEASURED_H
#define KOSHI_PARSER_IMPORT_MEASURED_H

#include "parser/fdtd/model.h"

koshi_status koshi_read_measured(koshi_model *model);

#endif
