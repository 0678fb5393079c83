/* Which of a board's layers a Gerber file draws. */
#ifndef KOSHI_PARSER_IMPORT_BOARD_ROLES_H
#define KOSHI_PARSER_IMPORT_BOARD_ROLES_H

#include "parser/import/board/design.h"

/* Inner copper has the numbers from 1 up to the bottom's, in its order. The masks and the outline have those of their
 * drawings. */
enum {
    KOSHI_ROLE_TOP = 0,
    KOSHI_ROLE_BOTTOM = KOSHI_MOST_COPPER - 1,
    KOSHI_ROLE_DRILL = KOSHI_DRAWINGS,
    KOSHI_ROLE_NONE,
    KOSHI_ROLE_UNKNOWN
};

/* By a FileFunction attribute, such as "Copper,L4,Bot". Raises `copper_count` to the number of layers that it shows. */
int koshi_role_of_function(const char *function, int *copper_count);

/* By the names and endings that CAD programs use. */
int koshi_role_of_name(const char *name, bool *is_negative);

/* By a layer's name, `drill` or `none`. */
int koshi_role_of_word(const char *word);

#endif
