/* Draws KiCad's graphics and pads. Its numbers have y downwards, which the pen's placement turns over. A fault is kept
 * as the pen's status. */
#ifndef KOSHI_PARSER_IMPORT_BOARD_KICAD_SHAPES_H
#define KOSHI_PARSER_IMPORT_BOARD_KICAD_SHAPES_H

#include "parser/import/board/sexpr.h"
#include "parser/import/pen.h"

/* Makes a node the place that later faults are blamed on. */
void koshi_kicad_visit(koshi_pen *pen, const koshi_sexpr *node);

/* A list's word as a number; 0 if there is no such list or word. */
double koshi_kicad_number(koshi_pen *pen, const koshi_sexpr *list, int index);

/* The first two numbers of the child `name`, which must be there. */
koshi_xy koshi_kicad_point(koshi_pen *pen, const koshi_sexpr *parent, const char *name);

/* Adds the corners and arcs of the child `pts` to the path. */
void koshi_kicad_trace(koshi_pen *pen, const koshi_sexpr *parent);

/* Draws a track or a gr_ or fp_ shape, and says whether it is one. An `outline_width` above 0 draws only its line. */
bool koshi_draw_kicad_graphic(koshi_pen *pen, const koshi_sexpr *node, double outline_width);

/* Draws a pad round the pen's origin, grown by `margin`. `own`, which may be NULL, is a layer of its padstack. */
void koshi_draw_kicad_pad(koshi_pen *pen, const koshi_sexpr *pad, const koshi_sexpr *own, double margin);

#endif
