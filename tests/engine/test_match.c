/* The tests of 64 bytes in each instruction set, against one byte at a time. */
#include "base/match.h"
#include "testing.h"

static void check(tn_match_fn *match) {
    for (int first = 0; first < 256; first++) {
        char bytes[64];
        for (int i = 0; i < 64; i++) bytes[i] = (char)(first + i * (first % 7));
        for (char value = 0; value < 127; value++) {
            uint64_t equal = 0, below = 0;
            for (int i = 0; i < 64; i++) {
                equal |= (uint64_t)(bytes[i] == value) << i;
                below |= (uint64_t)((int8_t)bytes[i] < value) << i;
            }
            assert_int_equal(match(bytes, TN_BYTES_EQUAL, value), equal);
            assert_int_equal(match(bytes, TN_BYTES_BELOW, value), below);
        }
    }
}

static void test_every_set(void **state) {
    (void)state;
    check(tn_match_portable);
    check(tn_match_anywhere);
#ifdef __x86_64__
    if (tn_has_avx2()) check(tn_match_avx2);
    if (tn_has_avx512()) check(tn_match_avx512);
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_every_set)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
