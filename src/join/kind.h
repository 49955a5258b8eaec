/* kind.h: what each kind of join gives, said the same way for both sides.
 * That is what lets an algorithm give either side either role. */
#ifndef TN_KIND_H
#define TN_KIND_H

#include "base/common.h"

typedef enum { TN_LEFT, TN_RIGHT } tn_side;

static inline tn_side tn_other(tn_side side) { return side == TN_LEFT ? TN_RIGHT : TN_LEFT; }

/* A cross join is an inner join without keys. */
typedef enum {
    TN_INNER_JOIN,
    TN_LEFT_JOIN,
    TN_RIGHT_JOIN,
    TN_FULL_JOIN,
    TN_SEMI_JOIN,
    TN_ANTI_JOIN,
} tn_join_kind;

/* In the order of --algorithm's values. A range join is the merge of a condition with bounds.
 * An any-key join is a loop over just the rows that meet one of several alternatives. */
typedef enum {
    TN_ANY_ALGORITHM,
    TN_HASH_ALGORITHM,
    TN_GRACE_ALGORITHM,
    TN_MERGE_ALGORITHM,
    TN_NESTED_LOOP_ALGORITHM,
    TN_BLOCK_NESTED_LOOP_ALGORITHM,
    TN_INDEX_ALGORITHM,
    TN_RANGE_ALGORITHM,
    TN_ANY_KEY_ALGORITHM,
} tn_algorithm;

static inline const char *tn_algorithm_name(tn_algorithm algorithm) {
    static const char *const names[] = {"auto",  "hash",        "grace",
                                        "merge", "nested-loop", "block-nested-loop",
                                        "index", "range",       "any-key"};
    return names[algorithm];
}

/* Which of a side's rows come out alone, once each. */
typedef enum { TN_NONE_ALONE, TN_UNMATCHED_ALONE, TN_MATCHED_ALONE } tn_alone;

typedef struct {
    bool pairs;
    tn_alone alone[2];
    bool has_residual; /* equal keys are not enough for a match */
    bool takes_first;  /* a left row is paired only with the first of its matches */
    bool folds[2];     /* as a join's spec says */
} tn_join_rules;

static inline tn_join_rules tn_rules_of(tn_join_kind kind) {
    static const tn_join_rules rules[] = {
        [TN_INNER_JOIN] = {true, .alone = {TN_NONE_ALONE, TN_NONE_ALONE}},
        [TN_LEFT_JOIN] = {true, .alone = {TN_UNMATCHED_ALONE, TN_NONE_ALONE}},
        [TN_RIGHT_JOIN] = {true, .alone = {TN_NONE_ALONE, TN_UNMATCHED_ALONE}},
        [TN_FULL_JOIN] = {true, .alone = {TN_UNMATCHED_ALONE, TN_UNMATCHED_ALONE}},
        [TN_SEMI_JOIN] = {false, .alone = {TN_MATCHED_ALONE, TN_NONE_ALONE}},
        [TN_ANTI_JOIN] = {false, .alone = {TN_UNMATCHED_ALONE, TN_NONE_ALONE}},
    };
    return rules[kind];
}

/* Whether nothing matters of a side but which keys it has. */
static inline bool tn_only_keys_matter(tn_join_rules rules, tn_side side) {
    return !rules.pairs && !rules.has_residual && rules.alone[side] == TN_NONE_ALONE;
}

/* Whether, of a side's rows with one key, all but the first can be dropped. */
static inline bool tn_one_row_per_key_matters(tn_join_rules rules, tn_side side) {
    return (!rules.pairs || (rules.takes_first && side == TN_RIGHT)) && !rules.has_residual &&
           rules.alone[side] == TN_NONE_ALONE;
}

#endif
