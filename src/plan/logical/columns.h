/* columns.h: the columns of a logical plan, where they come from, and sets of them. */
#ifndef TN_PLAN_COLUMNS_H
#define TN_PLAN_COLUMNS_H

#include "plan/logical/logical.h"

/* Every column in a plan is one of these. */
typedef struct {
    tn_expr expr;
    tn_relation *source; /* the relation that makes it; NULL for an aggregate's */
    tn_scan_column
        scanned; /* of a column that is not scanned, `first` is its place in its source */
    const tn_expr **origins;   /* of another form of such a column: its value in each input */
    const tn_dialect *dialect; /* of a raw column, as for its field */
    uint32_t stands_for; /* its own number; or that of the column which this is another form of */
    uint32_t place;      /* for whoever is laying columns out */
} tn_plan_column;

static inline tn_plan_column *tn_about(const tn_expr *column) {
    assert(column->kind == TN_COLUMN);
    return (tn_plan_column *)column;
}

/* These return NULL if memory ran out. */
tn_plan_column *tn_new_column(tn_context *ctx, const char *qualifier, const char *name,
                              tn_sql_type type);
const tn_expr *tn_column_for(tn_context *ctx,
                             const tn_expr *value); /* named as `value` is written */

/* Another form of a column, which goes wherever that can. */
tn_plan_column *tn_column_in_form(tn_context *ctx, const tn_expr *column, tn_form form);

typedef struct {
    uint64_t *words; /* NULL if memory ran out */
    size_t count;
} tn_column_set;

tn_column_set tn_column_set_of(tn_context *ctx, tn_exprs columns);
bool tn_set_has(void *set, const tn_expr *column);
bool tn_uses_any(const tn_expr *expr, tn_column_set set);
bool tn_uses_only(const tn_expr *expr, tn_column_set set);

static inline bool tn_is_made_of(const tn_expr *expr, tn_column_set set) {
    return tn_uses_any(expr, set) && tn_uses_only(expr, set);
}

/* The columns that some expressions use, once each. Zeroed but for `ctx`, it is empty. */
typedef struct {
    tn_context *ctx;
    tn_exprs columns; /* each one's `place` is its index, until another list takes it */
} tn_column_list;

TN_CHECKED tn_status tn_list_columns_of(tn_column_list *list,
                                        const tn_expr *expr); /* accepts NULL */
TN_CHECKED tn_status tn_list_columns_of_all(tn_column_list *list, tn_exprs exprs);

/* The scan that all of the expression's columns come from; NULL if there is no such one. */
tn_relation *tn_only_scan_of(const tn_expr *expr);

#endif
