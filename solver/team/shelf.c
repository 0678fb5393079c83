#include "solver/team/shelf.h"

#include "common/system.h"

#include <string.h>

/* Counts the changes, and lists them if there is room. Before the first row lies vacuum. */
static size_t find_changes(const uint8_t *ids, const koshi_id_shelf *shelf) {
    size_t count = 0;
    for (size_t start = 0; start < shelf->count; start += shelf->row) {
        if (start > 0 && memcmp(ids + start, ids + start - shelf->row, shelf->row) == 0)
            continue;
        for (size_t n = start; n < start + shelf->row; n++) {
            if (ids[n] == (start > 0 ? ids[n - shelf->row] : KOSHI_VACUUM))
                continue;
            if (shelf->changes)
                shelf->changes[count] = (uint64_t)n << 8 | ids[n];
            count++;
        }
    }
    return count;
}

koshi_status koshi_shelve_ids(koshi_arena *arena, const koshi_plan *plan, koshi_id_shelf *shelf) {
    *shelf = (koshi_id_shelf){NULL, 6 * (size_t)plan->grid.volume, (size_t)plan->grid.size[2]};
    shelf->change_count = find_changes(plan->ids, shelf);
    if (shelf->change_count * sizeof *shelf->changes > shelf->count / 2)
        return KOSHI_OK;
    KOSHI_NEW(arena, shelf->changes, shelf->change_count);
    find_changes(plan->ids, shelf);
    shelf->ids = (uint8_t *)plan->ids;
    koshi_discard_pages(shelf->ids, shelf->count);
    return KOSHI_OK;
}

void koshi_restore_ids(koshi_id_shelf *shelf) {
    const uint64_t *next = shelf->changes;
    for (size_t start = 0; shelf->ids && start < shelf->count; start += shelf->row) {
        if (start > 0)
            memcpy(shelf->ids + start, shelf->ids + start - shelf->row, shelf->row);
        else
            memset(shelf->ids, KOSHI_VACUUM, shelf->row);
        for (; next < shelf->changes + shelf->change_count && *next >> 8 < start + shelf->row; next++)
            shelf->ids[*next >> 8] = (uint8_t)*next;
    }
    shelf->ids = NULL;
}
