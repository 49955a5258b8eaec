/* join.h: what a join is asked to do, whatever its algorithm. */
#ifndef TN_JOIN_H
#define TN_JOIN_H

#include "data/row.h"
#include "exec/operator.h"
#include "join/key_filter.h"
#include "join/kind.h"

#define TN_NO_COLUMN SIZE_MAX
#define TN_MOST_SIGNATURES 32

typedef struct {
    tn_side side;
    size_t column;
    size_t fallback; /* for a left column: the right one that stands in if there is no left row */
} tn_join_column;

typedef struct {
    tn_join_kind kind;
    /* An input's columns are its payload, which the join only carries, then its keys. */
    const tn_operator *inputs[2];
    size_t key_count;
    const bool *nulls_equal; /* for each key */
    /* NOT IN, an anti join on one key that hashes the right: a NULL key may be equal to any. */
    bool null_aware;
    /* If not NULL, rows with equal keys match only if this is true of their payloads, which
     * `layouts` list. */
    const tn_expr *residual;
    tn_exprs layouts[2];
    /* For a range join, columns of the payloads that follow those in `layouts`, or TN_NO_COLUMN for
     * no bound; see expr/bound.h. Rows can match only if each one's low is at most the other's
     * high, and never if either is NULL. If that holds and none is unreadable, only `beyond_bounds`
     * of the residual is left to test, which may be NULL. */
    size_t lows[2], highs[2];
    const tn_expr *beyond_bounds;
    /* For an any-key join, how many integer columns follow those in `layouts`; see
     * expr/signature.h. Rows can match only if one of these is equal for them. */
    size_t signature_count;
    /* A left row takes only one match: that with the greatest low, and of equals the last. */
    bool as_of;
    bool takes_first; /* or only its first match. The join is ordered, and the left drives it. */
    /* If not NULL, counts the inputs' rows as they would be stored. */
    _Atomic uint64_t *input_bytes;
    tn_key_filter *key_filter;     /* if not NULL, is given the hashed side's keys */
    const tn_join_column *columns; /* of the output, from the payloads */
    size_t column_count;
    /* After those may come how many rows each stands for, and then which sides it has. A weighted
     * input's first column is such a weight. */
    bool gives_weight, gives_sides, is_weighted[2];
    /* A hash join's sides of which the rows with one key are folded into one. In place of a
     * position such a row has a count, which begins as its weight. */
    bool folds[2];
    /* Left rows in their order, each one's matches in the right's, then right-only rows. */
    bool ordered;
    double pairs;              /* estimated */
    bool key_is_in_payload[2]; /* so a stored row needs no copy of it */
    size_t memory;
} tn_join_spec;

static inline tn_schema tn_join_payload(const tn_join_spec *spec, tn_side side) {
    tn_schema schema = spec->inputs[side]->schema;
    return (tn_schema){schema.count - spec->key_count, schema.fields};
}

static inline tn_schema tn_join_keys(const tn_join_spec *spec, tn_side side) {
    tn_schema payload = tn_join_payload(spec, side);
    return (tn_schema){spec->key_count, payload.fields + payload.count};
}

static inline tn_join_rules tn_join_rules_of(const tn_join_spec *spec) {
    tn_join_rules rules = tn_rules_of(spec->kind);
    rules.has_residual = spec->residual != NULL;
    rules.takes_first = spec->takes_first;
    memcpy(rules.folds, spec->folds, sizeof rules.folds);
    return rules;
}

/* Whether the right rows that come out alone are those that no left row took as its one match. */
static inline bool tn_keeps_untaken_rows(const tn_join_spec *spec) {
    return (spec->as_of || spec->takes_first) &&
           tn_rules_of(spec->kind).alone[TN_RIGHT] != TN_NONE_ALONE;
}

/* Whether nothing matters of a side but how many rows have each key. */
bool tn_join_can_fold(const tn_join_spec *spec, tn_side side);

tn_row_layout tn_join_layout(const tn_join_spec *spec, tn_side side);

/* Estimates: the bytes of one of a side's rows when stored; the output rows that have a left row,
 * or else a right row only. */
double tn_join_row_size(const tn_join_spec *spec, tn_side side);
double tn_join_rows_led_by(const tn_join_spec *spec, tn_side side);

/* The output's schema and estimate, in an operator that lacks only `run`. */
TN_CHECKED tn_status tn_join_describe(const tn_join_spec *spec, tn_operator *op);

#endif
