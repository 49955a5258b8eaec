/* format.h: the form that a result is written in, and the one place where it is chosen. */
#ifndef TN_WRITE_FORMAT_H
#define TN_WRITE_FORMAT_H

#include "io/arrow/consumer.h"
#include "io/codec.h"

/* After the first, in the order of TN_FORMAT_NAMES. */
typedef enum {
    TN_ANY_FORMAT, /* once chosen: CSV with the delimiter that is usual for the command */
    TN_CSV_FORMAT,
    TN_TSV_FORMAT,
    TN_JSONL_FORMAT,
    TN_TABLE_FORMAT,
    TN_PARQUET_FORMAT,
    TN_COUNT_FORMAT, /* has no name: the bare number of --count */
    TN_ARROW_FORMAT, /* likewise: a stream of arrays */
} tn_format_kind;

/* What --format takes. */
#define TN_FORMAT_NAMES "csv|tsv|jsonl|table|parquet"

typedef struct {
    tn_format_kind kind;
    tn_output_compression compression;
    tn_arrow_consumer *consumer; /* of the stream */
} tn_format;

/* From what was asked for, else the extension of `path`, else whether the output is a terminal.
 * A `path` of NULL or "-" is standard output. */
tn_format tn_format_of(tn_format_kind asked, const char *path);

/* The same, but refuses what cannot be written. */
TN_CHECKED tn_status tn_choose_format(tn_context *ctx, tn_format_kind asked, const char *path,
                                      tn_format *format);

/* What the format's writer needs of a plan: raw cells with this delimiter, or with 0 values.
 * `usual` is the first input's delimiter, or a comma. */
char tn_format_delimiter(tn_format format, char usual);

/* Whether the format's writer needs a plan with typed columns. */
static inline bool tn_format_is_typed(tn_format format) {
    return format.kind == TN_PARQUET_FORMAT || format.kind == TN_ARROW_FORMAT;
}

/* Whether a NULL is written as such, and not as the input spelled it. */
static inline bool tn_format_has_nulls(tn_format format) { return format.kind == TN_JSONL_FORMAT; }

/* Sets aside what the writer needs beyond the workers' output buffers. */
void tn_leave_room_for_format(tn_limits *limits, tn_format format);

#endif
