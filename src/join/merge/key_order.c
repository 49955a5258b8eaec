#include "join/merge/key_order.h"

static bool has_null(tn_schema keys, const tn_column *columns, size_t row) {
    for (size_t part = 0; part < keys.count; part++)
        if (tn_is_null(&columns[part], row)) return true;
    return false;
}

static int compare_part(tn_key_order order, tn_type type, const tn_column *column, size_t a,
                        size_t b) {
    const int64_t *integers = column->values;
    const tn_text *texts = column->values;
    return type == TN_INT64 ? (integers[a] > integers[b]) - (integers[a] < integers[b])
                            : tn_compare_in(order, texts[a], texts[b]);
}

/* Two rows tell only of the first part in which they differ. */
void tn_see_orders(tn_orders_seen *seen, tn_schema keys, const tn_column *columns, size_t count) {
    for (size_t row = 0, previous = count; tn_may_be_sorted(*seen) && row < count; row++) {
        if (has_null(keys, columns, row)) continue;
        int step = 0;
        for (size_t part = 0; previous < row && !step && part < keys.count; part++) {
            const tn_type type = keys.fields[part].type;
            step = compare_part(TN_BY_BYTES, type, &columns[part], previous, row);
            if (step > 0) seen->not_by_bytes |= tn_part_bit(part);
            if (step &&
                compare_part(TN_BY_SIZE_THEN_BYTES, type, &columns[part], previous, row) > 0)
                seen->not_by_size |= tn_part_bit(part);
        }
        previous = row;
    }
}

void tn_ordered_keys_init(tn_ordered_keys *ordered, const tn_sweep *sweep) {
    const tn_sweep_join *join = sweep->join;
    tn_schema keys = tn_join_keys(&join->spec, sweep->outer);
    bool is_verbatim = keys.count == 1 && keys.fields->type != TN_INT64 && !*join->spec.nulls_equal;
    *ordered = (tn_ordered_keys){
        .ctx = sweep->ctx,
        .form = tn_key_form_of(join, sweep->outer),
        .is_verbatim = is_verbatim,
        .order = is_verbatim && join->parts_by_size & 1 ? TN_BY_SIZE_THEN_BYTES : TN_BY_BYTES,
    };
}

tn_status tn_ordered_keys_make(tn_ordered_keys *ordered, const tn_column *columns, size_t count) {
    if (!ordered->is_verbatim) {
        ordered->keys = ordered->normal.keys;
        return tn_keys_normalise(ordered->ctx, &ordered->normal, &ordered->form, columns, NULL,
                                 count);
    }
    ordered->keys = columns->values;
    tn_selection *matchable = &ordered->normal.matchable;
    tn_select_all(matchable, columns->validity ? 0 : count);
    for (size_t row = 0; columns->validity && row < count; row++)
        if (!tn_is_null(columns, row)) matchable->rows[matchable->count++] = (uint16_t)row;
    return TN_OK;
}

void tn_ordered_keys_free(tn_ordered_keys *ordered) {
    tn_buffer_free(ordered->ctx, &ordered->normal.bytes);
}

tn_status tn_key_keep(tn_context *ctx, tn_kept_key *kept, tn_text key) {
    TN_TRY(tn_buffer_reserve(ctx, &kept->bytes, key.size));
    tn_copy(kept->bytes.data, key);
    kept->key = (tn_text){kept->bytes.data, key.size};
    return TN_OK;
}
