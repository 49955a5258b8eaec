#include "plan/cost/estimate.h"
#include "plan/logical/inequalities.h"

#include "plan/cost/join_order.h"
#include "plan/cost/sample.h"
#include "plan/logical/conjuncts.h"

#include <math.h>

/* A value is taken to be unique unless a sample says otherwise. Without one, it may well refer to
 * the rows of the table of `other`, which it is compared with and which may be NULL. */
static double distinct_values(const tn_estimator *self, const tn_expr *value, const tn_expr *other,
                              double rows) {
    const tn_relation *scan = tn_only_scan_of(value),
                      *referred = other ? tn_only_scan_of(other) : NULL;
    double distinct = scan ? scan->table->rows : rows;
    if (!scan || self->keeps_order) return fmax(distinct, 1);
    if (scan->table->can_be_sampled)
        tn_sample_distinct(self->ctx, scan, value, &distinct);
    else
        tn_guess_distinct(self->ctx, scan, value, referred ? referred->table->rows : distinct,
                          &distinct);
    return fmax(distinct, 1);
}

double tn_pair_selectivity(const tn_estimator *self, const tn_expr *conjunct, double rows) {
    if (tn_test_unless_false(conjunct)) conjunct = tn_test_unless_false(conjunct);
    if (conjunct->kind == TN_OR || conjunct->kind == TN_AND) {
        double sum = 0, least = 1;
        for (size_t i = 0; i < conjunct->operands.count && sum < 1; i++) {
            const double share = tn_pair_selectivity(self, conjunct->operands.items[i], rows);
            sum += conjunct->kind == TN_OR ? share : 0;
            least = fmin(least, share);
        }
        return fmin(fmax(sum, least), TN_UNKNOWN_SELECTIVITY);
    }
    if (conjunct->kind != TN_EQUAL && conjunct->kind != TN_NOT_DISTINCT)
        return TN_UNKNOWN_SELECTIVITY;
    double most = 1;
    for (size_t i = 0; i < 2; i++) {
        const tn_expr *operand = conjunct->operands.items[i];
        if (operand->kind != TN_CONSTANT)
            most = fmax(most, distinct_values(self, operand, conjunct->operands.items[!i], rows));
    }
    return 1 / most;
}

double tn_further_key_selectivity(double so_far, double alone, double rows) {
    return fmax(alone, fmin(fmin(so_far, alone), 1 / fmax(rows, 1)) / so_far);
}

/* The tables of an inequality's low and high operands. False if it is none between two tables. */
static bool find_ordered_scans(const tn_expr *test, const tn_relation *scans[2]) {
    const tn_expr *operands[2];
    if (!tn_is_inequality(test, operands)) return false;
    for (size_t i = 0; i < 2; i++) scans[i] = tn_only_scan_of(operands[i]);
    return scans[0] && scans[1] && scans[0] != scans[1];
}

bool tn_make_a_range(const tn_expr *first, const tn_expr *second) {
    const tn_relation *a[2] = {0}, *b[2] = {0};
    return find_ordered_scans(first, a) && find_ordered_scans(second, b) && a[0] == b[1] &&
           a[1] == b[0];
}

double tn_unfiltered_rows(const tn_relation *relation) {
    return (relation->kind == TN_FILTER_RELATION ? relation->inputs[0] : relation)->rows;
}

double tn_join_rows(tn_join_kind kind, double left, double right, double pairs) {
    tn_join_rules rules = tn_rules_of(kind);
    double rows = rules.pairs ? pairs : 0;
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
        double own = side == TN_LEFT ? left : right, matched = fmin(own, pairs);
        if (rules.alone[side] == TN_MATCHED_ALONE) rows += matched;
        if (rules.alone[side] == TN_UNMATCHED_ALONE)
            rows += fmax(own - matched, rules.pairs ? 0 : own / 10);
    }
    return fmin(fmax(rows, 1), 1e18);
}

static tn_status estimate_join(const tn_estimator *self, tn_relation *join) {
    const tn_relation *left = join->inputs[TN_LEFT], *right = join->inputs[TN_RIGHT];
    tn_exprs conjuncts = {0};
    TN_TRY(tn_add_conjuncts(self->ctx, &conjuncts, join->condition));
    double share = 1, smaller = fmin(tn_unfiltered_rows(left), tn_unfiltered_rows(right));
    for (size_t i = 0; i < conjuncts.count; i++) {
        double alone = tn_pair_selectivity(self, conjuncts.items[i], fmax(left->rows, right->rows));
        bool ends_range = false;
        for (size_t k = 0; k < i; k++)
            ends_range |= tn_make_a_range(conjuncts.items[k], conjuncts.items[i]);
        if (ends_range) alone = 1 / fmax(smaller, 1);
        share *= conjuncts.items[i]->kind == TN_EQUAL || ends_range
                     ? tn_further_key_selectivity(share, alone, smaller)
                     : alone;
    }
    join->pairs = fmin(left->rows * right->rows * share, 1e18);
    double taken = join->takes_first ? fmin(join->pairs, left->rows) : join->pairs;
    join->rows = tn_join_rows(join->join_kind, left->rows, right->rows, taken);
    return TN_OK;
}

static double rows_of(const tn_estimator *self, const tn_relation *relation) {
    double rows = 0, share = TN_UNKNOWN_SELECTIVITY, groups = 1;
    for (size_t i = 0; i < relation->input_count; i++) rows += relation->inputs[i]->rows;
    switch (relation->kind) {
    case TN_SCAN_RELATION: return relation->table->rows;
    case TN_FILTER_RELATION:
        if (relation->inputs[0]->kind == TN_SCAN_RELATION)
            tn_sample_selectivity(self->ctx, relation->inputs[0], relation->condition, &share);
        return fmax(rows * share, 1);
    case TN_GROUP_RELATION:
        for (size_t i = 0; i < relation->values.count && groups < rows; i++)
            groups *= distinct_values(self, relation->values.items[i], NULL, rows / 10);
        return fmax(fmin(groups, rows), 1);
    case TN_LIMIT_RELATION:
        return fmin(fmax(rows - (double)relation->offset, 1), (double)relation->limit);
    default: return rows;
    }
}

tn_status tn_estimate_rows(const tn_estimator *self, tn_relation **at) {
    if (!self->keeps_order && tn_has_joins_to_order(*at)) return tn_order_joins(self, at);
    tn_relation *relation = *at;
    for (size_t i = 0; i < relation->input_count; i++)
        TN_TRY(tn_estimate_rows(self, &relation->inputs[i]));
    if (relation->kind == TN_JOIN_RELATION) return estimate_join(self, relation);
    relation->rows = rows_of(self, relation);
    return TN_OK;
}
