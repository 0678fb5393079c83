/* Numbers for tables of millions of rows, several times faster than printf. */
#ifndef KOSHI_POSTPROC_FIT_DIGITS_H
#define KOSHI_POSTPROC_FIT_DIGITS_H

enum { KOSHI_LONGEST_NUMBER = 24 };

/* Writes `value` as %.12g would, or nothing if it is not finite. Returns the end, where there is no zero byte. */
char *koshi_write_digits(char *to, double value);

#endif
