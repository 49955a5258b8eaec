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

#endif
