#include "api/join/checks.h"

static tn_status check_key_options(tn_context *ctx, const tn_request *request) {
    const bool validates = request->is_unique[TN_LEFT] || request->is_unique[TN_RIGHT];
    const bool has_keys = request->on_count || !(request->cross || request->when || request->as_of);
    if (has_keys || !(validates || request->matching)) return TN_OK;
    return tn_fail_misuse(ctx, "--%s is about the key, and without --on this join has none",
                          validates ? "validate" : "match");
}

static tn_status check_inputs(tn_context *ctx, const tn_request *request) {
    size_t count = request->input_count, piped = 0;
    if (count < 2)
        return tn_fail_misuse(ctx,
                              "a join takes two inputs, LEFT and RIGHT, or more; see tenon --help");
    for (size_t i = 0; i < count; i++) piped += strcmp(request->inputs[i], "-") == 0;
    if (piped > 1) return tn_fail_misuse(ctx, "only one input can be standard input");
    if (request->on_count > 1 && count == 2)
        return tn_fail_misuse(ctx, "--on is given twice; list the columns with commas");
    if (request->on_count > 1 && request->on_count != count - 1)
        return tn_fail_misuse(ctx,
                              "--on is given %zu times, and %zu inputs are joined in %zu steps; "
                              "give it once, or once for each step",
                              request->on_count, count, count - 1);
    if (request->two_sided_option && count > 2)
        return tn_fail_misuse(ctx,
                              "--%s is for a join of two inputs, not %zu; pipe one tenon join into "
                              "the next, or use tenon sql",
                              request->two_sided_option, count);
    return TN_OK;
}

tn_status tn_check_join(tn_context *ctx, const tn_request *request) {
    TN_TRY(check_inputs(ctx, request));
    if (request->cross && request->on_count)
        return tn_fail_misuse(ctx, "--cross pairs all rows, so it takes no --on");
    TN_TRY(check_key_options(ctx, request));
    if (request->cross && request->when)
        return tn_fail_misuse(ctx, "--cross pairs all rows, so it takes no --when; use --where");
    if (request->as_of && request->cross)
        return tn_fail_misuse(
            ctx, "--asof finds a right row for each left row, so it does not go with --cross");
    if (request->as_of && request->first)
        return tn_fail_misuse(ctx,
                              "--asof and --first each choose a left row's one match; give one");
    tn_algorithm algorithm = request->hints.algorithm;
    if (request->as_of && algorithm != TN_ANY_ALGORITHM && algorithm != TN_MERGE_ALGORITHM)
        return tn_fail_misuse(ctx,
                              "--asof is done by merging, so --algorithm must be auto or merge");
    return TN_OK;
}
