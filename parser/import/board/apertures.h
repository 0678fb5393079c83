/* Gerber's standard apertures and aperture macros, drawn round the origin. */
#ifndef KOSHI_PARSER_IMPORT_BOARD_APERTURES_H
#define KOSHI_PARSER_IMPORT_BOARD_APERTURES_H

#include "parser/import/pen.h"

typedef struct {
    const char *name, *body; /* its statements, each ending in '*' */
} koshi_macro;

typedef KOSHI_LIST(koshi_macro) koshi_macros;

typedef struct {
    koshi_drawing marks;
    double diameter; /* of a circle; otherwise negative */
    bool is_block;
} koshi_aperture;

/* `definition` is what follows the D code, such as "R,1.2X0.5". `unit` is the file's, in millimetres. The pen is left
 * as it was, but for its count of corners. */
koshi_status koshi_make_aperture(koshi_pen *pen, const koshi_macros *macros, const char *definition, double unit,
                                 koshi_aperture *out);

/* Digits with a sign and a point, but no exponent and no hexadecimal, which "0X1" is not. Leaves `at` after them. */
double koshi_read_plain_number(const char **at);

#endif
