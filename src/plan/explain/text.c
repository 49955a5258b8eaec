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
    char *earlier = *text;
    size_t size;
    FILE *out = open_memstream(text, &size);
    if (out) {
        if (earlier) fprintf(out, "%s\n", earlier);
        tn_explain(out, plan, options, times);
        *text = NULL;
        free(earlier);
    }
    return out && fclose(out) == 0 ? TN_OK
                                   : tn_fail(ctx, "cannot describe the plan: %s", strerror(errno));
}
