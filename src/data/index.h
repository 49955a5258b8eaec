/* index.h: a table's index, as the planner sees it. */
#ifndef TN_DATA_INDEX_H
#define TN_DATA_INDEX_H

#include "data/batch.h"

/* A column that a join has an equality on. */
typedef struct {
    size_t column;
    bool by_value;     /* a text file's cells match as numbers or times do, not by their spelling */
    unsigned matching; /* of value/matching.h */
} tn_index_key;

/* Reading through a gap between two rows costs less than another call, up to this size. */
#define TN_WIDEST_GAP (2 * TN_KIB)

/* What the look-ups of a join find, in all. */
typedef struct {
    double keys;             /* look-ups that find any row */
    double rows, leaves;     /* the leaves are those after each look-up's first */
    double jumps, gap_bytes; /* rows far from the one before; and what lies between the others */
} tn_index_yield;

typedef struct tn_tree tn_tree;

typedef struct tn_index tn_index;
struct tn_index {
    const char *name;
    double rows, distinct; /* keys, counting the columns that are used */
    unsigned height;       /* pages from the root to a leaf */
    uint64_t pages;
    double build_share; /* of the work of building the tree, that this join should be charged */
    size_t column_count;
    const tn_tree *tree; /* NULL if it is still to be built */
    size_t key_count;    /* of its leading columns that can be used */
    const size_t *keys;  /* which of the offered keys those are */
    bool is_temporary;   /* this process builds it, so it is not checked for damage in advance */
    /* Gives the tree, building it within `memory` if that is still to be done; NULL if it then
     * proves unsuitable. For the thread that runs the query, between pipelines. */
    tn_status (*load)(tn_index *index, size_t memory, const tn_tree **tree);
};

#endif
