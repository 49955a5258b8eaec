/* counting.h: counts a join's rows without making them.
 * Where rows are only counted, a join gives them a weight: how many rows each stands for. A row
 * that meets many, of which no column is needed, then comes out once. */
#ifndef TN_COUNTING_H
#define TN_COUNTING_H

#include "plan/logical/logical.h"

/* Gives weights to the joins under each count(*) in the tree. They must not be moved afterwards. */
TN_CHECKED tn_status tn_weigh_counted_joins(tn_context *ctx, tn_relation *relation);

/* The weight that a relation's rows have, or NULL. It is not among the relation's columns. */
const tn_expr *tn_weight_of(const tn_relation *relation);

#endif
