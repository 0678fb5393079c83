#include "parser/import/board/excellon.h"

#include "common/files.h"
#include "common/numbers.h"
#include "parser/import/board/apertures.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TOOLS = 1000, LONGEST_LINE = 256 };

typedef struct {
    koshi_arena *arena;
    koshi_design *design;
    koshi_position where;
    double unit;                /* in millimetres */
    int whole_digits, decimals; /* 0 for those that are usual with the unit */
    bool keeps_leading_zeros, is_incremental, is_routing, is_down, has_ended;
    koshi_hole usual; /* with the plating and layers that comments give */
    koshi_hole tools[MOST_TOOLS];
    int tool, motion;
    koshi_xy at;
} drill;

#define REFUSE(d, ...) koshi_refuse((d)->arena->diag, (d)->where, __VA_ARGS__)

static bool starts(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

bool koshi_is_excellon(const char *text) {
    for (const char *line = text; *line; line += strcspn(line, "\n"), line += strspn(line, "\n \t"))
        if (starts(line, "M48") || starts(line, ";LEADER"))
            return true;
        else if (!strchr(";%\n", *line) && !starts(line, "G9") && !starts(line, "M7"))
            return *line == 'T' && isdigit((unsigned char)line[1]);
    return false;
}

static double number_after(const char *text, const char *label, double otherwise) {
    const char *at = strstr(text, label);
    if (!at)
        return otherwise;
    at += strlen(label);
    at += strspn(at, " \t");
    return koshi_read_plain_number(&at);
}

static int small_number(double value) {
    return (int)fmax(0, fmin(value, 99));
}

static koshi_plating plating_in(const char *text, koshi_plating otherwise) {
    return strstr(text, "NONPLATED") || strstr(text, "NON_PLATED") || strstr(text, "NON-PLATED") || strstr(text, "NPTH")
               ? KOSHI_UNPLATED
           : strstr(text, "MIXED")                         ? otherwise
           : strstr(text, "PLATED") || strstr(text, "PTH") ? KOSHI_PLATED
                                                           : otherwise;
}

static koshi_status define_tool(drill *d, double number, double diameter) {
    if (!(number >= 0 && number < MOST_TOOLS))
        return REFUSE(d, "tools are numbered up to %d; export the file again", MOST_TOOLS - 1);
    d->tool = (int)number;
    if (diameter > 0) {
        d->tools[d->tool] = d->usual;
        d->tools[d->tool].diameter = diameter;
    }
    return KOSHI_OK;
}

/* The comments in which KiCad, Altium and Allegro say what the format has no command for. */
static koshi_status read_comment(drill *d, const char *line) {
    const char *function = strstr(line, "TF.FILEFUNCTION,"), *span = function ? strpbrk(function, "0123456789") : NULL;
    if (function || strstr(line, "TA.APERFUNCTION") || starts(line, ";TYPE=") || strstr(line, "HOLESIZE"))
        d->usual.plating = plating_in(line, d->usual.plating);
    if (span && strchr(span, ',')) {
        const int a = small_number(number_after(span, "", 1)) - 1, b = small_number(number_after(span, ",", 1)) - 1;
        d->usual.first = koshi_clamp(koshi_min(a, b), 0, d->design->copper_count - 1);
        d->usual.last = koshi_clamp(koshi_max(a, b), 0, d->design->copper_count - 1);
    }
    if (strstr(line, "FORMAT=") && strchr(line, ':') && !strstr(line, "-:-")) {
        d->whole_digits = small_number(number_after(line, strchr(line, '{') ? "{" : "=", 0));
        d->decimals = small_number(number_after(line, ":", 0));
    }
    if (!strstr(line, "HOLESIZE"))
        return KOSHI_OK;
    return define_tool(d, number_after(line, "HOLESIZE", -1),
                       number_after(line, "=", 0) * (strstr(line, "MILS") ? 0.0254 : 1));
}

static void read_unit(drill *d, const char *line) {
    const char *point = strchr(line, '.');
    d->unit = *line == 'M' ? 1 : 25.4;
    d->keeps_leading_zeros = strstr(line, "LZ") != NULL;
    if (!point)
        return;
    d->decimals = (int)strspn(point + 1, "0");
    for (d->whole_digits = 0; point[-1 - d->whole_digits] == '0';)
        d->whole_digits++;
}

static double coordinate(const drill *d, const char **at) {
    const char *start = *at;
    const double value = koshi_read_plain_number(at) * d->unit;
    const int digits = (int)(*at - start) - (*start == '+' || *start == '-');
    const int whole = d->decimals ? d->whole_digits : d->unit == 1 ? 3 : 2;
    if (memchr(start, '.', (size_t)(*at - start)))
        return value;
    return value / pow(10, d->keeps_leading_zeros ? digits - whole : d->decimals ? d->decimals : 6 - whole);
}

static koshi_status cut(drill *d, koshi_xy from, koshi_xy to) {
    koshi_hole hole = d->tools[d->tool];
    if (!(hole.diameter > 0))
        return REFUSE(d, "tool %d has no diameter; export the file with its tool list in the header", d->tool);
    hole.from = from;
    hole.to = to;
    return koshi_add_hole(d->arena, d->where, hole, d->design);
}

static koshi_status set_mode(drill *d, char letter, double code) {
    if (letter == 'G' && code >= 0 && code <= 3) {
        d->motion = (int)code;
        d->is_routing = true;
        d->is_down = d->is_down && code > 0;
    } else if (letter == 'G' && (code == 5 || code == 81)) {
        d->is_routing = d->is_down = false;
    } else if (letter == 'G' && (code == 90 || code == 91)) {
        d->is_incremental = code == 91;
    } else if (letter == 'M' && code >= 15 && code <= 17) {
        d->is_down = code == 15;
    } else if (letter == 'M' && (code == 71 || code == 72)) {
        d->unit = code == 71 ? 1 : 25.4;
    } else if (letter == 'M' && code == 30) {
        d->has_ended = true;
    } else if (letter == 'G' ? code != 40 : code != 0 && code != 48 && code != 95) {
        return REFUSE(d, "the command %c%g is not read; export plain holes and slots", letter, code);
    }
    return KOSHI_OK;
}

/* A routed arc becomes a row of slots. It is given by its radius, or by the offset of its centre. */
static koshi_status route(drill *d, koshi_xy to, koshi_xy offset, double radius) {
    koshi_pen pen = {d->arena, .where = d->where};
    const koshi_xy run = {to.x - d->at.x, to.y - d->at.y};
    const int sense = d->motion == 2 ? -1 : 1;
    koshi_pen_to(&pen, d->at);
    if (d->motion > 1 && radius > 0 && hypot(run.x, run.y) > 0) {
        const double lean = sense * sqrt(fmax(0, pow(radius / hypot(run.x, run.y), 2) - 0.25));
        offset = (koshi_xy){run.x / 2 - lean * run.y, run.y / 2 + lean * run.x};
    }
    if (d->motion > 1) {
        const double turn = sense * (atan2(run.y - offset.y, run.x - offset.x) - atan2(-offset.y, -offset.x));
        koshi_pen_arc(&pen, (koshi_xy){d->at.x + offset.x, d->at.y + offset.y},
                      sense * (turn > 0 ? turn : turn + 2 * KOSHI_PI));
    } else {
        koshi_pen_to(&pen, to);
    }
    KOSHI_TRY(pen.status);
    for (int n = pen.path.count > 1; n < pen.path.count; n++)
        KOSHI_TRY(cut(d, pen.path.items[koshi_max(0, n - 1)], pen.path.items[n]));
    koshi_free(d->arena, pen.path.items);
    return KOSHI_OK;
}

static koshi_status read_moves(drill *d, const char *line) {
    const bool repeats = *line == 'R';
    koshi_xy to = repeats ? (koshi_xy){0, 0} : d->at, offset = {0, 0};
    double count = 0, radius = 0;
    bool moves = false, is_slot = false;
    for (const char *at = line; *at;) {
        const char letter = *at++, *start = at;
        const double value = strchr("XYIJA", letter) ? coordinate(d, &at) : koshi_read_plain_number(&at);
        if (at == start || !strchr("XYIJAGMRFS", letter))
            return REFUSE(d, "'%.40s' is no drill command that is read; export the file again", line);
        if (letter == 'G' && value == 85)
            d->at = to, is_slot = true;
        else if (letter == 'G' || letter == 'M')
            KOSHI_TRY(set_mode(d, letter, value));
        else if (letter == 'X' || letter == 'Y')
            *(letter == 'X' ? &to.x : &to.y) = value + (d->is_incremental && !repeats) * (letter == 'X' ? to.x : to.y);
        else if (strchr("IJAR", letter))
            *(letter == 'I' ? &offset.x : letter == 'J' ? &offset.y : letter == 'A' ? &radius : &count) = value;
        moves = moves || strchr("XYIJ", letter);
    }
    for (int n = 0; repeats && n < count; n++) {
        d->at = (koshi_xy){d->at.x + to.x, d->at.y + to.y};
        KOSHI_TRY(cut(d, d->at, d->at));
    }
    if (repeats || !moves)
        return KOSHI_OK;
    if (is_slot || !d->is_routing)
        KOSHI_TRY(cut(d, is_slot ? d->at : to, to));
    else if (d->is_down)
        KOSHI_TRY(route(d, to, offset, radius));
    d->at = to;
    return KOSHI_OK;
}

static koshi_status read_line(drill *d, char *line) {
    static const char *const idle[] = {"%", "FMAT", "VER", "DETECT", "ATC", "TCST", "SBK", "BLKD", "M47", "AFS", "R,"};
    for (size_t n = 0; n < KOSHI_COUNT(idle); n++)
        if (starts(line, idle[n]))
            return KOSHI_OK;
    if (*line == ';')
        return read_comment(d, line);
    line[strcspn(line, ";")] = 0;
    if (starts(line, "METRIC") || starts(line, "INCH"))
        read_unit(d, line);
    else if (starts(line, "ICI"))
        d->is_incremental = !strstr(line, "OFF");
    else if (*line == 'T')
        return define_tool(d, number_after(line, "T", -1), d->unit * number_after(line, "C", 0));
    else
        return read_moves(d, line);
    return KOSHI_OK;
}

/* Without blanks, in capitals. False if it does not fit. */
static bool normalise(const char *from, size_t length, char line[LONGEST_LINE]) {
    size_t used = 0, n = 0;
    for (; n < length && used + 1 < LONGEST_LINE; n++)
        if (from[n] != ' ' && from[n] != '\t')
            line[used++] = (char)(from[n] >= 'a' && from[n] <= 'z' ? from[n] - 'a' + 'A' : from[n]);
    line[used] = 0;
    return n == length;
}

koshi_status koshi_read_excellon(koshi_arena *arena, const char *path, const char *text, const char *parameters,
                                 koshi_design *design) {
    char line[LONGEST_LINE];
    drill *d;
    KOSHI_NEW(arena, d, 1);
    normalise(koshi_base_name(path), strlen(koshi_base_name(path)), line);
    *d = (drill){arena, design, {path, 0, 1}, .unit = 25.4};
    d->usual = (koshi_hole){.plating = strstr(line, "NPTH") ? KOSHI_UNPLATED : KOSHI_PLATED_IN_COPPER,
                            .last = design->copper_count - 1};
    if (parameters) {
        const char *trailing = strstr(parameters, "SUPPRESS-TRAIL-ZEROES");
        d->whole_digits = small_number(number_after(parameters, "INTEGER-PLACES", 0));
        d->decimals = small_number(number_after(parameters, "DECIMAL-PLACES", 0));
        d->unit = strstr(parameters, "METRIC") ? 1 : 25.4;
        d->keeps_leading_zeros = trailing && trailing[strcspn(trailing, "YN")] == 'Y';
    }
    for (const char *at = text; *at && !d->has_ended;) {
        const size_t length = strcspn(at, "\n");
        d->where.line++;
        if (!normalise(at, length, line) && *line != ';')
            return REFUSE(d, "this line has over %d characters; export the file again", LONGEST_LINE - 1);
        KOSHI_TRY(read_line(d, line));
        at += length + (at[length] != 0);
    }
    const koshi_status status =
        d->has_ended ? KOSHI_OK : REFUSE(d, "the file ends here without M30; it may be cut short, so export it again");
    koshi_free(arena, d);
    return status;
}
