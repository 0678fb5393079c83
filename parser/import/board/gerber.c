#include "parser/import/board/gerber.h"

#include "common/catalogue.h"
#include "common/numbers.h"
#include "parser/import/board/apertures.h"

#include <stdlib.h>
#include <string.h>

enum { DEEPEST_BLOCK = 16, DRAW = 1, MOVE, FLASH, FIRST_APERTURE = 10, LINEAR = 1, CLOCKWISE, ANTICLOCKWISE };

/* A block aperture, or a step and repeat, that is being drawn. */
typedef struct {
    koshi_drawing marks;
    int code; /* 0 for a step and repeat */
    koshi_xy counts, step;
} block;

typedef struct {
    koshi_arena *arena;
    koshi_design *design;
    int layer;
    koshi_places *flashes;
    koshi_pen pen;
    double unit; /* in millimetres */
    int whole_digits, decimals;
    bool has_format, drops_trailing_zeros, is_incremental, is_in_one_quadrant, is_in_region, has_ended;
    int interpolation, operation;
    koshi_xy at;
    koshi_macros macros;
    koshi_catalogue codes;
    koshi_aperture *apertures; /* as `codes` numbers them */
    int aperture;              /* or -1 */
    koshi_xy mirror;
    double rotation, scale;
    block blocks[DEEPEST_BLOCK];
    int depth;
    koshi_pad pad; /* that the attributes name */
} plotter;

#define REFUSE(p, ...) koshi_refuse((p)->arena->diag, (p)->pen.where, __VA_ARGS__)

