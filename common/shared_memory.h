/* Memory that other processes of this host can read. Any call may fail, and always does off Linux; that only means
 * sending messages instead, so they leave no error behind. */
#ifndef KOSHI_COMMON_SHARED_MEMORY_H
#define KOSHI_COMMON_SHARED_MEMORY_H

#include <stddef.h>

/* Plain data, to send to the readers. */
typedef struct {
    char name[32]; /* empty if there is no memory */
    size_t bytes;
} koshi_shared_memory;

/* These two give the address, or NULL. `sharers` processes of the host ask for about as much. */
void *koshi_share_memory(size_t bytes, int sharers, koshi_shared_memory *out);
void *koshi_reach_shared_memory(const koshi_shared_memory *memory);

/* Once the readers have reached it. The memory then goes when the last process leaves it or ends. */
void koshi_unname_shared_memory(const koshi_shared_memory *memory);

void koshi_leave_shared_memory(const koshi_shared_memory *memory, void *address); /* accepts NULL for the address */

#endif
