/* koshi gui: hands over to the launcher, a program of its own so that koshi does not need libmicrohttpd. */
#include "common/process.h"
#include "solver/cli/command.h"

#include <errno.h>
#include <string.h>

koshi_status start_launcher(invocation *call) {
    char launcher[KOSHI_PATH_SIZE];
    if (!koshi_find_companion("koshi-gui", launcher))
        return koshi_refuse(&call->screen.diag, KOSHI_NOWHERE,
                            "koshi-gui is not beside this program; install libmicrohttpd (apt install "
                            "libmicrohttpd-dev) and run make again");
    size_t count = 0;
    while (call->arguments[count])
        count++;
    const char **arguments;
    KOSHI_NEW(&call->screen.arena, arguments, count + 2);
    arguments[0] = launcher;
    memcpy(arguments + 1, call->arguments, count * sizeof *arguments);
    koshi_hand_over(arguments);
    return koshi_fail(&call->screen.diag, KOSHI_EIO, KOSHI_NOWHERE, "cannot start '%s': %s; check its permissions",
                      launcher, strerror(errno));
}
