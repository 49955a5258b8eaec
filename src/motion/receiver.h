/* receiver.h: reads one segment's rows out of many senders' motion files. */
#ifndef TN_MOTION_RECEIVER_H
#define TN_MOTION_RECEIVER_H

#include "exec/operator.h"

/* Rows [from, to) of a bucket, counted through the files in their order. */
typedef struct {
    uint64_t bucket, from, to;
} tn_motion_piece;

typedef struct {
    const char *folder; /* in which the files are named 0, 1, ... */
    size_t file_count;
    const tn_motion_piece *pieces;
    size_t piece_count;
    uint64_t bytes; /* an estimate */
} tn_delivery;

/* These last as the query does, as must the delivery. NULL if memory ran out. */

/* Gives the rows, which were sent with this schema. */
const tn_operator *tn_receiver_new(tn_context *ctx, const tn_delivery *delivery, tn_schema schema);

/* Stands in for `whole`, which it takes over, with the rows that were sent of it. They must have
 * had just the columns that it is scanned for, in the order of tn_compare_scan_columns. */
tn_table *tn_delivered_table_new(tn_context *ctx, const tn_delivery *delivery, tn_table *whole);

int tn_compare_scan_columns(const tn_scan_column *a, const tn_scan_column *b);

#endif
