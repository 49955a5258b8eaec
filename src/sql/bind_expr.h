/* bind_expr.h: expressions, from the parse tree. */
#ifndef TN_BIND_EXPR_H
#define TN_BIND_EXPR_H

#include "sql/scope.h"

typedef struct tn_group_by tn_group_by;
typedef struct tn_select_series tn_select_series;

/* The place where an expression stands, and what it may use there. */
typedef struct {
    tn_binder *binder;
    const tn_scope *scope;
    const char *name;         /* for messages: "WHERE" */
    const tn_scope *partner;  /* the one outer scope whose columns may be used, or NULL */
    tn_group_by *grouping;    /* NULL where aggregates are not allowed */
    tn_select_series *series; /* NULL where generate_series is not */
    bool in_aggregate;

    const PgQuery__ColumnRef *outer_reference; /* the latest to the partner's columns */
    tn_named last_named; /* the latest column or scalar subquery, which may name an output */
} tn_clause;

/* On failure the statement has the place. */
const tn_expr *tn_bind_expr(tn_clause *clause, const tn_node *node);
TN_CHECKED tn_status tn_bind_exprs(tn_clause *clause, tn_node *const *nodes, size_t count,
                                   tn_exprs *values);

/* `user` is what needs a boolean: "WHERE", "NOT". */
const tn_expr *tn_bind_boolean(tn_clause *clause, const tn_node *node, const char *user);

/* An operand that will be used more than once. Nested, such uses double at every level, so its size
 * is limited. */
const tn_expr *tn_bind_repeated(tn_clause *clause, const tn_node *node);

/* A constant as a bigint. */
const tn_expr *tn_constant_bigint(tn_clause *clause, const tn_expr *value);

/* Checks that the clause may use a column that was found in `home`. */
TN_CHECKED tn_status tn_clause_use(tn_clause *clause, const tn_scope *home,
                                   const PgQuery__ColumnRef *reference);

/* Names an output as PostgreSQL does. `node` is the one that was bound last. */
tn_named tn_name_output(const tn_clause *clause, const tn_node *node, const tn_expr *value);

/* bind_operator.c */
const tn_expr *tn_bind_operator(tn_clause *clause, const PgQuery__AExpr *node);
const tn_expr *tn_bind_comparison(tn_binder *binder, const tn_expr *left, const char *name,
                                  const tn_expr *right);

/* bind_call.c */
const tn_expr *tn_bind_call(tn_clause *clause, const PgQuery__FuncCall *call);

/* The function's name. Fails if the call has parts that it cannot have. */
const char *tn_call_name(tn_binder *binder, const PgQuery__FuncCall *call);

/* bind_type.c: whether a type has this name. */
bool tn_type_is_named(const char *name, tn_sql_kind *kind);

#endif
