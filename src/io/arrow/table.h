/* table.h: what tables of Arrow arrays have in common, wherever their arrays come from. */
#ifndef TN_ARROW_TABLE_H
#define TN_ARROW_TABLE_H

#include "data/table.h"
#include "io/arrow/decode.h"

#define TN_ARROW_MORSEL_ROWS (64 * TN_KIB)

/* Gives a table its columns, and its size in bytes for the rows that it has. `widths` may be NULL.
 */
TN_CHECKED tn_status tn_arrow_describe(tn_context *ctx, const tn_arrow_type *rows,
                                       const double *widths, tn_table *table);

/* Refuses a column by name if its type is one that cannot even be passed on. */
TN_CHECKED tn_status tn_arrow_check_readable(tn_context *ctx, const tn_table *table, size_t column);

/* About how many bytes an array's values take. */
size_t tn_arrow_size(const tn_arrow_type *type, const struct ArrowArray *array);

/* Takes the next chunk that has rows, and checks it against `rows`. At the end it is released. */
TN_CHECKED tn_status tn_arrow_pull(tn_context *ctx, const char *name,
                                   struct ArrowArrayStream *stream, const tn_arrow_type *rows,
                                   struct ArrowArray *chunk);

/* For a call to the stream that has returned `code`. */
tn_status tn_fail_stream(tn_context *ctx, const char *name, struct ArrowArrayStream *stream,
                         int code);

static inline bool tn_has_ordered_entries(const tn_arrow_type *type) {
    return type->dictionary && type->flags & ARROW_FLAG_DICTIONARY_ORDERED;
}

/* Gives a column's type the entries of its first array, if they have an order. */
TN_CHECKED tn_status tn_arrow_keep_entries(tn_context *ctx, tn_arena *arena, tn_arrow_type *type,
                                           const struct ArrowArray *array);

typedef struct tn_arrow_scanner tn_arrow_scanner;

/* The start of each kind of table's source. */
typedef struct {
    tn_source source;
    tn_context *ctx;
    const tn_table *table;
    const tn_scan_spec *spec;
    size_t *children; /* for each of the scan's columns, its place in a chunk */
    size_t batch_rows;
    tn_arrow_scanner *scanners; /* by worker */
    tn_arena arena;             /* holds this too */
} tn_arrow_scan;

/* Zeroed but for its start, and `size` bytes long. NULL on failure. */
void *tn_arrow_scan_new(tn_context *ctx, const tn_table *table, const tn_scan_spec *spec,
                        size_t size);
void tn_arrow_scan_free(tn_source *source);

tn_arrow_decoder *tn_arrow_scan_decoder(const tn_arrow_scan *scan, unsigned worker);

typedef struct {
    const struct ArrowArray *chunk;
    size_t first, count;
    int64_t number; /* of the first row, if it is held */
    uint64_t line;  /* of the first row, counting from 1; 0 if that is not known */
} tn_arrow_slice;

TN_CHECKED tn_status tn_arrow_scan_slice(tn_arrow_scan *scan, unsigned worker, tn_arrow_slice slice,
                                         tn_sink *sink);

#endif
