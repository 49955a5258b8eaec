#include "join/join.h"

bool tn_join_can_fold(const tn_join_spec *spec, tn_side side) {
    const tn_join_rules rules = tn_rules_of(spec->kind);
    if (!spec->gives_weight || spec->residual || !rules.pairs) return false;
    if (spec->ordered && (side == TN_LEFT || rules.alone[side])) return false; /* needs positions */
    for (size_t i = 0; i < spec->column_count; i++)
        if (spec->columns[i].side == side) return false;
    return true;
}

tn_row_layout tn_join_layout(const tn_join_spec *spec, tn_side side) {
    bool has_position = spec->ordered && !tn_only_keys_matter(tn_join_rules_of(spec), side);
    has_position |= side == TN_RIGHT && (spec->as_of || tn_keeps_untaken_rows(spec));
    return tn_row_layout_of(tn_join_payload(spec, side), has_position || spec->folds[side]);
}

double tn_join_row_size(const tn_join_spec *spec, tn_side side) {
    double key = tn_schema_width(tn_join_keys(spec, side));
    return (double)tn_join_layout(spec, side).fixed_size +
           tn_schema_width(tn_join_payload(spec, side)) +
           (key <= TN_KEY_SHORT_MAX + 1     ? 0
            : spec->key_is_in_payload[side] ? 2
                                            : key + 1);
}

double tn_join_rows_led_by(const tn_join_spec *spec, tn_side side) {
    tn_join_rules rules = tn_rules_of(spec->kind);
    double rows = spec->inputs[side]->estimate.rows;
    double matched = rows < spec->pairs ? rows : spec->pairs;
    double alone = rules.alone[side] == TN_MATCHED_ALONE     ? matched
                   : rules.alone[side] == TN_UNMATCHED_ALONE ? rows - matched
                                                             : 0;
    if (side == TN_RIGHT || !rules.pairs) return alone;
    return alone + (spec->takes_first ? matched : spec->pairs);
}

tn_status tn_join_describe(const tn_join_spec *spec, tn_operator *op) {
    const tn_operator *left = spec->inputs[TN_LEFT], *right = spec->inputs[TN_RIGHT];
    const size_t count = spec->column_count + spec->gives_weight + spec->gives_sides;
    tn_field *fields = TN_NEW(left->ctx, &left->ctx->arena, tn_field, count);
    if (!fields) return TN_FAILED;
    for (size_t i = 0; i < spec->column_count; i++)
        fields[i] = spec->inputs[spec->columns[i].side]->schema.fields[spec->columns[i].column];
    if (spec->gives_weight)
        fields[spec->column_count] = (tn_field){TN_INT64, 1, .width = sizeof(int64_t)};
    if (spec->gives_sides) fields[count - 1] = (tn_field){TN_TEXT, 1, .width = sizeof "both"};
    *op = (tn_operator){
        .ctx = left->ctx,
        .schema = {count, fields},
        .estimate = {.rows =
                         tn_join_rows_led_by(spec, TN_LEFT) + tn_join_rows_led_by(spec, TN_RIGHT),
                     .morsels = tn_max(left->estimate.morsels, right->estimate.morsels),
                     .is_guess = left->estimate.is_guess || right->estimate.is_guess},
    };
    return TN_OK;
}
