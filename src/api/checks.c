#include "api/checks.h"

#include <sys/stat.h>

tn_status tn_check_key_options(tn_context *ctx, const tn_request *request) {
    const bool validates = request->is_unique[TN_LEFT] || request->is_unique[TN_RIGHT];
    const bool has_keys = request->on_count || !(request->cross || request->when || request->as_of);
    if (has_keys || !(validates || request->matching)) return TN_OK;
    return tn_fail_misuse(ctx, "--%s is about the key, and without --on this join has none",
                          validates ? "validate" : "match");
}

static bool appears_whole(const char *path) {
    struct stat about;
    return path && strcmp(path, "-") != 0 && (stat(path, &about) != 0 || S_ISREG(about.st_mode));
}

tn_audit *tn_audit_for(tn_context *ctx, const tn_request *request) {
    const bool is_heard = !request->quiet && ctx->on_note;
    const tn_audit_settings settings = {
        .is_unique = {request->is_unique[TN_LEFT], request->is_unique[TN_RIGHT]},
        .requires_match = request->requires_match,
        .summarises =
            is_heard && request->summary, /* under --explain too, as it bears on the plan */
        .finds_near_misses = is_heard && (request->analyze || !request->explain),
        .nulls_equal = request->nulls_equal,
        .is_ordered = !request->unordered,
        .matching = request->matching,
        .hides_result = request->requires_match && appears_whole(request->output),
        .is_filtered = request->where != NULL,
        .spares_rows =
            request->where || request->count || (request->unordered && request->input_count > 2),
    };
    return tn_audit_new(ctx, settings, request->input_count - 1);
}
