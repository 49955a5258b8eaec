#include "session/statements/print.h"

#include "io/arrow/lines.h"
#include "io/output.h"

#include <stdlib.h>

static tn_status write_text(tn_context *ctx, tn_text text) {
    tn_output output;
    tn_status status = tn_output_open(ctx, &output, NULL);
    if (status == TN_OK) status = tn_output_write(&output, text);
    tn_output_close(&output);
    return status;
}

tn_status tn_print(tn_session *session, const char *title,
                   tn_status (*compose)(FILE *out, void *argument), void *argument) {
    tn_context *ctx = session->ctx;
    tn_arrow_consumer *consumer = session->options.format.consumer;
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    tn_status status = out ? compose(out, argument) : TN_OK;
    if (!out || fclose(out) != 0) status = tn_fail(ctx, "the system has no more memory to give");
    if (status == TN_OK)
        status = consumer ? tn_arrow_give_lines(ctx, consumer, title, (tn_text){text, size})
                          : write_text(ctx, (tn_text){text, size});
    free(text);
    return status;
}
