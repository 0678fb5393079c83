#include "parser/import/board/starter.h"

#include "common/files.h"
#include "parser/import/board/board.h"
#include "parser/import/board/terminals.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { MOST_PORTS = 40, MOST_PINS = 5 };

bool koshi_names_board(const char *path) {
    return koshi_inspect_path(path) >= KOSHI_PATH_EMPTY_FOLDER || koshi_ends_with(path, ".kicad_pcb") ||
           koshi_ends_with(path, ".zip");
}

static void write_number(koshi_text *out, const char *key, double value, bool is_known) {
    if (is_known)
        koshi_append(out, "%s: %.6g", key, value);
    else
        koshi_append(out, "%s: ?", key);
}

/* What the files give is listed as comments, so that it goes on following them. */
static void write_laminate(koshi_text *out, const char *name, const koshi_laminate *ply) {
    koshi_append(out, "    # %s: {", name);
    write_number(out, "thickness", ply->thickness, ply->thickness > 0);
    write_number(out, ", epsilon", ply->epsilon, ply->epsilon > 0);
    write_number(out, ", loss_tangent", ply->loss_tangent, ply->epsilon > 0);
    koshi_append(out, "}%s\n", ply->thickness > 0 && ply->epsilon > 0 ? "" : "   # not in the files: fill this in");
}

/* Also gives the layers rough heights, by which ports find their ground. */
static koshi_status write_stackup(koshi_arena *arena, koshi_design *design, koshi_artwork *artwork, koshi_text *out) {
    const double usual_height = 0.5;
    double z = 0;
    KOSHI_TRY(koshi_assume_usual_layers(arena, design));
    koshi_append(out, "  stackup:   # from the top; take a line's # away to change it\n");
    if (artwork->masks[0].count)
        write_laminate(out, "F.Mask", &design->masks[0]);
    for (int layer = 0; layer < design->copper_count; layer++) {
        const char *name = koshi_format(arena, "dielectric %d", layer + 1);
        KOSHI_NEED(name);
        artwork->layers[layer].level = z;
        koshi_append(out, "    # %s: {thickness: %.6g}\n", koshi_drawing_name(design->copper_count, layer).text,
                     design->copper_thickness[layer]);
        for (int n = 0; n < design->laminates.count; n++) {
            const koshi_laminate *ply = &design->laminates.items[n];
            if (ply->under == layer) {
                write_laminate(out, name, ply);
                z -= ply->thickness > 0 ? ply->thickness : usual_height;
            }
        }
    }
    if (artwork->masks[1].count)
        write_laminate(out, "B.Mask", &design->masks[1]);
    return KOSHI_OK;
}

/* As a word of its own, whatever its case. */
static bool mentions(const char *text, const char *word) {
    for (const char *at = text; at && *at; at++) {
        size_t n = 0;
        while (word[n] && (at[n] | 0x20) == word[n])
            n++;
        if (!word[n] && (at == text || !isalpha((unsigned char)at[-1])) && !isalpha((unsigned char)at[n]))
            return true;
    }
    return false;
}

/* 2 for the pin of a coaxial connector, 1 for another small connector's or a pad on a radio's net, and otherwise 0. */
static int likelihood(const koshi_design *design, const koshi_pad *pad) {
    static const char *const coaxial[] = {"sma", "smb", "smp", "bnc", "mmcx", "ufl", "u.fl", "ipex", "coax", "coaxial"};
    const bool is_first = strcmp(pad->number, "1") == 0;
    for (int n = 0; n < design->components.count && is_first; n++)
        for (size_t w = 0; w < KOSHI_COUNT(coaxial); w++)
            if (strcmp(design->components.items[n].reference, pad->reference) == 0 &&
                mentions(design->components.items[n].value, coaxial[w]) && *pad->reference != 'D')
                return 2;
    if (mentions(pad->net, "ant") || mentions(pad->net, "antenna") || mentions(pad->net, "rf"))
        return 1;
    const bool is_connector =
        *pad->reference && strchr("JPX", *pad->reference) && isdigit((unsigned char)pad->reference[1]);
    for (int n = 0; n < design->pads.count && is_first && is_connector; n++)
        if (strcmp(design->pads.items[n].reference, pad->reference) == 0 &&
            (strlen(design->pads.items[n].number) > 1 || *design->pads.items[n].number > '0' + MOST_PINS))
            return 0;
    return is_first && is_connector;
}

static koshi_status write_ports(koshi_arena *arena, const koshi_design *design, const koshi_artwork *artwork,
                                koshi_text *out) {
    const char *listed[MOST_PORTS];
    int count = 0;
    koshi_append(out, "ports:   # the likely ones; take the # away from those that you want\n");
    for (int rank = 2; rank > 0; rank--)
        for (int n = 0; n < design->pads.count && count < MOST_PORTS; n++) {
            const koshi_pad *pad = &design->pads.items[n];
            if (likelihood(design, pad) != rank || koshi_join_pad_to_ground(artwork, pad, &(koshi_lumped){0}))
                continue;
            KOSHI_NEED(listed[count] = koshi_format(arena, "%s.%s", pad->reference, pad->number));
            int earlier = 0;
            while (strcmp(listed[earlier], listed[count]) != 0)
                earlier++;
            if (earlier < count)
                continue;
            koshi_append(out, "  %s- {pad: ", count ? "# " : "");
            koshi_write_quoted(out, listed[count++]);
            koshi_append(out, "}   # at (%.2f, %.2f)%s", pad->at.x, design->y_sign * pad->at.y,
                         pad->net && *pad->net ? ", net " : "");
            if (pad->net && *pad->net)
                koshi_write_quoted(out, pad->net);
            koshi_append(out, "\n");
        }
    koshi_append(out,
                 "  # - {pads: [C1.1, C1.2]}   # in place of a part\n  # - {on_board: [x, y], layers: [F.Cu, B.Cu]}\n");
    return KOSHI_OK;
}

koshi_status koshi_write_starter(koshi_arena *arena, const char *path, const char *name, koshi_text *out) {
    const koshi_xy everywhere[2] = {{-INFINITY, -INFINITY}, {INFINITY, INFINITY}};
    koshi_bundle bundle;
    koshi_design *design;
    koshi_artwork *artwork;
    KOSHI_NEW(arena, design, 1);
    KOSHI_NEW(arena, artwork, 1);
    KOSHI_TRY(koshi_load_design(arena, path, NULL, (koshi_position){path, 0, 0}, &bundle, design));
    KOSHI_TRY(koshi_make_artwork(arena, arena, design, everywhere, artwork));
    const double y[2] = {0.0 + design->y_sign * artwork->low.y, 0.0 + design->y_sign * artwork->high.y};
    koshi_append(out, "koshi: 1\nkind: fdtd\nunits: {length: mm, frequency: GHz}\n"
                      "frequencies: {from: 1, to: 6, points: 201}   # set your band: the mesh is made for it\n"
                      "board:\n  file: ");
    koshi_write_quoted(out, name);
    koshi_append(out, "\n  # crop: {x: [%.6g, %.6g], y: [%.6g, %.6g]}   # the whole board\n", artwork->low.x,
                 artwork->high.x, fmin(y[0], y[1]), fmax(y[0], y[1]));
    koshi_append(out, "  # parts: {C1: 2.2 pF, L1: none}   # by default R, L and C take the board's values\n");
    KOSHI_TRY(write_stackup(arena, design, artwork, out));
    KOSHI_TRY(write_ports(arena, design, artwork, out));
    return koshi_text_status(out);
}
