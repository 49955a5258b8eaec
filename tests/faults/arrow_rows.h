/* arrow_rows.h: Arrow data that is all in hand, so that making or checking it adds no calls to
 * those of a run. */
#ifndef FAULTS_ARROW_ROWS_H
#define FAULTS_ARROW_ROWS_H

#include "tenon.h"
#include "tenon_arrow.h"

typedef struct {
    struct ArrowSchema schema;
    struct ArrowArray arrays[64];
    size_t count, given;
} arrow_rows;

/* Reads the stream to its end, and releases it. After a failure `rows` holds nothing. */
tenon_status collect_rows(struct ArrowArrayStream *stream, arrow_rows *rows, char *message,
                          size_t message_size);

/* The rows of a text file, with a type for each column. */
void load_rows(const char *path, arrow_rows *rows);

/* These take the rows over. */
struct ArrowArrayStream stream_of(arrow_rows *rows);
void save_rows(arrow_rows *rows, const char *path);

#endif
