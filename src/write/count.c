/* count.c: writes a result that is one integer, without a header. */
#include "write/writer.h"

#include <inttypes.h>

typedef struct {
    tn_writer writer;
    tn_output *output;
    int64_t count;
} count_writer;

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    (void)worker;
    ((count_writer *)sink)->count = *(const int64_t *)batch->columns->values;
    return TN_OK;
}

static tn_status finish(tn_writer *writer) {
    const count_writer *self = (count_writer *)writer;
    char line[sizeof "-9223372036854775808\n"];
    snprintf(line, sizeof line, "%" PRId64 "\n", self->count);
    return tn_output_write(self->output, tn_text_of(line));
}

static void destroy(tn_writer *writer) { (void)writer; }

tn_status tn_open_count_writer(tn_context *ctx, const tn_result *result, tn_output *output,
                               tn_writer **writer) {
    (void)result;
    count_writer *self = TN_NEW(ctx, &ctx->arena, count_writer, 1);
    if (!self) return TN_FAILED;
    *self = (count_writer){{.sink = {.push = push}, .finish = finish, .destroy = destroy},
                           .output = output};
    *writer = &self->writer;
    return TN_OK;
}
