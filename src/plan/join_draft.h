/* join_draft.h: a join while it is being planned. */
#ifndef TN_JOIN_DRAFT_H
#define TN_JOIN_DRAFT_H

#include "plan/planner.h"

typedef struct {
    tn_planner *planner;
    tn_relation *relation;
    tn_column_set sides[2];

    /* The condition, taken apart. */
    tn_exprs conjuncts, equalities, rest;
    tn_exprs compared[2], keys[2]; /* the operands of the equalities, and what is hashed of them */
    const tn_expr *lows[2],
        *highs[2]; /* what inequalities between the sides bound; NULL for none */
    tn_exprs inequalities;

    /* What the tables have to offer. */
    tn_key_order presorted;
    tn_index *indexes[2];
    const size_t *index_keys[2];
    bool is_sampled; /* `equal_pairs` is known */
    double equal_pairs;
    bool can_give_order; /* a merge would spare the sort above */

    tn_join_spec spec;
    tn_exprs wanted[2]; /* of the inputs: payload, bounds, keys */
    tn_plan *inputs[2];
    tn_choice *choice;
} tn_join_draft;

/* Fills in the parts of the condition, and the spec's keys and residual for an algorithm that uses
 * the equalities. */
TN_CHECKED tn_status tn_split_condition(tn_join_draft *join);

/* Takes out of the residual what a range join's bounds say already. */
TN_CHECKED tn_status tn_drop_exact_bounds(tn_join_draft *join);

/* Makes the equalities part of the residual, for an algorithm that does not use them. */
TN_CHECKED tn_status tn_drop_keys(tn_join_draft *join);

/* The input's scan, if it is only that and a filter. */
const tn_relation *tn_scan_under(const tn_join_draft *join, tn_side side);

/* Sharpens the spec's estimate of the pairs with equal keys. Returns whether it could. */
bool tn_sample_join(tn_join_draft *join);

/* Costs the algorithms that could do the join. The spec has the payloads' layouts. */
TN_CHECKED tn_status tn_choose_algorithm(tn_join_draft *join);

#endif
