#include "join/merge/key_order.h"

static bool has_null(tn_schema keys, const tn_column *columns, size_t row) {
    for (size_t part = 0; part < keys.count; part++)
        if (tn_is_null(&columns[part], row)) return true;
    return false;
}

static int compare_rows(tn_key_order order, tn_schema keys, const tn_column *columns, size_t a,
                        size_t b) {
    int result = 0;
    for (size_t part = 0; !result && part < keys.count; part++) {
        const int64_t *integers = columns[part].values;
        const tn_text *texts = columns[part].values;
        result = keys.fields[part].type == TN_INT64
                     ? (integers[a] > integers[b]) - (integers[a] < integers[b])
                     : tn_compare_in(order, texts[a], texts[b]);
    }
    return result;
}

unsigned tn_key_orders_kept(tn_schema keys, const tn_column *columns, size_t count) {
    unsigned kept = 1U << TN_BY_BYTES | 1U << TN_BY_SIZE_THEN_BYTES;
    for (size_t row = 0, previous = count; kept && row < count; row++) {
        if (has_null(keys, columns, row)) continue;
        for (tn_key_order order = TN_BY_BYTES; order <= TN_BY_SIZE_THEN_BYTES; order++)
            if (previous < row && compare_rows(order, keys, columns, previous, row) > 0)
                kept &= ~(1U << order);
        previous = row;
    }
    return kept;
}

void tn_ordered_keys_init(tn_ordered_keys *ordered, const tn_sweep *sweep) {
    const tn_sweep_join *join = sweep->join;
    tn_schema keys = tn_join_keys(&join->spec, sweep->outer);
    bool is_verbatim = keys.count == 1 && keys.fields->type != TN_INT64 && !*join->spec.nulls_equal;
    *ordered = (tn_ordered_keys){
        .ctx = sweep->ctx,
        /* A sorted file has its empty cells first. */
        .form = {keys, join->spec.nulls_equal, .by_size = join->presorted == TN_BY_SIZE_THEN_BYTES,
                 .nulls_first = true},
        .is_verbatim = is_verbatim,
        .order = is_verbatim ? join->presorted : TN_BY_BYTES,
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
