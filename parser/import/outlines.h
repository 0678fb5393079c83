/* From the lines of a drawing to the region that they enclose. Loose lines are chained, an outline within another is a
 * hole, one within a hole is an island, and outlines that overlap are joined. */
#ifndef KOSHI_PARSER_IMPORT_OUTLINES_H
#define KOSHI_PARSER_IMPORT_OUTLINES_H

#include "parser/import/regions.h"

enum { KOSHI_SOLID_STROKE = -1 };

typedef struct {
    koshi_area area; /* without holes */
    bool is_closed;
    int group; /* only strokes of one group chain and nest; KOSHI_SOLID_STROKE is filled whatever lies round it */
    int line;  /* in its file */
} koshi_stroke;

typedef KOSHI_LIST(koshi_stroke) koshi_strokes;

/* In the strokes' own unit, which may be any. They are used up. `file` has no line. */
koshi_status koshi_fill_outlines(koshi_arena *arena, koshi_position file, koshi_strokes *strokes, koshi_polygons *out);

#endif
