/* Files built into the program. The Makefile's EMBEDDED list names them: x/report.css becomes report_css. */
#ifndef KOSHI_COMMON_EMBEDDED_H
#define KOSHI_COMMON_EMBEDDED_H

#include <stdint.h>

/* Declares koshi_embedded_NAME, which ends in an extra zero byte, and koshi_embedded_NAME_size. */
#define KOSHI_EMBEDDED(name)                                                                                           \
    extern const char koshi_embedded_##name[];                                                                         \
    extern const uint32_t koshi_embedded_##name##_size

#endif
