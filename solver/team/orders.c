#include "solver/team/orders.h"

#include "kernels/device/choice.h"
#include "solver/fit/rows.h"
#include "solver/team/block_orders.h"
#include "solver/team/helpers.h"

#include <string.h>

koshi_archive koshi_start_order(koshi_arena *arena, koshi_order order) {
    koshi_archive message = {arena};
    int64_t number = order; /* which keeps what follows aligned */
    KOSHI_ARCHIVE(&message, number);
    return message;
}

koshi_order koshi_read_order(koshi_archive *message) {
    int64_t number = KOSHI_ORDER_DISMISS;
    KOSHI_ARCHIVE(message, number);
    return (koshi_order)number;
}

typedef struct {
    int status, is_stopping;
} answer_head;

koshi_archive koshi_start_answer(koshi_arena *arena, koshi_status status, bool is_stopping) {
    koshi_archive answer = {arena};
    answer_head head = {(int)status, is_stopping};
    KOSHI_ARCHIVE(&answer, head);
    if (status != KOSHI_OK)
        koshi_archive_text(&answer, arena->diag->error);
    return answer;
}

koshi_status koshi_open_answer(koshi_team *team, int rank, koshi_archive *answer) {
    answer_head head = {KOSHI_ENOMEM};
    answer->reading = true;
    KOSHI_ARCHIVE(answer, head);
    team->asked_to_stop = team->asked_to_stop || head.is_stopping;
    const char *error = head.status == KOSHI_OK ? NULL : koshi_archive_text(answer, NULL);
    return error ? koshi_adopt_error(team, rank, (koshi_status)head.status, error, answer->arena->diag)
                 : (koshi_status)head.status;
}

koshi_status koshi_adopt_error(const koshi_team *team, int rank, koshi_status status, const char *error,
                               koshi_diagnostics *diag) {
    if (status != KOSHI_OK && rank != team->rank)
        snprintf(diag->error, KOSHI_MESSAGE_SIZE, "%.700s (on %s %d)", error, team->noun, rank);
    return status;
}

koshi_device koshi_seat_device(const koshi_team *team, koshi_device device) {
    if (team && team->seat > 0 && device.kind >= KOSHI_DEVICE_CUDA)
        device.index = koshi_gpu_after(device, team->seat);
    return device;
}

void koshi_serve(koshi_team *team, const koshi_progress *progress) {
    koshi_diagnostics diag;
    koshi_block_painter painter = {.arena.diag = &diag};
    for (koshi_order order = KOSHI_ORDER_HELP; order != KOSHI_ORDER_DISMISS;) {
        memset(&diag, 0, sizeof diag);
        koshi_arena arena = {.diag = &diag};
        koshi_archive message = koshi_team_receive(team, 0, &arena);
        order = koshi_read_order(&message);
        if (order < KOSHI_ORDER_PAINT)
            koshi_release_painter(&painter);
        if (order == KOSHI_ORDER_HELP)
            koshi_serve_as_helper(team, &message, progress);
        else if (order == KOSHI_ORDER_HOLD_ROWS)
            koshi_serve_rows(team, &message, progress);
        else if (order == KOSHI_ORDER_LAY_OUT)
            koshi_serve_block(team, &painter, &message, progress);
        else if (order != KOSHI_ORDER_DISMISS)
            koshi_serve_as_painter(team, &painter, order, &message);
        koshi_arena_release(&arena);
    }
}

void koshi_dismiss(koshi_team *team) {
    int64_t number = KOSHI_ORDER_DISMISS;
    for (int rank = 1; rank < team->size; rank++)
        koshi_team_send(team, rank, &(koshi_archive){.bytes = (char *)&number, .length = sizeof number});
}
