/* writer.h: the sink at the end of a plan, which writes its rows in some format. */
#ifndef TN_WRITER_H
#define TN_WRITER_H

#include "data/stream.h"
#include "expr/expr.h"
#include "io/output.h"
#include "write/format.h"

/* The rows that a writer gets. What this points to outlives the writer. */
typedef struct {
    tn_schema schema; /* of the batches, in which one raw field may hold several columns */
    char delimiter;   /* of raw cells; 0 if the batches hold values, a field for each column */
    size_t count;     /* of columns */
    const char *const *names;
    const tn_expr *const *columns; /* for their SQL types; NULL if all are text */
    const tn_typed_column *typed;  /* for a typed format */
    double rows;                   /* estimated; 0 if not known */
    bool ordered;
    bool is_sql; /* a raw "" is the empty string, and not a NULL */
} tn_result;

static inline tn_sql_kind tn_result_kind(const tn_result *result, size_t column) {
    if (!result->columns || tn_is_time_of_day(result->columns[column]->type)) return TN_SQL_TEXT;
    return result->columns[column]->type.kind;
}

typedef struct tn_writer tn_writer;
struct tn_writer {
    tn_sink sink;
    tn_status (*finish)(tn_writer *writer); /* after the last morsel, unless the run failed */
    void (*destroy)(tn_writer *writer);     /* safe after any failure */
    tn_output *compressed;                  /* its output, if that is; set by tn_writer_open */
};

/* Each format has one of these. The writer lies in the context's arena. If `*writer` is set, it is
 * to be destroyed whether or not this fails. The output is the caller's to commit and close. */
typedef tn_status tn_writer_opener(tn_context *ctx, const tn_result *result, tn_output *output,
                                   tn_writer **writer);

tn_writer_opener tn_open_csv_writer, tn_open_jsonl_writer, tn_open_table_writer,
    tn_open_parquet_writer, tn_open_count_writer;

/* The consumer outlives the writer. */
TN_CHECKED tn_status tn_open_arrow_writer(tn_context *ctx, const tn_result *result,
                                          tn_arrow_consumer *consumer, tn_writer **writer);

/* Opens `path` as tn_output_open does, or for an Arrow stream an output that is never written. */
static inline TN_CHECKED tn_status tn_open_output_for(tn_context *ctx, tn_format format,
                                                      const char *path, tn_output *output) {
    if (!format.consumer) return tn_output_open(ctx, output, path);
    *output = (tn_output){ctx, "the result", .file = {.fd = -1}};
    return TN_OK;
}

/* A writer of any format. */
TN_CHECKED tn_status tn_writer_open(tn_context *ctx, tn_format format, const tn_result *result,
                                    tn_output *output, tn_writer **writer);

/* Finishes the writer, which may be NULL, unless `status` is a failure, and destroys it. Returns
 * the status of the whole. */
TN_CHECKED tn_status tn_writer_close(tn_writer *writer, tn_status status);

#endif
