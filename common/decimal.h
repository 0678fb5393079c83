/* The two conversions of printf that large tables spend their time in, with the same output ten times sooner. */
#ifndef KOSHI_COMMON_DECIMAL_H
#define KOSHI_COMMON_DECIMAL_H

#include <stdio.h>

void koshi_print_number(FILE *out, double value);                         /* "%.12g" */
void koshi_print_fixed(FILE *out, int width, int decimals, double value); /* "%*.*f", with 1 to 9 decimals */

#endif
