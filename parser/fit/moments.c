#include "parser/fit/moments.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    const char *at, *end;
} scanner;

static bool take(scanner *s, const char *characters) {
    const bool found = s->at < s->end && strchr(characters, *s->at);
    s->at += found;
    return found;
}

static bool take_word(scanner *s, const char *word) {
    const int length = (int)strlen(word), blank = s->at < s->end && *s->at == ' ';
    const bool found = s->end - s->at >= blank + length && koshi_cell_is((koshi_cell){s->at + blank, length}, word);
    s->at += found ? blank + length : 0;
    return found;
}

/* Returns how many digits there were, up to `most`. */
static int take_digits(scanner *s, int most, int *value) {
    int digits = 0;
    for (*value = 0; digits < most && s->at < s->end && isdigit((unsigned char)*s->at); digits++)
        *value = *value * 10 + (*s->at++ - '0');
    return digits;
}

/* From 1, or 0 if there is none. */
static int take_month_name(scanner *s) {
    static const char *const names[] = {"january", "february", "march",     "april",   "may",      "june",
                                        "july",    "august",   "september", "october", "november", "december"};
    int length = 0;
    while (s->at + length < s->end && isalpha((unsigned char)s->at[length]))
        length++;
    for (int month = 0; length >= 3 && month < 12; month++) {
        int same = 0;
        while (same < length && tolower((unsigned char)s->at[same]) == names[month][same])
            same++;
        if (same == length) {
            s->at += length;
            return month + 1;
        }
    }
    return 0;
}

/* Three fields, of which the month may be a name. Points go with the day first wherever they are used. */
static bool take_date(scanner *s, koshi_moment *out) {
    int value[3], digits[3], named = -1;
    char mark[2] = {0};
    for (int f = 0; f < 3; f++) {
        digits[f] = take_digits(s, 4, &value[f]);
        if (digits[f] == 0 && (f == 2 || named >= 0 || !(value[f] = take_month_name(s))))
            return false;
        named = digits[f] == 0 ? f : named;
        if (f == 2)
            break;
        if (!take(s, "-/., "))
            return false;
        mark[f] = s->at[-1];
        take(s, " ");
    }
    const bool year_first = digits[0] == 4;
    const int year = year_first ? 0 : 2, month = named >= 0 ? named : 1, day = 3 - year - month;
    if ((named < 0 && (mark[0] != mark[1] || !strchr("-/.", mark[0]))) || digits[month] > 2 || digits[day] > 2 ||
        digits[year] % 2)
        return false;
    *out = (koshi_moment){.has_date = true,
                          .year = value[year],
                          .month = value[month],
                          .day = value[day],
                          .order_is_open = named < 0 && !year_first && mark[0] != '.',
                          .year_is_short = digits[year] == 2};
    return true;
}

static bool take_zone(scanner *s, koshi_moment *out) {
    if (take_word(s, "Z") || take_word(s, "UTC") || take_word(s, "GMT"))
        return true;
    const int sign = take_word(s, "+") ? 1 : take_word(s, "-") ? -1 : 0;
    int hours = 0, minutes = 0;
    if (sign && (take_digits(s, 2, &hours) != 2 || (take(s, ":"), take_digits(s, 2, &minutes) == 1)))
        return false;
    out->seconds -= sign * (3600 * hours + 60 * minutes);
    return true;
}

static bool take_clock(scanner *s, koshi_moment *out) {
    int first, second, third = 0;
    if (!take_digits(s, out->has_date ? 2 : 6, &first) || !take(s, ":") || take_digits(s, 2, &second) != 2)
        return false;
    const bool has_third = take(s, ":");
    if (has_third && take_digits(s, 2, &third) != 2)
        return false;
    double fraction = 0, scale = 1;
    if (take(s, has_third ? ".," : out->has_date ? "" : "."))
        for (int digit; scale < 1e15 && take_digits(s, 1, &digit); scale *= 10)
            fraction = 10 * fraction + digit;
    const bool morning = take_word(s, "AM"), afternoon = !morning && take_word(s, "PM");
    if (second > 59 || third > 60 || first > (morning || afternoon ? 12 : out->has_date ? 24 : first))
        return false;
    first = morning || afternoon ? first % 12 + 12 * afternoon : first;
    const bool from_minutes = !has_third && scale > 1; /* as a spreadsheet shows 12:30.5 */
    out->seconds = (60.0 * first + second) * (from_minutes ? 1 : 60) + third + fraction / scale;
    out->has_clock = true;
    out->clock_is_short = !has_third && !from_minutes && !morning && !afternoon;
    return take_zone(s, out);
}

bool koshi_cell_moment(koshi_cell cell, koshi_moment *out) {
    scanner s = {cell.text, cell.text + cell.length};
    *out = (koshi_moment){0};
    if (!take_date(&s, out)) {
        s.at = cell.text;
    } else if (s.at == s.end) {
        return true;
    } else {
        take(&s, "T,_");
        while (take(&s, " ")) {
        }
    }
    return take_clock(&s, out) && s.at == s.end;
}

bool koshi_day_number(int year, int month, int day, long *out) {
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    const bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (month < 1 || month > 12 || day < 1 || day > lengths[month - 1] + (leap && month == 2))
        return false;
    const long years = year + 400L - (month < 3); /* that begin in March, so that a leap day comes last */
    *out = 365 * years + years / 4 - years / 100 + years / 400 + (153 * ((month + 9) % 12) + 2) / 5 + day;
    return true;
}
