/* Blocks on both sides of the size up to which they are cut from slabs. */
#include "tests/support/testing.h"

enum { SIZES = 300, ROUNDS = 20 };

static bool is_filled_with(const unsigned char *block, size_t size, unsigned char byte) {
    while (size > 0 && block[size - 1] == byte)
        size--;
    return size == 0;
}

DEFINE_TEST(blocks_are_zeroed_aligned_and_apart_also_where_others_were_freed) {
    static unsigned char *blocks[ROUNDS][SIZES];
    for (int pass = 0; pass < 2; pass++) {
        for (int n = 0; n < ROUNDS * SIZES; n++) {
            const size_t size = (size_t)(n % SIZES);
            unsigned char **block = &blocks[n / SIZES][size];
            if (pass == 1 && n % 3)
                continue;
            koshi_free(&test_arena, *block);
            assert_non_null(*block = koshi_allocate(&test_arena, size, 1));
            assert_true(is_filled_with(*block, size, 0));
            assert_int_equal((uintptr_t)*block % _Alignof(max_align_t), 0);
            memset(*block, n % 255 + 1, size);
        }
        for (int n = 0; n < ROUNDS * SIZES; n++)
            assert_true(is_filled_with(blocks[n / SIZES][n % SIZES], (size_t)(n % SIZES), n % 255 + 1));
    }
}

DEFINE_TEST(an_array_keeps_its_items_as_it_outgrows_the_slabs) {
    int *items = NULL;
    for (int count = 0; count < 1000; count++) {
        assert_non_null(items = koshi_reserve(&test_arena, items, (size_t)count + 1, sizeof *items));
        assert_int_equal(items[count], 0);
        items[count] = count + 1;
    }
    for (int n = 0; n < 1000; n++)
        assert_int_equal(items[n], n + 1);
}

DEFINE_TEST(each_small_block_counts_until_it_is_freed_or_its_arena_released) {
    koshi_arena arena = {.diag = &test_diag};
    const long before = koshi_test_live_blocks();
    void *first = koshi_allocate(&arena, 1, 24);
    const long with_one = koshi_test_live_blocks();
    for (int n = 0; n < 5000; n++)
        assert_non_null(koshi_allocate(&arena, 1, 24));
    koshi_free(&arena, first);
    assert_int_equal(koshi_test_live_blocks(), with_one + 4999);
    koshi_arena_release(&arena);
    assert_int_equal(koshi_test_live_blocks(), before);
    assert_non_null(koshi_allocate(&arena, 1, 24)); /* and it can be used again */
    koshi_arena_release(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(blocks_are_zeroed_aligned_and_apart_also_where_others_were_freed),
                                       TEST(an_array_keeps_its_items_as_it_outgrows_the_slabs),
                                       TEST(each_small_block_counts_until_it_is_freed_or_its_arena_released)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
