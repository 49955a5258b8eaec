/* writer.h: a sink that writes batches of raw cells as CSV or TSV. */
#ifndef TN_CSV_WRITER_H
#define TN_CSV_WRITER_H

#include "data/stream.h"
#include "io/output_queue.h"

typedef struct {
    tn_sink sink;
    tn_output_queue queue;
    tn_schema schema;
    size_t cells; /* in a row */
    char delimiter;
    bool ordered;
    /* By quoting the first cell. Set by init, and cleared for SQL, where "" is no NULL. */
    bool marks_empty_rows;
    tn_buffer header;
} tn_csv_writer;

/* `names` has one for each cell. It is safe to destroy the writer whether or not this fails. */
TN_CHECKED tn_status tn_csv_writer_init(tn_context *ctx, tn_csv_writer *writer, tn_output *output,
                                        tn_schema schema, const char *const *names, char delimiter,
                                        bool ordered);

/* After the last morsel. */
TN_CHECKED tn_status tn_csv_writer_finish(tn_csv_writer *writer);
void tn_csv_writer_destroy(tn_csv_writer *writer);

#endif
