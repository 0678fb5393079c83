/* Every reader takes its seeds, and takes or refuses seeded mutations of them. `make fuzz` searches further. */
#include "tests/support/fuzz_targets.h"
#include "tests/support/testing.h"

#include <stdio.h>

enum { MUTATIONS = 250 };

static size_t somewhere(uint64_t *seed, size_t length) {
    return (size_t)(test_random(seed) * (double)length);
}

/* One change: a bit, a number, or a stretch that is dropped, repeated or cut off. */
static koshi_text mutated(const koshi_text *sound, uint64_t *seed) {
    static const char *const numbers[] = {"0", "-1", "1e-300", "1e300", "2147483647", "0.5", "1e9", "nan", "[]", ""};
    size_t from = somewhere(seed, sound->length), to = from + 1 + somewhere(seed, 8);
    char flipped = (char)(sound->data[from] ^ 1 << test_random_between(seed, 0, 7));
    koshi_text insertion = {0}, out = {.arena = &test_arena};
    switch (test_random_between(seed, 0, 6)) {
    case 0:
        break;
    case 1:
        to = from - somewhere(seed, from < 40 ? from : 40);
        break;
    case 2:
        to = sound->length;
        break;
    case 3:
    case 4:
        to = from + 1;
        insertion = (koshi_text){.data = &flipped, .length = 1};
        break;
    default:
        from += strcspn(sound->data + from, "0123456789");
        to = from + strspn(sound->data + from, "0123456789.e");
        insertion.data = (char *)numbers[somewhere(seed, KOSHI_COUNT(numbers))];
        insertion.length = strlen(insertion.data);
    }
    to = to < sound->length ? to : sound->length;
    koshi_append_bytes(&out, sound->data, from);
    koshi_append_bytes(&out, insertion.length ? insertion.data : "", insertion.length);
    koshi_append_bytes(&out, sound->data + to, sound->length - to);
    return out;
}

static void survives_mutations(void **state) {
    const fuzz_target *target = *state;
    fuzz_inputs seeds = {0};
    assert_ok(target->seed(&test_arena, &seeds));
    koshi_status status;
    for (int s = 0; s < seeds.count; s++) {
        const char *fault = fuzz_try(target, seeds.items[s].data, seeds.items[s].length, &status);
        if (fault || status != KOSHI_OK)
            test_fail(__FILE__, __LINE__, "seed %d: %s", s, fault ? fault : fuzz_last_error());
    }
    int refused = 0;
    for (uint64_t n = 0; n < MUTATIONS; n++) {
        uint64_t seed = n;
        const koshi_text input = mutated(&seeds.items[n % (uint64_t)seeds.count], &seed);
        const char *fault = fuzz_try(target, input.data, input.length, &status);
        if (fault)
            test_fail(__FILE__, __LINE__, "mutation %d: %s", (int)n, fault);
        refused += status != KOSHI_OK;
    }
    assert_in_range(refused, 1, MUTATIONS - 1);
}

int main(void) {
    if (fuzz_open_scratch(&test_arena) != KOSHI_OK) {
        fprintf(stderr, "%s\n", test_diag.error);
        return 1;
    }
    struct CMUnitTest tests[FUZZ_TARGETS];
    for (int t = 0; t < FUZZ_TARGETS; t++)
        tests[t] = (struct CMUnitTest){fuzz_targets[t].name, survives_mutations, NULL, test_clean_up,
                                       (void *)&fuzz_targets[t]};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    fuzz_close_scratch();
    return failures;
}
