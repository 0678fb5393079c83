#include "parser/import/board/roles.h"

#include "common/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { INNER = -1, LONGEST_NAME = 256 };

static void lower_case(const char *text, size_t length, char out[LONGEST_NAME]) {
    size_t n = 0;
    for (; n < length && n + 1 < LONGEST_NAME; n++)
        out[n] = (char)(text[n] >= 'A' && text[n] <= 'Z' ? text[n] - 'A' + 'a' : text[n]);
    out[n] = 0;
}

static int inner_role(const char *digits) {
    const long number = *digits >= '0' && *digits <= '9' ? strtol(digits, NULL, 10) : 0;
    return number > 0 && number < KOSHI_ROLE_BOTTOM ? (int)number : KOSHI_ROLE_UNKNOWN;
}

int koshi_role_of_function(const char *function, int *copper_count) {
    char text[LONGEST_NAME];
    lower_case(function, strcspn(function, "*\n"), text);
    if (strncmp(text, "copper,l", 8) == 0) {
        const long layer = strtol(text + 8, NULL, 10);
        if (layer < 1 || layer > KOSHI_MOST_COPPER)
            return KOSHI_ROLE_UNKNOWN;
        const bool is_top = strstr(text, ",top") != NULL, is_bottom = strstr(text, ",bot") != NULL;
        *copper_count = koshi_max(*copper_count, (int)layer);
        return is_top ? KOSHI_ROLE_TOP : is_bottom ? KOSHI_ROLE_BOTTOM : (int)layer - 1;
    }
    if (strncmp(text, "soldermask,", 11) == 0)
        return strstr(text, ",top") ? KOSHI_TOP_MASK : KOSHI_BOTTOM_MASK;
    if (strncmp(text, "plated", 6) == 0 || strncmp(text, "nonplated", 9) == 0)
        return KOSHI_ROLE_DRILL;
    return strncmp(text, "profile", 7) == 0  ? KOSHI_OUTLINE
           : strncmp(text, "copper", 6) == 0 ? KOSHI_ROLE_UNKNOWN
                                             : KOSHI_ROLE_NONE;
}

/* The first that fits counts. A leading dot makes a whole ending. */
static const struct {
    const char *words;
    int role;
} usual[] = {
    {".gtl .cmp .top", KOSHI_ROLE_TOP},
    {".gbl .sol .bot", KOSHI_ROLE_BOTTOM},
    {"-f_cu -f.cu", KOSHI_ROLE_TOP},
    {"-b_cu -b.cu", KOSHI_ROLE_BOTTOM},
    {".gts .stc .smt", KOSHI_TOP_MASK},
    {".gbs .sts .smb", KOSHI_BOTTOM_MASK},
    {".gko .gm1 .gml .dim .oln", KOSHI_OUTLINE},
    {".gto .gbo .gtp .gbp .gta .gba .gpt .gpb .gd1 .gg1 .plc .pls .crc .crs .sst .ssb .spt .spb", KOSHI_ROLE_NONE},
    {"silk legend paste overlay assembly assy courtyard crtyd adhes _fab .fab drl_map drawing user", KOSHI_ROLE_NONE},
    {"f_mask f.mask topmask top_mask mask_top masktop topsolder", KOSHI_TOP_MASK},
    {"b_mask b.mask bottommask botmask bottom_mask mask_bot maskbot bottomsolder", KOSHI_BOTTOM_MASK},
    {"edge_cuts edge.cuts outline profile", KOSHI_OUTLINE},
    {".g .gp .gl .in .ly -in _in inner innerlayer inner_ copper_l", INNER},
    {"mask", KOSHI_ROLE_UNKNOWN},
    {"b_cu b.cu bottom _bot back", KOSHI_ROLE_BOTTOM},
    {"f_cu f.cu top front", KOSHI_ROLE_TOP},
};

/* Inner layers carry their number after the word. */
static int role_by_word(const char *name, const char *word, int role) {
    const bool is_ending = *word == '.' && strcmp(word, ".fab") != 0;
    for (const char *at = strstr(name, word); at; at = strstr(at + 1, word)) {
        const char *after = at + strlen(word);
        if (role == INNER && inner_role(after) != KOSHI_ROLE_UNKNOWN)
            return inner_role(after);
        if (role != INNER && (!is_ending || !*after))
            return role;
    }
    return INNER;
}

int koshi_role_of_name(const char *name, bool *is_negative) {
    char text[LONGEST_NAME], word[LONGEST_NAME];
    lower_case(name, strlen(name), text);
    const char *ending = strrchr(text, '.');
    *is_negative = ending && strncmp(ending, ".gp", 3) == 0; /* Altium's planes */
    if (*is_negative && inner_role(ending + 3) != KOSHI_ROLE_UNKNOWN)
        return inner_role(ending + 3);
    for (size_t n = 0; n < KOSHI_COUNT(usual); n++)
        for (const char *at = usual[n].words; *at; at += strspn(at, " ")) {
            lower_case(at, strcspn(at, " "), word);
            at += strlen(word);
            const int role = role_by_word(text, word, usual[n].role);
            if (role != INNER)
                return role;
        }
    return ending && strncmp(ending, ".gm", 3) == 0 ? KOSHI_ROLE_NONE : KOSHI_ROLE_UNKNOWN;
}

int koshi_role_of_word(const char *word) {
    const int drawing = koshi_find_drawing(KOSHI_MOST_COPPER, word);
    return drawing >= 0                     ? drawing
           : koshi_same_word(word, "drill") ? KOSHI_ROLE_DRILL
           : koshi_same_word(word, "none")  ? KOSHI_ROLE_NONE
                                            : KOSHI_ROLE_UNKNOWN;
}