static bool starts(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static double number_after(const char *text, char letter, double otherwise) {
    const char *at = strchr(text, letter);
    return at && at++ ? koshi_read_plain_number(&at) : otherwise;
}

static void aim_pen(plotter *p) {
    p->pen.drawing = p->depth ? &p->blocks[p->depth - 1].marks : &p->design->drawings[p->layer];
}

static void stamp_at(plotter *p, const koshi_drawing *marks, koshi_placement placement) {
    p->pen.placement = placement;
    for (int n = 0; n < marks->count; n++)
        koshi_pen_stamp(&p->pen, &marks->items[n]);
    p->pen.placement = KOSHI_IN_PLACE;
}

static koshi_placement aperture_at(const plotter *p, koshi_xy at) {
    const koshi_placement turned = koshi_frame_within(&KOSHI_IN_PLACE, at, p->rotation);
    const koshi_xy s = {p->scale * p->mirror.x, p->scale * p->mirror.y};
    return (koshi_placement){{s.x * turned.x.x, s.x * turned.x.y}, {s.y * turned.y.x, s.y * turned.y.y}, at};
}

static koshi_status define(plotter *p, int code, koshi_aperture aperture) {
    uint32_t number;
    KOSHI_TRY(koshi_catalogue_add(&p->codes, &code, &number));
    KOSHI_NEED(p->apertures = koshi_reserve(p->arena, p->apertures, p->codes.count, sizeof aperture));
    p->apertures[number] = aperture;
    return KOSHI_OK;
}

static koshi_status close_block(plotter *p) {
    const block *b = &p->blocks[--p->depth];
    const bool clears = p->pen.clears;
    aim_pen(p);
    if (b->code)
        return define(p, b->code, (koshi_aperture){b->marks, -1, true});
    p->pen.clears = false;
    for (int i = 0; i < (int)b->counts.x && b->marks.count && p->pen.status == KOSHI_OK; i++)
        for (int j = 0; j < (int)b->counts.y && p->pen.status == KOSHI_OK; j++)
            stamp_at(p, &b->marks, koshi_frame_within(&KOSHI_IN_PLACE, (koshi_xy){i * b->step.x, j * b->step.y}, 0));
    p->pen.clears = clears;
    return p->pen.status;
}

static koshi_status open_block(plotter *p, block opened) {
    if (p->depth == DEEPEST_BLOCK)
        return REFUSE(p, "blocks are nested over %d deep; export the file again", DEEPEST_BLOCK);
    p->blocks[p->depth++] = opened;
    aim_pen(p);
    return KOSHI_OK;
}

static koshi_status step_and_repeat(plotter *p, const char *text) {
    const block b = {.counts = {fmax(1, number_after(text, 'X', 1)), fmax(1, number_after(text, 'Y', 1))},
                     .step = {p->unit * number_after(text, 'I', 0), p->unit * number_after(text, 'J', 0)}};
    if (p->depth && p->blocks[p->depth - 1].code == 0)
        KOSHI_TRY(close_block(p));
    if (!(b.counts.x * b.counts.y <= KOSHI_MOST_DRAWN_CORNERS))
        return REFUSE(p, "this repeats over %d times; export one board, not the panel", KOSHI_MOST_DRAWN_CORNERS);
    return b.counts.x * b.counts.y > 1 ? open_block(p, b) : KOSHI_OK;
}

static koshi_status read_attribute(plotter *p, const char *text) {
    if (starts(text, "TO.P,")) {
        const char *reference = text + 5, *number = strchr(reference, ',');
        p->pad.reference = NULL;
        if (number && number > reference) {
            KOSHI_NEED(p->pad.reference = koshi_copy_text(p->arena, reference, (size_t)(number - reference)));
            KOSHI_NEED(p->pad.number = koshi_copy_text(p->arena, number + 1, strcspn(number + 1, ",")));
        }
    } else if (starts(text, "TO.N,")) {
        KOSHI_NEED(p->pad.net = koshi_format(p->arena, "%s", text + 5));
    } else if (strcmp(text, "TD") == 0 || starts(text, "TD.P")) {
        p->pad = (koshi_pad){0};
    } else if (starts(text, "TF.FilePolarity,Negative") && p->layer < KOSHI_MOST_COPPER) {
        p->design->is_negative[p->layer] = true;
    }
    return KOSHI_OK;
}

static koshi_status read_format(plotter *p, const char *text) {
    const double x = number_after(text, 'X', -1);
    if (!(x >= 1 && x <= 99) || number_after(text, 'Y', x) != x)
        return REFUSE(p, "'%.40s' gives no format, or two; export with one such as 4.6 for both axes", text);
    p->whole_digits = (int)x / 10;
    p->decimals = (int)x % 10;
    p->drops_trailing_zeros = text[2] == 'T';
    p->is_incremental = strchr(text, 'I') != NULL;
    p->has_format = true;
    return KOSHI_OK;
}

/* Commands of old that move the whole image, which are usually written with values that do nothing. */
static bool changes_nothing(const char *text) {
    static const char *const labels[] = {"IN", "LN", "IC", "IPPOS", "ASAXBY", "PF"};
    const double none = starts(text, "SF") ? 1 : 0;
    for (size_t n = 0; n < KOSHI_COUNT(labels); n++)
        if (starts(text, labels[n]))
            return true;
    if (starts(text, "OF") || starts(text, "MI") || starts(text, "SF") || starts(text, "IO"))
        return number_after(text, 'A', none) == none && number_after(text, 'B', none) == none;
    return !*text || (starts(text, "IR") && number_after(text, 'R', 0) == 0);
}

static koshi_status read_aperture(plotter *p, const char *text) {
    char *definition;
    koshi_aperture aperture;
    const long code = strtol(text + 3, &definition, 10);
    if (p->unit == 0)
        return REFUSE(p, "this aperture comes before the file's unit (%%MOMM*%% or %%MOIN*%%); export the file again");
    KOSHI_TRY(koshi_make_aperture(&p->pen, &p->macros, definition, p->unit, &aperture));
    return define(p, (int)code, aperture);
}

static koshi_status read_extended(plotter *p, const char *text) {
    if (*text == 'T')
        return read_attribute(p, text);
    if (starts(text, "FS"))
        return read_format(p, text);
    if (starts(text, "ADD"))
        return read_aperture(p, text);
    if (starts(text, "SR"))
        return step_and_repeat(p, text);
    if (starts(text, "ABD"))
        return open_block(p, (block){.code = (int)fmax(1, fmin(number_after(text, 'D', 1), INT32_MAX))});
    if (strcmp(text, "AB") == 0 && p->depth)
        return close_block(p);
    if (starts(text, "MOMM") || starts(text, "MOIN"))
        p->unit = text[2] == 'M' ? 1 : 25.4;
    else if (starts(text, "LPC") || starts(text, "LPD"))
        p->pen.clears = text[2] == 'C';
    else if (starts(text, "LM"))
        p->mirror = (koshi_xy){strchr(text, 'X') ? -1 : 1, strchr(text, 'Y') ? -1 : 1};
    else if (starts(text, "LR"))
        p->rotation = number_after(text, 'R', 0);
    else if (starts(text, "LS"))
        p->scale = number_after(text, 'S', 1);
    else if (starts(text, "IPNEG"))
        p->design->is_negative[p->layer] = true;
    else if (!changes_nothing(text))
        return REFUSE(p, "the command '%.40s' is not read; export the file as Gerber X2", text);
    return KOSHI_OK;
}

static double sweep_round(const plotter *p, koshi_xy centre, koshi_xy to) {
    const int sense = p->interpolation == CLOCKWISE ? -1 : 1;
    const double turn =
        sense * (atan2(to.y - centre.y, to.x - centre.x) - atan2(p->at.y - centre.y, p->at.x - centre.x));
    return sense * (turn > 0 || (turn == 0 && p->is_in_one_quadrant) ? turn : turn + 2 * KOSHI_PI);
}

/* In one quadrant the offset has no signs: the centre is the one that is equally far from both ends. */
static void trace_arc(plotter *p, koshi_xy to, koshi_xy offset) {
    koshi_xy centre = {p->at.x + offset.x, p->at.y + offset.y};
    double least = INFINITY;
    for (int n = 0; n < 4 && p->is_in_one_quadrant; n++) {
        const koshi_xy c = {p->at.x + (n % 2 ? -1 : 1) * offset.x, p->at.y + (n / 2 ? -1 : 1) * offset.y};
        const double misfit = fabs(hypot(to.x - c.x, to.y - c.y) - hypot(offset.x, offset.y)) +
                              (fabs(sweep_round(p, c, to)) > 0.55 * KOSHI_PI ? KOSHI_FARTHEST_CORNER : 0);
        if (misfit < least)
            least = misfit, centre = c;
    }
    const int before = p->pen.path.count;
    koshi_pen_arc(&p->pen, centre, sweep_round(p, centre, to));
    p->pen.path.count -= p->pen.path.count > before;
}

/* The aperture at both ends, and the band that each of its sides sweeps. */
static void drag(plotter *p, const koshi_drawing *marks, koshi_xy to) {
    const koshi_placement ends[2] = {aperture_at(p, p->at), aperture_at(p, to)};
    stamp_at(p, marks, ends[0]);
    stamp_at(p, marks, ends[1]);
    for (int m = 0; m < marks->count; m++) {
        const koshi_area *area = &marks->items[m].area;
        for (int c = 0, count = koshi_ring_start(area, 1); c < count && p->pen.status == KOSHI_OK; c++) {
            for (int n = 0; n < 4; n++)
                koshi_pen_to(&p->pen, koshi_place_point(&ends[n / 2], area->corners[n % 3 ? (c + 1) % count : c]));
            koshi_pen_mark(&p->pen, true, 0);
        }
    }
}

static void end_contour(plotter *p) {
    if (p->layer == KOSHI_OUTLINE && p->pen.path.count)
        koshi_pen_to(&p->pen, p->pen.path.items[0]);
    koshi_pen_mark(&p->pen, p->layer != KOSHI_OUTLINE, p->layer == KOSHI_OUTLINE ? KOSHI_OUTLINE_PEN : 0);
}

static koshi_status note_pad(plotter *p, int first_mark, koshi_xy at) {
    koshi_design *design = p->design;
    if (!p->pad.reference || p->layer >= KOSHI_MOST_COPPER || p->depth || p->pen.clears)
        return KOSHI_OK;
    koshi_pad pad = p->pad;
    koshi_fit_pad(p->pen.drawing, first_mark, &pad);
    pad.at = at;
    pad.layers = UINT32_C(1) << p->layer;
    KOSHI_APPEND(p->arena, design->pads.items, design->pads.count, pad);
    return KOSHI_OK;
}

static koshi_status flash(plotter *p, const koshi_aperture *aperture, koshi_xy at) {
    const int first = p->pen.drawing->count;
    if (p->layer == KOSHI_OUTLINE)
        return KOSHI_OK;
    stamp_at(p, &aperture->marks, aperture_at(p, at));
    if (p->layer < KOSHI_MOST_COPPER && !p->depth)
        KOSHI_APPEND(p->arena, p->flashes->items, p->flashes->count, at);
    return note_pad(p, first, at);
}

static koshi_status operate(plotter *p, koshi_xy to, koshi_xy offset) {
    const koshi_aperture *aperture = p->aperture >= 0 ? &p->apertures[p->aperture] : NULL;
    const bool is_arc = p->interpolation != LINEAR && (offset.x != 0 || offset.y != 0);
    if (p->operation == MOVE) {
        end_contour(p);
        return KOSHI_OK;
    }
    if (p->operation == FLASH && p->is_in_region)
        return REFUSE(p, "a region holds a flash; export the file again");
    if (!aperture && !p->is_in_region)
        return REFUSE(p, "this is drawn before an aperture is chosen; export the file as RS-274X or X2");
    if (p->operation == FLASH)
        return flash(p, aperture, to);
    if (!p->is_in_region && p->layer != KOSHI_OUTLINE && aperture->diameter < 0) {
        if (is_arc || aperture->is_block)
            return REFUSE(p, "an arc needs a round aperture, and a block can only be flashed; export the file again");
        drag(p, &aperture->marks, to);
        return KOSHI_OK;
    }
    koshi_pen_to(&p->pen, p->at);
    if (is_arc)
        trace_arc(p, to, offset);
    koshi_pen_to(&p->pen, to);
    if (aperture && !p->is_in_region)
        koshi_pen_mark(&p->pen, false, p->layer == KOSHI_OUTLINE ? KOSHI_OUTLINE_PEN : aperture->diameter * p->scale);
    return KOSHI_OK;
}

static koshi_status set_mode(plotter *p, double code) {
    if (code == LINEAR || code == CLOCKWISE || code == ANTICLOCKWISE) {
        p->interpolation = (int)code;
    } else if (code == 36 || code == 37) {
        end_contour(p);
        p->is_in_region = code == 36;
    } else if (code == 70 || code == 71) {
        p->unit = code == 70 ? 25.4 : 1;
    } else if (code == 74 || code == 75) {
        p->is_in_one_quadrant = code == 74;
    } else if (code == 90 || code == 91) {
        p->is_incremental = code == 91;
    } else if (code != 54 && code != 55) {
        return REFUSE(p, "the command G%g is not read; export the file as Gerber X2", code);
    }
    return KOSHI_OK;
}

static koshi_status choose_aperture(plotter *p, double given) {
    const int code = (int)fmin(given, INT32_MAX);
    uint32_t number;
    if (!koshi_catalogue_find(&p->codes, &code, &number))
        return REFUSE(p, "the aperture D%d is not defined; export the file as RS-274X or X2", code);
    p->aperture = (int)number;
    return KOSHI_OK;
}

static double coordinate(const plotter *p, double value, const char *from, const char *to) {
    const int digits = (int)(to - from) - (*from == '+' || *from == '-');
    if (memchr(from, '.', (size_t)(to - from)))
        return value * p->unit;
    return value * p->unit / pow(10, p->drops_trailing_zeros ? digits - p->whole_digits : p->decimals);
}

static koshi_status read_words(plotter *p, const char *text) {
    koshi_xy to = p->at, offset = {0, 0};
    bool operates = false;
    for (const char *at = text; *at;) {
        const char letter = *at++, *start = at;
        const double value = koshi_read_plain_number(&at);
        if (at == start || !strchr("GDMNXYIJ", letter) || !isfinite(value) || (letter == 'D' && value < DRAW))
            return REFUSE(p, "'%.40s' is no Gerber command; export the file again", text);
        if (letter == 'G')
            KOSHI_TRY(set_mode(p, value));
        else if (letter == 'M')
            p->has_ended = value != 1;
        else if (letter == 'D' && value > FLASH)
            KOSHI_TRY(choose_aperture(p, value));
        else if (letter == 'D')
            p->operation = (int)value, operates = true;
        if (!strchr("XYIJ", letter))
            continue;
        if (!p->has_format || p->unit == 0)
            return REFUSE(p, "this coordinate comes before the file's format and unit; export it as RS-274X or X2");
        double *target = letter == 'X' ? &to.x : letter == 'Y' ? &to.y : letter == 'I' ? &offset.x : &offset.y;
        *target = (p->is_incremental ? *target : 0) + coordinate(p, value, start, at);
        operates = true;
    }
    KOSHI_TRY(operates ? operate(p, to, offset) : KOSHI_OK);
    p->at = to;
    return KOSHI_OK;
}

/* Some programs hide their attributes in comments. */
static koshi_status read_statement(plotter *p, const char *text, bool is_extended) {
    if (starts(text, "G04") || (starts(text, "G4") && (text[2] < '0' || text[2] > '9'))) {
        const char *hidden = strstr(text, "#@!");
        return hidden ? read_attribute(p, hidden + 3 + (hidden[3] == '%')) : KOSHI_OK;
    }
    return is_extended ? read_extended(p, text) : read_words(p, text);
}

static koshi_status define_macro(plotter *p, const char *text) {
    koshi_macro macro;
    const size_t length = strcspn(text, "*");
    KOSHI_NEED(macro.name = koshi_copy_text(p->arena, text + 2, length - 2));
    KOSHI_NEED(macro.body = koshi_format(p->arena, "%s*", text + length));
    KOSHI_APPEND(p->arena, p->macros.items, p->macros.count, macro);
    return KOSHI_OK;
}

/* The end of the macro that starts here: a per cent sign that is in none of its comments. */
static const char *end_of_macro(const char *at) {
    while (*at && *at != '%') {
        at += strcspn(at, *at == '0' ? "*" : "*%");
        at += strspn(at, "* \t\n");
    }
    return at;
}

koshi_status koshi_read_gerber(koshi_arena *arena, const char *path, const char *text, int drawing,
                               koshi_design *design, koshi_places *flashes) {
    plotter p = {arena,
                 design,
                 drawing,
                 flashes,
                 {arena, KOSHI_IN_PLACE, .where = {path, 1, 1}},
                 .interpolation = LINEAR,
                 .operation = MOVE,
                 .codes = {arena, sizeof(int)},
                 .aperture = -1,
                 .mirror = {1, 1},
                 .scale = 1};
    char *statement;
    bool is_extended = false;
    KOSHI_NEW(arena, statement, strlen(text) + 1);
    aim_pen(&p);
    for (const char *at = text, *counted = text; *at && !p.has_ended;) {
        if (strchr("%* \t\n", *at)) {
            is_extended ^= *at++ == '%';
            continue;
        }
        const bool is_macro = is_extended && starts(at, "AM");
        const char *end = is_macro ? end_of_macro(at) : at + strcspn(at, is_extended && *at != 'G' ? "*%" : "*");
        p.pen.where = koshi_advance(p.pen.where, counted, at);
        counted = at;
        char *out = statement;
        for (; at < end; at++)
            if (!strchr(" \t\n", *at))
                *out++ = *at;
        *out = 0;
        if (!*end && !starts(statement, "M"))
            break;
        KOSHI_TRY(is_macro ? define_macro(&p, statement) : read_statement(&p, statement, is_extended));
        KOSHI_TRY(p.pen.status);
    }
    koshi_free(arena, statement);
    if (!p.has_ended || p.is_in_region)
        return REFUSE(&p,
                      "the file ends here without M02, or inside a region; it may be cut short, so export it again");
    while (p.depth)
        KOSHI_TRY(close_block(&p));
    return KOSHI_OK;
}
