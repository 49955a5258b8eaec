/* draft.h: a join while it is being planned. */
#ifndef TN_JOIN_DRAFT_H
#define TN_JOIN_DRAFT_H

#include "plan/cost/cost.h"
#include "plan/logical/inequalities.h"
#include "plan/planner.h"

typedef struct {
    tn_planner *planner;
    tn_relation *relation;
    tn_column_set sides[2];

    /* The condition, taken apart. */
    tn_exprs conjuncts, equalities, rest;
    tn_exprs compared[2], keys[2]; /* the operands of the equalities, and what is hashed of them */
    tn_exprs key_checks[2];        /* computed only so that they fail where the keys would */
    tn_inequality bounds[2]; /* that a range join searches by, by the side of the low operand */
    tn_exprs inequalities;   /* their tests, as they were written */
    double bounded_share;    /* of all pairs, that have equal keys and are within the bounds */
    tn_exprs alternatives;   /* if there are any, a match meets one of them */
    double keyed_share, alternatives_share; /* of all pairs: with equal keys; that meet one */
    tn_exprs signatures[2];                 /* of the alternatives, for an any-key join */
    tn_exprs hoisted; /* in turn: a column that the residual uses, and the value that it has */

    /* What the tables have to offer. */
    bool seems_sorted[2]; /* by the keys of a merge */
    tn_bounds_seen bounds_seen[2];
    bool bounds_are_sampled;
    tn_bare_column bare_times; /* as a sweep has them */
    uint64_t parts_by_size;
    tn_index *indexes[2];
    const size_t *index_keys[2];
    tn_index_yield yields[2];
    bool is_sampled; /* `equal_pairs` is known */
    double equal_pairs;
    /* If not NULL, a merge on this one key of each side would spare the sort above. */
    const tn_expr *order_keys[2];
    const tn_expr *shown_orders[2]; /* the same, as EXPLAIN gives them */

    tn_join_spec spec;
    tn_exprs wanted[2]; /* of the inputs: payload, bounds, keys */
    tn_plan *inputs[2];
    tn_choice *choice;
    const tn_candidate *hash_in_reserve; /* NULL if hashing was ruled out */
    tn_join_setting setting;             /* of the winner */
} tn_join_draft;

/* Fills in the parts of the condition, and the spec's keys and residual for an algorithm that uses
 * the equalities. */
TN_CHECKED tn_status tn_split_condition(tn_join_draft *join);

/* Part of that: picks the narrowest bounds among the rest, and sharpens the estimates by them. */
TN_CHECKED tn_status tn_choose_bounds(tn_join_draft *join);

/* Another part: finds the alternatives. */
TN_CHECKED tn_status tn_find_alternatives(tn_join_draft *join);

/* Makes their signatures, and tells the spec how many those are. */
TN_CHECKED tn_status tn_make_signatures(tn_join_draft *join);

/* Whether it is an as-of join whose bounds are integers or doubles, and seem to rise. */
bool tn_has_rising_times(const tn_join_draft *join);

/* For a range join that is laid out: sets `bare_times`, if it can be done by them. */
TN_CHECKED tn_status tn_find_bare_times(tn_join_draft *join);

/* Appends a side's bounds to what its input gives, and tells the spec where they are. */
TN_CHECKED tn_status tn_add_bounds(tn_join_draft *join, tn_side side, tn_exprs *wanted);

/* Makes the equalities part of the residual, for an algorithm that does not use them. */
TN_CHECKED tn_status tn_drop_keys(tn_join_draft *join);

/* Has the inputs compute the parts of the residual that are about one side. */
TN_CHECKED tn_status tn_hoist_from_residual(tn_join_draft *join);

/* What an input must give for a column of its payload. */
const tn_expr *tn_value_of_carried(const tn_join_draft *join, const tn_expr *column);

/* The input's scan, if it is only that and a filter. */
const tn_relation *tn_scan_under(const tn_join_draft *join, tn_side side);

/* The share of that scan's rows that the filter leaves. */
double tn_share_kept(const tn_join_draft *join, tn_side side);

/* Sets the order keys, if the order that is wanted is one of the equalities' columns. */
TN_CHECKED tn_status tn_find_order_keys(tn_join_draft *join);

/* Sets `seems_sorted` and `parts_by_size`, for the keys that a merge would have. */
void tn_find_input_order(tn_join_draft *join, bool must_merge);

/* Sets a side's index, if it has one, and the yield of average keys. */
TN_CHECKED tn_status tn_find_join_index(tn_join_draft *join, tn_side side);

/* Sets the yield of the other side's own keys. Returns whether it could. */
bool tn_sharpen_yield(tn_join_draft *join, tn_side side);

/* Sharpens the spec's estimate of the pairs with equal keys. Returns whether it could. */
bool tn_sample_join(tn_join_draft *join);

/* Costs the algorithms that could do the join. The spec has the payloads' layouts. */
TN_CHECKED tn_status tn_choose_algorithm(tn_join_draft *join);

/* Lists what each side must carry for `columns` and the residual, and says where each column is. */
TN_CHECKED tn_status tn_lay_out_join(tn_join_draft *join, tn_exprs columns);

/* Plans a side, so that it gives what is laid out for it, and then its bounds and keys. */
TN_CHECKED tn_status tn_plan_join_input(tn_join_draft *join, tn_side side);

/* The last step, by the algorithm chosen. NULL on failure. */
tn_plan *tn_plan_hash_join(tn_join_draft *join, tn_exprs columns);
tn_plan *tn_plan_sweep_join(tn_join_draft *join, tn_exprs columns);

#endif
