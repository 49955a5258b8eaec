/* bind_subquery.h: subqueries in expressions. As a condition that a row must pass, EXISTS, IN, ANY
 * or ALL is a semi or anti join. Anywhere else a subquery cannot be correlated, and is run at once.
 */
#ifndef TN_BIND_SUBQUERY_H
#define TN_BIND_SUBQUERY_H

#include "sql/bind_expr.h"

#define TN_SUBLINK(kind) PG_QUERY__SUB_LINK_TYPE__##kind##_SUBLINK

typedef struct {
    tn_join_kind kind;
    tn_relation *right;
    const tn_expr *condition;
} tn_subquery_join;

/* The conditions that a clause joins by AND. */
typedef struct {
    tn_exprs local;
    tn_exprs correlated; /* those that use the partner's columns */
    tn_subquery_join *joins;
    size_t join_count;
} tn_conjuncts;

/* `node` is NULL if the clause is absent. */
TN_CHECKED tn_status tn_bind_conjuncts(tn_clause *clause, const tn_node *node,
                                       tn_conjuncts *conjuncts);

/* Applies all but the correlated ones. */
tn_relation *tn_conjuncts_apply(tn_context *ctx, const tn_conjuncts *conjuncts, tn_relation *input);

const tn_expr *tn_bind_subquery_value(tn_clause *clause, const PgQuery__SubLink *link);

#endif
