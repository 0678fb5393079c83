/* Making a file survive the loss of the machine. */
#ifndef KOSHI_COMMON_SYNC_H
#define KOSHI_COMMON_SYNC_H

#include <stdbool.h>
#include <stdio.h>

/* Returns once all that was written is on the disk. A failure leaves its cause in errno. */
bool koshi_sync_file(FILE *file);

#endif
