/* logical.h: what a query means, as every front end says it: a tree of joins over tables. */
#ifndef TN_LOGICAL_H
#define TN_LOGICAL_H

#include "join/join.h"

typedef enum { TN_ANY_ALGORITHM, TN_HASH_ALGORITHM, TN_GRACE_ALGORITHM } tn_algorithm;

/* Where the user overrules the planner. Zeroed, nowhere. */
typedef struct {
    tn_algorithm algorithm;
    bool has_build_side;
    tn_side build_side;
} tn_hints;

typedef struct tn_relation tn_relation;
struct tn_relation {
    tn_table *table; /* NULL for a join */
    const char *alias;

    const tn_relation *inputs[2];
    tn_join_kind kind;
    const size_t *keys[2]; /* columns of the inputs, equal in pairs and of the same types */
    size_t key_count;
    bool nulls_equal;
    const tn_join_column *columns; /* of the inputs */
    size_t column_count;
    tn_hints hints;
};

static inline size_t tn_relation_width(const tn_relation *relation) {
    return relation->table ? relation->table->column_count : relation->column_count;
}

#endif
