/* strict.h: CSV as PostgreSQL's COPY reads it.
 * Nothing is recognised, trimmed or passed over: every line is a row, a quote opens or closes
 * quoting wherever it stands, and only an unquoted field can be NULL. */
#ifndef TN_CSV_STRICT_H
#define TN_CSV_STRICT_H

#include "data/stream.h"
#include "io/input.h"

typedef struct {
    char delimiter;
    bool has_header;
    tn_text null;
    const char *const *names; /* of the columns, for messages */
    size_t column_count;
} tn_strict_format;

/* The batches have text columns, and each row's line for its position. A batch whose push failed
 * lasts until the source is closed. `input` and `format` outlive the source. */
TN_CHECKED tn_status tn_csv_open_strict(tn_context *ctx, tn_input *input,
                                        const tn_strict_format *format, tn_source **source);

#endif
