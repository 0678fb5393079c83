/* The koshi command. */
#include "common/parallel.h"
#include "common/simd.h"
#include "kernels/gpu/gpu.h"
#include "solver/bench.h"
#include "solver/cli/command.h"
#include "solver/cli/launch.h"
#include "solver/cli/ofd_commands.h"
#include "solver/convert.h"

#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: koshi COMMAND ...\n"
    "\n"
    "  run FILE [-o DIR]         solve a YAML or .ofd file; results go to DIR (default <stem>-results)\n"
    "  check FILE [-o DIR]       read and judge a file without solving it; with -o, draw the model\n"
    "  post DIR [FILE]           redo outputs and plots from stored results, with FILE's outputs if given\n"
    "  optimize FILE [-o DIR]    search the parameters that the file's 'optimize' block names, then solve the best\n"
    "  refine FILE [-o DIR]      solve on finer meshes, and estimate the error\n"
    "  convert FILE -o OUT.yaml  turn an .ofd file into YAML\n"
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

enum { CHECKPOINT_EVERY = OWN_FLAGS << 1, SPLIT = OWN_FLAGS << 2 }; /* these go with RESUME */

/* These two wait until all the flags have been read. */
static bool uses_all_gpus;
static int split[3];

static const struct {
    const char *name;
    unsigned bit;
} flags[] = {{"-o", OUTPUT},         {"--output", OUTPUT}, {"--device", DEVICE},
             {"--threads", THREADS}, {"--set", SET},       {"--no-plots", NO_PLOTS},
             {"--quiet", QUIET},     {"--resume", RESUME}, {"--checkpoint-every", CHECKPOINT_EVERY},
             {"--split", SPLIT}};

static koshi_status run(invocation *call) {
    return koshi_run(&call->screen.arena, call->operands[0], &call->options, &call->job);
}

static koshi_status check(invocation *call) {
    return koshi_check(&call->screen.arena, call->operands[0], &call->options, &call->job);
}

static koshi_status post(invocation *call) {
    return koshi_post(&call->screen.arena, call->operands[0], call->operands[1], &call->options, &call->job);
}

static koshi_status convert(invocation *call) {
    return koshi_convert(&call->screen.arena, call->operands[0], &call->options, &call->job);
}

static koshi_status bench(invocation *call) {
    return koshi_bench(&call->screen.arena, &call->options, &call->job.headline);
}

static koshi_status keys(invocation *call) {
    for (koshi_kind kind = 0; koshi_kind_names[kind]; kind++)
        if (koshi_same_word(koshi_kind_names[kind], call->operands[0])) {
            koshi_append(&call->job.headline, "# Keys of `kind: %s`\n\nThis page is the output of `koshi keys %s`.\n\n",
                         koshi_kind_names[kind], koshi_kind_names[kind]);
            koshi_describe_table(&call->job.headline, koshi_driver_for(kind)->schema);
            return koshi_text_status(&call->job.headline);
        }
    return koshi_refuse(&call->screen.diag, KOSHI_NOWHERE, "unknown kind '%s'; try 'koshi keys fdtd'",
                        call->operands[0]);
}

static koshi_status devices(invocation *call) {
    koshi_text *out = &call->job.headline;
    koshi_append(out, "cpu        %d threads (%s), %s, %.1f GB free\n", call->options.device.threads,
                 koshi_uses_thread_pool() ? "native" : "OpenMP", koshi_simd_name(koshi_simd_level()),
                 koshi_available_memory() / 1e9);
    koshi_append(out, "reference  the plain, slow code that the others are tested against\n");
    for (koshi_device_kind kind = KOSHI_DEVICE_CUDA; kind <= KOSHI_DEVICE_OPENCL; kind++) {
        const char *name = koshi_device_kind_name(kind);
        koshi_gpu_properties about;
        int index = 0;
        for (; koshi_gpu_describe(kind, index, &call->screen.diag, &about) == KOSHI_OK; index++)
            koshi_append(out, "%s:%-*d %s, %.1f GB\n", name, 9 - (int)strlen(name), index, about.name,
                         about.memory / 1e9);
        const char *reason = strchr(call->screen.diag.error, '(');
        if (index == 0)
            koshi_append(out, "%-10s none %.*s\n", name, reason ? (int)strcspn(reason, ";") : 0, reason ? reason : "");
    }
    return koshi_text_status(out);
}

static const command *const commands[] = {
    &(const command){"run", run, 1, 1, RUN_FLAGS},
    &(const command){"check", check, 1, 1, OUTPUT | DEVICE | THREADS | SET | QUIET},
    &(const command){"post", post, 1, 2, THREADS | NO_PLOTS | QUIET},
    &(const command){"convert", convert, 1, 1, OUTPUT | QUIET},
    &(const command){"bench", bench, 0, 0, DEVICE | THREADS},
    &(const command){"keys", keys, 1, 1, 0},
    &(const command){"devices", devices, 0, 0, 0},
    &optimize_command,
    &refine_command,
    &schema_command,
    &new_command,
    &gui_command,
};

