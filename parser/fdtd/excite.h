/* The `excite` key: which ports are driven, and whether in turn. */
#ifndef KOSHI_PARSER_FDTD_EXCITE_H
#define KOSHI_PARSER_FDTD_EXCITE_H

#include "parser/fdtd/model.h"

extern const char *const koshi_excite_words[];

/* Once the ports have been repeated. Sets `together`, and takes the amplitude from each port that a list leaves out. */
koshi_status koshi_read_excite(koshi_model *model);

#endif
