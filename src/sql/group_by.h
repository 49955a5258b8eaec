/* group_by.h: a query's keys and aggregates.
 * What stands above a grouping is first bound over FROM's columns, with each aggregate as its
 * result's column. Once all keys and aggregates are known, it is lifted to the groups. */
#ifndef TN_GROUP_BY_H
#define TN_GROUP_BY_H

#include "expr/list_index.h"
#include "sql/bind_expr.h"

struct tn_group_by {
    tn_binder *binder;
    const tn_scope *scope;
    uint32_t input_end; /* FROM's columns are numbered below this, and all later ones are not */
    tn_exprs keys;
    tn_list_index key_index;
    tn_aggregation *aggregations;
    size_t aggregation_count;
    const tn_relation *groups;
};

/* The column for an aggregate's result. Equal calls share one. */
const tn_expr *tn_group_by_aggregate(tn_context *ctx, tn_group_by *grouping,
                                     tn_aggregate_function function, const tn_expr *operand,
                                     bool distinct);

TN_CHECKED tn_status tn_group_by_add_key(tn_group_by *grouping, const tn_expr *key, int location);

/* After the keys. Each column in `*value` whose table's primary key is grouped becomes a key too,
 * which splits no group. */
TN_CHECKED tn_status tn_group_by_add_dependents(tn_group_by *grouping, const tn_expr **value,
                                                int location);

tn_relation *tn_group_by_finish(tn_group_by *grouping, tn_relation *input);

/* After finishing. Fails if `*value` uses a column that is not grouped. */
TN_CHECKED tn_status tn_group_by_lift(tn_group_by *grouping, const tn_expr **value, int location);

#endif
