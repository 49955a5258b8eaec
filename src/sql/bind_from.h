/* bind_from.h: the tables and joins of FROM. */
#ifndef TN_BIND_FROM_H
#define TN_BIND_FROM_H

#include "sql/scope.h"

/* Zeroed, there is no FROM. */
typedef struct {
    tn_relation *relation;
    tn_range *ranges;
} tn_from;

/* `outer` is the scope around the query: the items do not see each other. */
TN_CHECKED tn_status tn_bind_from(tn_binder *binder, const tn_scope *outer, tn_node *const *items,
                                  size_t count, tn_from *from);

/* bind_table.c: any item but a join. */
TN_CHECKED tn_status tn_bind_table(tn_binder *binder, const tn_scope *outer, const tn_node *item,
                                   tn_from *from);

/* `alias` may be NULL. */
TN_CHECKED tn_status tn_apply_alias(tn_binder *binder, tn_range *range, const PgQuery__Alias *alias,
                                    int location);

#endif
