/* The koshi command. */
#include "solver/cli/command.h"
#include "solver/cli/launch.h"
#include "solver/cli/ofd_commands.h"

#include <string.h>

static const char usage[] =
    "usage: koshi COMMAND ...\n"
    "\n"
    "  run FILE [-o DIR]         solve a YAML or .ofd file; results go to DIR (default <stem>-results)\n"
    "  check FILE [-o DIR]       read and judge a file without solving it; with -o, draw the model\n"
    "  post DIR [FILE]           redo outputs and plots from stored results, with FILE's outputs if given\n"
    "  optimize FILE [-o DIR]    search the parameters that the file's 'optimize' block names, then solve the best\n"
    "  refine FILE [-o DIR]      solve on finer meshes, and estimate the error\n"
    "  convert FILE -o OUT.yaml  turn an .ofd file or a circuit board into YAML\n"
    "  gui [FILE]                open the launcher in a browser; takes --port N and --no-browser\n"
    "  new KIND [-o FILE]        write a commented starter file for fdtd, ising or fit\n"
    "  schema                    print a JSON Schema of the input, for editors\n"
    "  keys KIND                 list the keys of a kind of input\n"
    "  devices                   list what koshi can run on\n"
    "  bench                     measure each device's speed against its memory limit\n"
    "\n"
    "options:\n"
    "  --device auto|cpu|reference|cuda[:N]|opencl[:N]; cuda:all and opencl:all share the work over every GPU\n"
    "  --threads N               CPU threads (default: all)\n"
    "  --set NAME=VALUE          override one of the file's parameters; may be repeated\n"
    "  --resume                  go on from the checkpoints in the result folder\n"
    "  --checkpoint-every S      seconds between checkpoints (default 300); 0 writes none\n"
    "  --split X,Y,Z             koshi-mpi: ranks along each axis of an FDTD mesh (default: chosen)\n"
    "  --no-plots                write the numbers only\n"
    "  --quiet                   print warnings and errors only\n"
    "  --help, --version\n";

static koshi_status perform(invocation *call, char **arguments) {
    const command *chosen;
    KOSHI_TRY(read_arguments(call, arguments, &chosen));
    if (call->uses_all_gpus)
        KOSHI_TRY(launch_on_all_gpus(&call->screen, &call->options));
    if (call->split[0])
        KOSHI_TRY(launch_set_split(&call->screen, &call->options, call->split));
    return chosen->perform(call);
}

static int lead(int argc, char **argv, koshi_team *team) {
    if (argc > 0 && ofd_is_program_name(argv[0]))
        return ofd_main(argv, team);
    if (argc < 2) {
        fputs(usage, stderr);
        return 2;
    }
    for (int a = 1; a < argc && strcmp(argv[a], "--") != 0; a++) {
        const bool help = strcmp(argv[a], "--help") == 0 || strcmp(argv[a], "-h") == 0 || strcmp(argv[1], "help") == 0;
        if (help || strcmp(argv[a], "--version") == 0) {
            fputs(help ? usage : "koshi " KOSHI_VERSION "\n", stdout);
            return 0;
        }
    }
    static invocation call;
    call.options = terminal_open(&call.screen);
    call.job.headline.arena = &call.screen.arena;
    launch_adopt_team(team, &call.options);
    const koshi_status status = perform(&call, argv + 1);
    launch_end_gpus();
    return terminal_close(&call.screen, status, &call.job);
}

int main(int argc, char **argv) {
    koshi_team *team = launch_ranks ? launch_ranks(&argc, &argv) : NULL;
    const int status = lead(argc, argv, team);
    if (team)
        launch_end_ranks(team);
    return status;
}
