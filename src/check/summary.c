#include "check/summary.h"

#include <inttypes.h>

static bool has_findings(const tn_census *census) { return census && census->has_findings; }

static bool find_matched(const tn_audited_step *step, tn_side side, uint64_t *matched) {
    const tn_census *census = tn_matching_census(step);
    const tn_paired_rows *paired = tn_paired_rows_of(step->pair_count);
    if (step->found_all && side == step->looking_side && !paired && !has_findings(census))
        *matched = step->rows_found;
    else if (side == TN_LEFT && (paired || has_findings(census)))
        *matched =
            tn_matched_left_rows(step, (paired ? paired->rows : census->findings.matched)[side]);
    else if (paired && tn_rules_of(step->kind).pairs && !step->right_rows)
        *matched = paired->rows[side];
    else if (side == TN_RIGHT && has_findings(step->right_rows))
        *matched = step->right_rows->findings.keys;
    else if (!step->has_condition && has_findings(census))
        *matched = census->findings.matched[side];
    else
        return false;
    return true;
}

static void summarise_side(tn_context *ctx, const tn_audited_step *step, tn_side side) {
    const tn_census_side *totals = step->totals[side];
    if (!totals || !totals->tap.has_finished) {
        if (totals && step->has_lookups)
            tn_remark(ctx, "%s: not read in full, as its rows were looked up in an index",
                      step->names[side]);
        return;
    }
    const uint64_t rows = totals->rows, empty = totals->empty_keys;
    const uint64_t blank = step->tables[side] ? step->tables[side]->blank_rows : 0;
    char figures[256], *to = figures;
    to += sprintf(to, "%" PRIu64 " row%s", rows, tn_plural(rows));
    uint64_t matched;
    if (find_matched(step, side, &matched))
        to += sprintf(to, ", %" PRIu64 " matched, %" PRIu64 " unmatched", matched, rows - matched);
    if (empty) to += sprintf(to, "; %" PRIu64 " with an empty key", empty);
    if (blank) sprintf(to, "; %" PRIu64 " blank row%s skipped", blank, tn_plural(blank));
    tn_remark(ctx, "%s: %s", step->names[side], figures);
}

static void tell_busiest_row(tn_context *ctx, tn_found_row row, uint64_t partners) {
    tn_remark(ctx, "rows multiplied: the row with most partners, %s%s%s, has %" PRIu64,
              tn_location_text(row.location).text, *row.key.text ? " with the key " : "",
              row.key.text, partners);
}

static void tell_busiest(tn_context *ctx, const tn_audited_step *step) {
    if (step->busiest.location.file)
        tell_busiest_row(ctx, step->busiest, tn_paired_rows_of(step->pair_count)->most_pairs);
    const tn_census *census = tn_matching_census(step);
    if (!has_findings(census) || !census->findings.busiest.rows[TN_LEFT]) return;
    const tn_counted_key *key = &census->findings.busiest;
    const uint64_t left = key->rows[TN_LEFT], right = key->rows[TN_RIGHT];
    if (step->has_condition)
        tell_busiest_row(
            ctx,
            (tn_found_row){tn_location_of(&census->files, key->first, *step->names), key->text},
            right);
    else if (step->has_keys)
        tn_remark(ctx,
                  "rows multiplied: the most repeated key, %s, has %" PRIu64
                  " row%s in %s and %" PRIu64 " in %s",
                  key->text.text, left, tn_plural(left), step->names[TN_LEFT], right,
                  step->names[TN_RIGHT]);
}

void tn_summarise_step(tn_context *ctx, const tn_audited_step *step) {
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) summarise_side(ctx, step, side);
    if (tn_may_multiply(step)) tell_busiest(ctx, step);
}
