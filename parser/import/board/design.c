#include "parser/import/board/design.h"

#include <math.h>
#include <stdio.h>

koshi_label koshi_drawing_name(int copper_count, int drawing) {
    static const char *const others[] = {"F.Mask", "B.Mask", "Edge.Cuts"};
    koshi_label name;
    if (drawing >= KOSHI_MOST_COPPER)
        snprintf(name.text, sizeof name.text, "%s", others[drawing - KOSHI_MOST_COPPER]);
    else if (drawing == 0 || drawing == copper_count - 1)
        snprintf(name.text, sizeof name.text, "%c.Cu", drawing ? 'B' : 'F');
    else
        snprintf(name.text, sizeof name.text, "In%d.Cu", drawing);
    return name;
}

int koshi_find_drawing(int copper_count, const char *name) {
    for (int d = 0; d < KOSHI_DRAWINGS; d++)
        if ((d < copper_count || d >= KOSHI_MOST_COPPER) &&
            koshi_same_word(name, koshi_drawing_name(copper_count, d).text))
            return d;
    return -1;
}

koshi_status koshi_add_hole(koshi_arena *arena, koshi_position where, koshi_hole hole, koshi_design *design) {
    if (design->holes.count == KOSHI_MOST_HOLES)
        return koshi_refuse(arena->diag, where, "the board has over %d holes; export a part of it", KOSHI_MOST_HOLES);
    if (!(hole.diameter > 0 &&
          hole.diameter + hypot(hole.from.x, hole.from.y) + hypot(hole.to.x, hole.to.y) < KOSHI_FARTHEST_CORNER))
        return koshi_refuse(arena->diag, where,
                            "this hole has no size, or lies far from the origin; check the units and number format");
    KOSHI_APPEND(arena, design->holes.items, design->holes.count, hole);
    return KOSHI_OK;
}

void koshi_fit_pad(const koshi_drawing *drawing, int first, koshi_pad *pad) {
    koshi_xy low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY};
    for (int n = first; n < drawing->count; n++) {
        const koshi_imprint *mark = &drawing->items[n];
        const double reach = mark->width / 2;
        low = (koshi_xy){fmin(low.x, mark->area.low.x - reach), fmin(low.y, mark->area.low.y - reach)};
        high = (koshi_xy){fmax(high.x, mark->area.high.x + reach), fmax(high.y, mark->area.high.y + reach)};
    }
    if (first < drawing->count) {
        pad->at = (koshi_xy){(low.x + high.x) / 2, (low.y + high.y) / 2};
        pad->size = (koshi_xy){high.x - low.x, high.y - low.y};
    }
}
