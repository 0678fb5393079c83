/* Constants and the smallest arithmetic helpers. */
#ifndef KOSHI_COMMON_NUMBERS_H
#define KOSHI_COMMON_NUMBERS_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#define KOSHI_PI 3.14159265358979323846
#define KOSHI_DEGREE (KOSHI_PI / 180)
#define KOSHI_C0 299792458.0                                   /* m/s */
#define KOSHI_MU0 (4e-7 * KOSHI_PI)                            /* H/m */
#define KOSHI_EPSILON0 (1 / (KOSHI_MU0 * KOSHI_C0 * KOSHI_C0)) /* F/m */
#define KOSHI_ETA0 (KOSHI_MU0 * KOSHI_C0)                      /* ohm */

static inline int koshi_min(int a, int b) {
    return a < b ? a : b;
}

static inline int koshi_max(int a, int b) {
    return a > b ? a : b;
}

static inline int koshi_clamp(int value, int low, int high) {
    return koshi_max(low, koshi_min(value, high));
}

static inline int64_t koshi_divide_up(int64_t count, int64_t size) {
    return (count + size - 1) / size;
}

static inline int64_t koshi_round_up(int64_t count, int64_t size) {
    return koshi_divide_up(count, size) * size;
}

static inline double koshi_norm(const double v[3]) {
    return hypot(v[0], hypot(v[1], v[2]));
}

static inline double koshi_distance(const double a[3], const double b[3]) {
    return koshi_norm((const double[3]){b[0] - a[0], b[1] - a[1], b[2] - a[2]});
}

/* FNV-1a, for hash tables and fingerprints. Chain calls through `hash`, starting from KOSHI_HASH_START. */
#define KOSHI_HASH_START UINT64_C(0xcbf29ce484222325)
static inline uint64_t koshi_hash(uint64_t hash, const void *bytes, size_t count) {
    for (size_t at = 0; at < count; at++)
        hash = (hash ^ ((const unsigned char *)bytes)[at]) * UINT64_C(0x100000001b3);
    return hash;
}

#endif
