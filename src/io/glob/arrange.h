/* arrange.h: makes the batches that a scan asks for out of those of a file whose columns are in
 * another order, or fewer. A raw run of the table's columns may be several pieces of the file's. */
#ifndef TN_GLOB_ARRANGE_H
#define TN_GLOB_ARRANGE_H

#include "io/glob/parts.h"

/* One worker's, for one file. */
typedef struct {
    tn_sink sink;      /* for the file's batches */
    tn_scan_spec spec; /* of those */
    tn_context *ctx;
    tn_sink *next;
    char delimiter;
    struct tn_piece *pieces; /* of all columns, in order */
    size_t piece_count;
    tn_vectors vectors;
    tn_arena arena, joined;
} tn_arranger;

/* It is safe to destroy it whether or not this fails, and while it is zeroed. */
TN_CHECKED tn_status tn_arranger_init(tn_arranger *self, const tn_csv_file *file,
                                      const tn_shape *shape, const tn_scan_spec *wanted,
                                      tn_sink *next);
void tn_arranger_destroy(tn_arranger *self);

#endif
