/* list_index.h: finds an expression in a list in constant time. A table can have 100,000 columns,
 * so a search for each of them must not go through the others. */
#ifndef TN_EXPR_LIST_INDEX_H
#define TN_EXPR_LIST_INDEX_H

#include "expr/expr.h"

/* Of one list, which may grow between searches. Zeroed, it is ready. It lasts as the query does. */
typedef struct {
    bool by_identity; /* otherwise as tn_expr_same */
    uint32_t *slots;  /* one more than a place */
    size_t size, known;
} tn_list_index;

/* The first place of `wanted`, or the list's count. */
size_t tn_place_in_list(tn_context *ctx, tn_list_index *index, tn_exprs list,
                        const tn_expr *wanted);

#endif
