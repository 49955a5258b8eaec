/* bind_series.h: generate_series, whose arguments are constant integers. */
#ifndef TN_BIND_SERIES_H
#define TN_BIND_SERIES_H

#include "sql/bind_expr.h"

#define TN_SERIES_FUNCTION "generate_series"

typedef struct {
    int64_t first, last, step;
    tn_sql_kind kind;
} tn_series_range;

/* The rows that the calls in a select list make. Zeroed, there has been no call. */
struct tn_select_series {
    tn_relation *scan; /* of the first call */
    tn_series_range range;
    int location;
};

/* In FROM. */
tn_relation *tn_bind_series_scan(tn_binder *binder, const tn_scope *scope,
                                 const PgQuery__FuncCall *call, const char *alias,
                                 const char *column_name);

/* In the select list of a query without FROM. */
const tn_expr *tn_bind_series_value(tn_clause *clause, const PgQuery__FuncCall *call);

#endif
