/* Prints the copper that koshi reads from a KiCad board or one Gerber file, for check_boards.py. Each line is a layer's
 * number, 1 for an outline or 0 for a hole, and the corners in millimetres. */
#include "common/files.h"
#include "parser/import/board/board.h"
#include "parser/import/board/gerber.h"

static koshi_status print_copper(koshi_arena *arena, const char *path, koshi_design *design) {
    koshi_text bytes, text;
    design->copper_count = 1;
    if (koshi_ends_with(path, ".kicad_pcb")) {
        KOSHI_TRY(koshi_load_design(arena, path, NULL, KOSHI_NOWHERE, &(koshi_bundle){0}, design));
    } else {
        KOSHI_TRY(koshi_read_file(arena, path, KOSHI_MAX_BOARD_BYTES, KOSHI_NOWHERE, &bytes));
        KOSHI_TRY(koshi_decode_text(arena, path, bytes.data, bytes.length, &text));
        KOSHI_TRY(koshi_read_gerber(arena, path, text.data, 0, design, &(koshi_places){0}));
    }
    for (int layer = 0; layer < design->copper_count; layer++) {
        koshi_polygons copper;
        KOSHI_TRY(koshi_flatten_drawing(arena, KOSHI_NOWHERE, &design->drawings[layer], &copper));
        for (const koshi_area *area = copper.items; area && area < copper.items + copper.count; area++)
            for (int ring = 0; ring <= area->hole_count; ring++) {
                printf("%d %d", layer, ring == 0);
                for (int c = koshi_ring_start(area, ring); c < koshi_ring_start(area, ring + 1); c++)
                    printf(" %.6f %.6f", area->corners[c].x, area->corners[c].y);
                printf("\n");
            }
    }
    return KOSHI_OK;
}

int main(int count, char **words) {
    static koshi_diagnostics diag;
    static koshi_design design;
    koshi_arena arena = {.diag = &diag};
    const koshi_status status = count == 2 ? print_copper(&arena, words[1], &design) : KOSHI_EINPUT;
    fputs(diag.error, stderr);
    koshi_arena_release(&arena);
    return status != KOSHI_OK;
}
