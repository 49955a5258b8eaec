/* step.h: one join of a command, and what is being found out about it. */
#ifndef TN_CHECK_STEP_H
#define TN_CHECK_STEP_H

#include "check/census/pair_count.h"
#include "check/census/stand_in.h"
#include "check/near_miss/near_miss.h"
#include "check/row_at.h"

typedef struct {
    tn_join_kind kind;
    bool has_keys, has_condition; /* the second: equal keys are not enough for a match */
    bool takes_one;               /* a left row has one partner at most */
    bool nulls_equal;
    const char *names[2];
    tn_table *tables[2]; /* NULL for a left that is the result of earlier steps */
    const tn_relation *join;
    tn_exprs left_columns; /* if the left's key is text columns of a table */
    const tn_census_side *totals[2];
    /* If the join looked one side's rows up in an index: the other, and how many of its matched. */
    bool has_lookups;
    tn_side looking_side;
    uint64_t rows_found;
    bool found_all; /* no filter kept rows from being looked up */

    /* Any of these may be NULL. */
    tn_near_miss *near_miss;
    tn_census *unique[2];
    tn_census *by_key;
    tn_stand_in *stand_in; /* for that */
    /* With a condition, rows are counted by their offsets: the left's against those in the join's
     * pairs, and the right's that are in a pair. */
    tn_census *left_rows, *right_rows;
    tn_pair_count *pair_count; /* in place of those */
    tn_found_row busiest;      /* by that */
} tn_audited_step;

/* The census that knows which left rows matched; NULL if there is none. */
static inline tn_census *tn_matching_census(const tn_audited_step *step) {
    return step->has_condition ? step->left_rows : step->by_key;
}

/* From the left rows that were met. What an anti join gives are those that did not match. */
static inline uint64_t tn_matched_left_rows(const tn_audited_step *step, uint64_t met) {
    const bool met_the_others = step->has_condition && step->kind == TN_ANTI_JOIN;
    return met_the_others ? step->totals[TN_LEFT]->rows - met : met;
}

static inline bool tn_may_multiply(const tn_audited_step *step) {
    return tn_rules_of(step->kind).pairs && !step->takes_one;
}

#endif