static koshi_status read_split(terminal *screen, const char *text) {
    const char *next = text;
    for (int axis = 0; axis < 3; axis++) {
        char *end;
        const long count = strtol(next, &end, 10);
        if (count < 1 || count > 1000000 || *end != (axis < 2 ? ',' : '\0'))
            return koshi_refuse(&screen->diag, KOSHI_NOWHERE,
                                "--split got '%s'; give the ranks along x, y and z, such as 2,2,1", text);
        split[axis] = (int)count;
        next = end + 1;
    }
    return KOSHI_OK;
}

static koshi_status apply_flag(invocation *call, unsigned bit, const char *value) {
    koshi_options *options = &call->options;
    const char **settings = (const char **)options->settings;
    switch (bit) {
    case OUTPUT:
        options->output = value;
        break;
    case DEVICE:
        uses_all_gpus = strcmp(value, "cuda:all") == 0 || strcmp(value, "opencl:all") == 0;
        return koshi_parse_device(!uses_all_gpus    ? value
                                  : value[0] == 'c' ? "cuda"
                                                    : "opencl",
                                  &options->device, &call->screen.diag);
    case SPLIT:
        return read_split(&call->screen, value);
    case THREADS:
        return terminal_number(&call->screen, "--threads", value, 1, 1024, &options->device.threads);
    case SET:
        KOSHI_APPEND(&call->screen.arena, settings, options->setting_count, value);
        options->settings = settings;
        break;
    case RESUME:
        options->resume = true;
        break;
    case CHECKPOINT_EVERY:
        return terminal_seconds(&call->screen, "--checkpoint-every", value, &options->checkpoint_s);
    case NO_PLOTS:
        options->plots = false;
        break;
    default:
        call->screen.quiet = true;
    }
    return KOSHI_OK;
}

/* Reads the flag at **argument, as "--flag value" or "--flag=value", and leaves *argument on its last word. */
static koshi_status read_flag(invocation *call, const command *chosen, char ***argument) {
    koshi_diagnostics *diag = &call->screen.diag;
    char *name = **argument, *value = strchr(name, '=');
    if (value)
        *value++ = '\0';
    koshi_speller speller = {.word = name};
    for (size_t f = 0; f < KOSHI_COUNT(flags); f++) {
        if (!(chosen->flags & (flags[f].bit > OWN_FLAGS ? RESUME : flags[f].bit)))
            continue;
        koshi_consider_spelling(&speller, flags[f].name);
        if (strcmp(name, flags[f].name) != 0)
            continue;
        const bool takes_value = flags[f].bit & (OUTPUT | DEVICE | THREADS | SET | CHECKPOINT_EVERY | SPLIT);
        if (takes_value && !value)
            value = *++*argument;
        if (takes_value ? !value || !value[0] : value != NULL)
            return koshi_refuse(diag, KOSHI_NOWHERE, "%s takes %s value; see 'koshi --help'", name,
                                takes_value ? "a" : "no");
        return apply_flag(call, flags[f].bit, value);
    }
    if (speller.best)
        return koshi_refuse(diag, KOSHI_NOWHERE, "'koshi %s' has no option %s; did you mean %s?", chosen->name, name,
                            speller.best);
    return koshi_refuse(diag, KOSHI_NOWHERE, "'koshi %s' has no option %s; see 'koshi --help'", chosen->name, name);
}

static koshi_status perform(invocation *call, char **arguments) {
    koshi_diagnostics *diag = &call->screen.diag;
    koshi_speller speller = {.word = arguments[0]};
    const command *chosen = NULL;
    for (size_t c = 0; c < KOSHI_COUNT(commands); c++) {
        koshi_consider_spelling(&speller, commands[c]->name);
        chosen = strcmp(commands[c]->name, arguments[0]) == 0 ? commands[c] : chosen;
    }
    if (!chosen) {
        if (koshi_inspect_path(arguments[0]) == KOSHI_PATH_FILE)
            return koshi_refuse(diag, KOSHI_NOWHERE, "a command is missing; try 'koshi run %s'", arguments[0]);
        return speller.best
                   ? koshi_refuse(diag, KOSHI_NOWHERE, "unknown command '%s'; did you mean '%s'?", arguments[0],
                                  speller.best)
                   : koshi_refuse(diag, KOSHI_NOWHERE, "unknown command '%s'; see 'koshi --help'", arguments[0]);
    }
    call->arguments = arguments + 1;
    if (chosen->flags & OWN_FLAGS)
        return chosen->perform(call);
    bool flags_ended = false;
    for (char **argument = arguments + 1; *argument; argument++) {
        if (!flags_ended && strcmp(*argument, "--") == 0)
            flags_ended = true;
        else if (!flags_ended && (*argument)[0] == '-')
            KOSHI_TRY(read_flag(call, chosen, &argument));
        else if (call->operand_count < chosen->most_operands)
            call->operands[call->operand_count++] = *argument;
        else
            return koshi_refuse(diag, KOSHI_NOWHERE, "'%s' is one argument too many; see 'koshi --help'", *argument);
    }
    if (call->operand_count < chosen->least_operands)
        return koshi_refuse(diag, KOSHI_NOWHERE, "'koshi %s' needs an argument; see 'koshi --help'", chosen->name);
    if (uses_all_gpus)
        KOSHI_TRY(launch_on_all_gpus(&call->screen, &call->options));
    if (split[0])
        KOSHI_TRY(launch_set_split(&call->screen, &call->options, split));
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
