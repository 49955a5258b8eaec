/* bind_query.h: a query, wherever it stands. */
#ifndef TN_BIND_QUERY_H
#define TN_BIND_QUERY_H

#include "sql/bind_expr.h"

/* What is wanted of a query. Zeroed, its rows as they are. */
typedef struct {
    const tn_sql_type *targets; /* of INSERT, which VALUES needs to know */
    size_t target_count;
    /* If set, the query is the right side of a semi or anti join with this scope. It may then be
     * correlated, and neither its order nor its repeated rows matter. */
    const tn_scope *partner;
    bool only_existence;
} tn_query_use;

/* The outputs are expressions over the relation's columns. The query's user projects them, as it
 * may have types to give to their literals, or a join to put them in. */
typedef struct {
    tn_relation *relation;
    tn_range outputs;
    tn_exprs correlation; /* conditions on the partner's columns, which are yet to be applied */
} tn_query;

TN_CHECKED tn_status tn_bind_any_query(tn_binder *binder, const tn_scope *outer,
                                       const PgQuery__SelectStmt *select, tn_query_use use,
                                       tn_query *query);

/* Adds the outputs to `values`, with literals that have no type as text. */
TN_CHECKED tn_status tn_query_values(tn_context *ctx, const tn_query *query, tn_exprs *values);

/* Makes the outputs the relation's columns. */
TN_CHECKED tn_status tn_query_project(tn_context *ctx, tn_query *query);

/* Projects, and keeps one of each set of equal rows. */
TN_CHECKED tn_status tn_query_distinct(tn_binder *binder, tn_query *query);

/* The output that an item of `clause`, ORDER BY or GROUP BY, gives the name or position of. NULL if
 * it is an expression instead. */
TN_CHECKED tn_status tn_query_find_output(tn_binder *binder, tn_query *query, const tn_node *item,
                                          const char *clause, const tn_named **output);

/* An item for each of the query's ORDER BY. */
tn_order_item *tn_bind_order(tn_clause *clause, const PgQuery__SelectStmt *select, tn_query *query);

/* bind_select.c: a plain SELECT as far as its ORDER BY. With a partner, it has no LIMIT. */
TN_CHECKED tn_status tn_bind_select(tn_binder *binder, const tn_scope *outer,
                                    const PgQuery__SelectStmt *select, const tn_scope *partner,
                                    tn_query *query);

/* bind_set.c: these leave ORDER BY to the caller. */
TN_CHECKED tn_status tn_bind_union(tn_binder *binder, const tn_scope *outer,
                                   const PgQuery__SelectStmt *select, tn_query *query);
TN_CHECKED tn_status tn_bind_values(tn_binder *binder, const tn_scope *outer,
                                    const PgQuery__SelectStmt *select, tn_query_use use,
                                    tn_query *query);

/* One row of no columns. */
tn_relation *tn_single_row(tn_context *ctx);

#endif
