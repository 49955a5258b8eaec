/* scan.h: the operator that reads a table. */
#ifndef TN_SCAN_H
#define TN_SCAN_H

#include "exec/operator.h"

typedef struct {
    tn_operator op;
    tn_table *table;
    tn_scan_spec spec;
} tn_scan;

/* Lasts as the query does, as must `columns`. NULL if memory ran out. */
tn_scan *tn_scan_new(tn_context *ctx, tn_table *table, const tn_scan_column *columns, size_t count);

/* What a scan gives for a column, but for its width. */
tn_field tn_scan_field(const tn_table *table, tn_scan_column column);

/* Runs it unseen by the table's taps. */
TN_CHECKED tn_status tn_scan_pump(const tn_scan *scan, tn_sink *sink);

#endif
