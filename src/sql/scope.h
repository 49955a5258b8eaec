/* scope.h: the names that a part of a query can see.
 * A name is looked for as it is spelled and then, among those that came from files, in any case.
 * Only then is the next scope outwards tried. */
#ifndef TN_SCOPE_H
#define TN_SCOPE_H

#include "sql/binder.h"

typedef struct {
    const char *name;
    const tn_expr *value;
    bool any_case;
    bool is_shared; /* USING or NATURAL has taken it from this range */
} tn_named;

/* The columns of a table, subquery or join, or a query's outputs. */
typedef struct tn_range tn_range;
struct tn_range {
    const char *alias;   /* may be NULL */
    bool alias_is_stem;  /* nobody chose it, so it is found in any case, and may be repeated */
    bool only_qualified; /* a join with USING has taken its place for bare names and `*` */
    tn_named *columns;
    size_t count;
    tn_named **by_name; /* made by the first look-up, after which the names stay */
    tn_range *next;
};

typedef struct tn_scope tn_scope;
struct tn_scope {
    const tn_scope *outer;
    tn_range *ranges;
    tn_node *const *with; /* the WITH queries that are defined here */
    size_t with_count;
};

TN_CHECKED tn_status tn_range_add(tn_context *ctx, tn_range *range, tn_named column);

/* Adds the columns that `*` stands for. */
TN_CHECKED tn_status tn_range_add_visible(tn_context *ctx, tn_range *range, const tn_range *list);

/* Gives the first columns these names. `what` is "table" or "WITH query". */
TN_CHECKED tn_status tn_range_rename(tn_binder *binder, tn_range *range, tn_node *const *names,
                                     size_t count, const char *what, int location);

/* Puts the list `more` at the end of `*list`. Fails if they share an alias. */
TN_CHECKED tn_status tn_ranges_append(tn_binder *binder, tn_range **list, tn_range *more,
                                      int location);

typedef struct {
    tn_named *column; /* NULL if there is none */
    size_t count;
    bool differ; /* several have the name, and not all have one value */
} tn_name_match;

/* Looks for a bare name in a list of ranges. */
TN_CHECKED tn_status tn_ranges_find(tn_context *ctx, tn_range *list, const char *name,
                                    tn_name_match *match);

/* The range that qualifies a reference such as t.a or t.*, and the scope that it is in. */
tn_range *tn_scope_range(tn_binder *binder, const tn_scope *scope,
                         const PgQuery__ColumnRef *reference, const tn_scope **home);

const tn_named *tn_scope_column(tn_binder *binder, const tn_scope *scope,
                                const PgQuery__ColumnRef *reference, const tn_scope **home);

/* "t.a", for a message about a column of the scope itself. */
const char *tn_scope_describe(tn_context *ctx, const tn_scope *scope, const tn_expr *column);

static inline bool tn_is_star(const PgQuery__ColumnRef *reference) {
    return reference->fields[reference->n_fields - 1]->node_case == TN_NODE(A_STAR);
}

#endif
