/* The conversions of printf that large tables spend their time in, with the same output ten times sooner. */
#ifndef KOSHI_COMMON_DECIMAL_H
#define KOSHI_COMMON_DECIMAL_H

#include <stdio.h>

enum { KOSHI_LONGEST_NUMBER = 24 };

/* Writes "%.12g", but 0 for -0, and nothing for what is not finite. Returns the end, where there is no zero byte. */
char *koshi_write_number(char to[KOSHI_LONGEST_NUMBER], double value);

void koshi_print_fixed(FILE *out, int width, int decimals, double value);      /* "%*.*f", with 1 to 9 decimals */
void koshi_print_scientific(FILE *out, int width, int decimals, double value); /* "%*.*e", likewise */

#endif
