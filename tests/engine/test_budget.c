/* The budget is the last line of defence, which operators that keep to their shares never reach. */
#include "base/context.h"
#include "base/machine.h"
#include "testing.h"

#include <sys/resource.h>

#define LIMIT (4 * TN_MIB)

static int new_context(void **state) {
    static tn_context ctx;
    tn_context_init(*state = &ctx);
    tn_context_limit(&ctx, &(tn_limits){.memory = TN_MIN_MEMORY, .allocations = LIMIT});
    return 0;
}

static int free_context(void **state) {
    const size_t live = tn_budget_live(&((tn_context *)*state)->budget);
    tn_context_destroy(*state);
    return live != 0;
}

static void what_would_pass_the_limit_is_refused(void **state) {
    tn_context *ctx = *state;
    tn_buffer large = {0}, more = {0};
    tn_arena arena = {0};
    assert_int_equal(tn_buffer_reserve(ctx, &large, 3 * TN_MIB), TN_OK);
    assert_int_equal(tn_buffer_reserve(ctx, &more, TN_MIB), TN_FAILED);
    assert_non_null(strstr(ctx->error.message, "raise --memory"));
    assert_null(tn_arena_bytes(ctx, &arena, TN_MIB));
    assert_int_equal(tn_charge(ctx, TN_MIB), TN_FAILED);

    const size_t rest = LIMIT - tn_budget_live(&ctx->budget);
    assert_int_equal(tn_charge(ctx, rest + 1), TN_FAILED);
    assert_int_equal(tn_charge(ctx, rest), TN_OK);
    tn_refund(ctx, rest);
    tn_buffer_free(ctx, &large);
    assert_int_equal(tn_buffer_reserve(ctx, &more, LIMIT - TN_MIB / 2), TN_OK);
    tn_buffer_free(ctx, &more);
}

static void freed_memory_that_is_kept_does_not_raise_the_peak(void **state) {
    tn_context *ctx = *state;
    for (size_t size = 64 * TN_KIB; size <= TN_MIB; size *= 2) {
        tn_buffer buffer = {0};
        assert_int_equal(tn_buffer_reserve(ctx, &buffer, size), TN_OK);
        assert_int_equal(ctx->budget.peak, tn_budget_live(&ctx->budget));
        tn_buffer_free(ctx, &buffer);
    }
}

static void kept_pages_make_way_under_a_ulimit(void **state) {
    (void)state;
#ifdef TN_SANITIZED
    skip();
#endif
    struct rlimit before, limit;
    assert_int_equal(getrlimit(RLIMIT_AS, &before), 0);
    limit = (struct rlimit){tn_min(1024 * TN_MIB, before.rlim_cur), before.rlim_max};
    assert_int_equal(setrlimit(RLIMIT_AS, &limit), 0);
    const size_t quarter = tn_machine_address_space() / 4 / TN_HUGE_PAGE * TN_HUGE_PAGE;
    char *first = tn_pages_take(2 * quarter);
    if (first) tn_pages_give(first, 2 * quarter, SIZE_MAX);
    char *second = tn_pages_take(3 * quarter);
    if (second) tn_pages_give(second, 3 * quarter, 0);
    assert_int_equal(setrlimit(RLIMIT_AS, &before), 0);
    assert_true(first && second);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(what_would_pass_the_limit_is_refused, new_context,
                                        free_context),
        cmocka_unit_test_setup_teardown(freed_memory_that_is_kept_does_not_raise_the_peak,
                                        new_context, free_context),
        cmocka_unit_test(kept_pages_make_way_under_a_ulimit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
