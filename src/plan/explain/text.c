/* The plan that --explain and --analyze give. */
#include "plan/explain.h"

#include <errno.h>
#include <stdlib.h>

tn_status tn_add_plan_text(tn_context *ctx, const tn_plan *plan, tn_query_times times,
                           char **text) {
    tn_explain_options options = {.costs = true,
                                  .alternatives = !times.ended,
                                  .buffers = true,
                                  .timing = true,
                                  .summary = times.ended > 0,
                                  .row_order = true};
    char *longer = NULL;
    size_t size;
    FILE *out = open_memstream(&longer, &size);
    if (out && *text) fprintf(out, "%s\n", *text);
    const bool is_whole = out && tn_explain(out, plan, options, times) && !ferror(out);
    if (!out || fclose(out) != 0 || !is_whole) {
        free(longer);
        return tn_fail(ctx, "cannot describe the plan: %s", strerror(ENOMEM));
    }
    free(*text);
    *text = longer;
    return TN_OK;
}
