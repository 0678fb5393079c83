/* The formats that koshi_set and koshi_add take: YAML with places for numbers, texts and arrays. */
#ifndef KOSHI_DATALIB_TEMPLATE_H
#define KOSHI_DATALIB_TEMPLATE_H

#include "datalib/tree.h"

#include <stdarg.h>

/* Takes its values from `arguments`, and lists the arrays among them in `adopter`. If `arguments` is NULL, `adopter`
 * has the arrays already. */
koshi_status koshi_parse_template(koshi_adopter *adopter, const char *format, va_list *arguments,
                                  const koshi_node **out);

#endif
