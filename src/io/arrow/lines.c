#include "io/arrow/lines.h"

#include "io/arrow/encode.h"
#include "io/arrow/schema.h"

static tn_status make_array(tn_arrow_maker *maker, const tn_arrow_type *rows, tn_text text,
                            struct ArrowArray *array) {
    tn_text *lines = NULL;
    size_t count = 0;
    for (const char *end; (end = memchr(text.data, '\n', text.size)); count++) {
        if (!(lines = tn_grown(maker->ctx, lines, count, sizeof *lines))) return TN_FAILED;
        lines[count] = (tn_text){text.data, (size_t)(end - text.data)};
        text = tn_text_after(text, lines[count].size + 1);
    }
    TN_TRY(tn_arrow_begin(maker->ctx, rows, count, 0, array));
    return tn_arrow_encode(maker, rows->children, (tn_arrow_values){TN_TEXT, lines, NULL, count},
                           *array->children);
}

tn_status tn_arrow_give_lines(tn_context *ctx, tn_arrow_consumer *consumer, const char *title,
                              tn_text text) {
    tn_arrow_type column = tn_arrow_type_of("u"), rows = tn_arrow_type_of("+s");
    column.name = title;
    rows.children = &column;
    rows.child_count = 1;
    struct ArrowSchema schema;
    if (!tn_arrow_export_schema(&rows, &schema)) return tn_fail_for_memory(ctx);
    TN_TRY(consumer->begin(consumer, &schema));
    tn_arrow_maker maker = {.ctx = ctx, .has_one_row = true, .column = title};
    struct ArrowArray array = {0};
    tn_status status = make_array(&maker, &rows, text, &array);
    tn_arrow_maker_free(&maker);
    if (status == TN_OK) return consumer->take(consumer, &array);
    tn_arrow_release(&array);
    return status;
}
