#include "solver/team/checksum.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"

#include <zlib.h>

/* Polynomials modulo the CRC's, whose highest bit is the constant term. */
#define ONE UINT32_C(0x80000000)
#define MODULUS UINT32_C(0xedb88320)

static uint32_t times(uint32_t a, uint32_t b) {
    uint32_t product = 0;
    for (; a; a <<= 1, b = b >> 1 ^ (b & 1 ? MODULUS : 0))
        product ^= a & ONE ? b : 0;
    return product;
}

/* What so many bytes of zeros multiply a remainder by. */
static uint32_t factor_of_zeros(koshi_index bytes) {
    uint32_t factor = ONE;
    for (uint32_t square = ONE >> 8; bytes; bytes >>= 1, square = times(square, square))
        factor = bytes & 1 ? times(factor, square) : factor;
    return factor;
}

/* zlib inverts the remainder on its way in and out. */
static uint32_t take_in(uint32_t remainder, const unsigned char *bytes, koshi_index count) {
    return ~(uint32_t)crc32_z(~remainder, bytes, (size_t)count);
}

/* Where the window holds the id of a slot of the whole plan. There the padding, and the slots past the ends of a ring,
 * repeat the nearest id, whereas the window has its own padding and images. */
static int place_in_window(const koshi_grid *whole, const koshi_block_place *place, int component, int axis, int slot) {
    if (place->period[axis])
        slot =
            koshi_clamp(slot, whole->first[axis], koshi_wall_node(whole, axis, 1) - koshi_is_centred(component, axis));
    return koshi_min(slot, place->share.high[axis] - 1) - place->extent.low[axis];
}

uint32_t koshi_checksum_part(const koshi_grid *whole, const koshi_block_place *place, const void *ids) {
    const koshi_slots held = koshi_shifted_slots(place->extent, place->extent.low, -1);
    const koshi_index width = (koshi_index)koshi_id_bytes(whole),
                      pitch = koshi_round_up(held.high[2], KOSHI_ROW_ALIGNMENT) * width;
    koshi_slots starts = place->share; /* of its rows */
    const int end = starts.high[2] == whole->used_columns ? whole->size[2] : starts.high[2];
    starts.high[2] = starts.low[2] + 1;
    uint32_t remainder = 0, factor = ONE;
    koshi_index done = 0, last_gap = 0;
    for (int c = 0; c < 6; c++)
        KOSHI_FOR_BOX (at, starts.low, starts.high) {
            const koshi_index plane = (koshi_index)c * held.high[0] + place_in_window(whole, place, c, 0, at[0]);
            const unsigned char *row = (const unsigned char *)ids +
                                       (plane * held.high[1] + place_in_window(whole, place, c, 1, at[1])) * pitch;
            const koshi_index gap = c * whole->volume + koshi_slot(whole, at) - done;
            factor = gap == last_gap ? factor : factor_of_zeros(gap * width);
            last_gap = gap;
            remainder = times(factor, remainder);
            for (int k = at[2], length; k < end; k += length) {
                const int column = place_in_window(whole, place, c, 2, k);
                length =
                    column == k - place->extent.low[2] ? place_in_window(whole, place, c, 2, end - 1) + 1 - column : 1;
                remainder = take_in(remainder, row + column * width, length * width);
            }
            done += gap + end - at[2];
        }
    return times(factor_of_zeros((6 * whole->volume - done) * width), remainder);
}

uint32_t koshi_checksum_of_length(const koshi_grid *whole) {
    return ~times(factor_of_zeros(6 * whole->volume * (koshi_index)koshi_id_bytes(whole)), UINT32_MAX);
}
