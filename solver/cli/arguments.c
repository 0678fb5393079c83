/* Reads the command line. Declared in command.h. */
#include "solver/cli/command.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    unsigned bit;
    bool takes_value;
} flags[] = {
    {"-o", OUTPUT, true},         {"--output", OUTPUT, true}, {"--device", DEVICE, true},
    {"--threads", THREADS, true}, {"--set", SET, true},       {"--checkpoint-every", CHECKPOINT_EVERY, true},
    {"--split", SPLIT, true},     {"--no-plots", NO_PLOTS},   {"--quiet", QUIET},
    {"--resume", RESUME},
};

static koshi_status read_split(terminal *screen, const char *text, int split[3]) {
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
        call->uses_all_gpus = strcmp(value, "cuda:all") == 0 || strcmp(value, "opencl:all") == 0;
        if (call->uses_all_gpus)
            KOSHI_NEED(value = koshi_copy_text(&call->screen.arena, value, strcspn(value, ":")));
        return koshi_parse_device(value, &options->device, &call->screen.diag);
    case SPLIT:
        return read_split(&call->screen, value, call->split);
    case THREADS:
        return terminal_number(&call->screen, "--threads", value, 1, KOSHI_MOST_THREADS, &options->device.threads);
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
        if (!(chosen->flags & flags[f].bit))
            continue;
        koshi_consider_spelling(&speller, flags[f].name);
        if (strcmp(name, flags[f].name) != 0)
            continue;
        const bool takes_value = flags[f].takes_value;
        if (takes_value && !value)
            value = *++*argument;
        if (takes_value ? !value || !value[0] : value != NULL)
            return koshi_refuse(diag, KOSHI_NOWHERE, "%s takes %s value; see 'koshi --help'", name,
                                takes_value ? "a" : "no");
        return apply_flag(call, flags[f].bit, value ? value : "");
    }
    if (speller.best)
        return koshi_refuse(diag, KOSHI_NOWHERE, "'koshi %s' has no option %s; did you mean %s?", chosen->name, name,
                            speller.best);
    return koshi_refuse(diag, KOSHI_NOWHERE, "'koshi %s' has no option %s; see 'koshi --help'", chosen->name, name);
}

static koshi_status find_command(const char *name, const command **out, koshi_diagnostics *diag) {
    koshi_speller speller = {.word = name};
    for (*out = commands; (*out)->name; ++*out) {
        if (strcmp((*out)->name, name) == 0)
            return KOSHI_OK;
        koshi_consider_spelling(&speller, (*out)->name);
    }
    if (koshi_inspect_path(name) == KOSHI_PATH_FILE)
        return koshi_refuse(diag, KOSHI_NOWHERE, "a command is missing; try 'koshi run %s'", name);
    if (speller.best)
        return koshi_refuse(diag, KOSHI_NOWHERE, "unknown command '%s'; did you mean '%s'?", name, speller.best);
    return koshi_refuse(diag, KOSHI_NOWHERE, "unknown command '%s'; see 'koshi --help'", name);
}

koshi_status read_arguments(invocation *call, char **arguments, const command **out) {
    koshi_diagnostics *diag = &call->screen.diag;
    KOSHI_TRY(find_command(arguments[0], out, diag));
    const command *chosen = *out;
    call->arguments = arguments + 1;
    if (chosen->flags & OWN_FLAGS)
        return KOSHI_OK;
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
    return KOSHI_OK;
}
