#include "join/index/lookup.h"

void tn_lookup_free(tn_context *ctx, tn_lookup *lookup) {
    tn_cursor_free(ctx, &lookup->cursor);
    tn_inner_reader_close(&lookup->reader);
    tn_buffer_free(ctx, &lookup->stored);
}

static tn_status open_cursor(tn_lookup *self, const tn_lookup_plan *plan) {
    if (self->cursor.cache.data) return TN_OK;
    return tn_cursor_init(plan->inner->sweep->ctx, &self->cursor, plan->tree, plan->memory);
}

static const tn_column *keys_of(const tn_join_spec *spec, tn_side side, const tn_batch *batch) {
    return batch->columns + tn_join_payload(spec, side).count;
}

static void seek(tn_lookup *self, const tn_lookup_plan *plan, const tn_batch *batch, size_t row) {
    const tn_sweep *sweep = plan->inner->sweep;
    const tn_field *fields = tn_join_keys(&sweep->join->spec, sweep->outer).fields;
    const tn_column *columns = keys_of(&sweep->join->spec, sweep->outer, batch);
    char *end = self->key;
    for (const size_t *key = plan->keys; key < plan->keys + plan->key_count; key++)
        end = tn_tree_put_part(end, fields[*key].type, &columns[*key], row);
    tn_cursor_seek(&self->cursor, (tn_text){self->key, (size_t)(end - self->key)});
}

tn_status tn_lookup_check(tn_lookup *lookup, const tn_lookup_plan *plan, const tn_batch *batch) {
    TN_TRY(open_cursor(lookup, plan));
    for (size_t row = 0; row < batch->count; row++) {
        if (batch->keys->classes[row] == TN_KEY_NULL) continue;
        seek(lookup, plan, batch, row);
        tn_cursor_pass(&lookup->cursor);
    }
    return lookup->cursor.met_damage ? TN_STOP : TN_OK;
}

/* Outer rows with a NULL that matches nothing are not looked up, so here NULLs are equal. */
static bool are_equal(tn_type type, const tn_column *a, size_t i, const tn_column *b, size_t k) {
    if (tn_is_null(a, i) || tn_is_null(b, k)) return tn_is_null(a, i) && tn_is_null(b, k);
    if (type == TN_INT64) return ((const int64_t *)a->values)[i] == ((const int64_t *)b->values)[k];
    return tn_same_text(((const tn_text *)a->values)[i], ((const tn_text *)b->values)[k]);
}

/* Selects the fetched rows that have the keys of the outer rows for which they were fetched. */
static void select_equal(const tn_lookup *self, const tn_batch *outer, const tn_batch *fetched,
                         tn_selection *equal) {
    const tn_inner *inner = self->reader.inner;
    const tn_join_spec *spec = &inner->sweep->join->spec;
    const tn_schema keys = tn_join_keys(spec, inner->side);
    const tn_column *wanted = keys_of(spec, inner->sweep->outer, outer),
                    *found = keys_of(spec, inner->side, fetched);
    tn_select_all(equal, fetched->count);
    for (size_t key = 0; key < keys.count; key++) {
        size_t kept = 0;
        for (size_t i = 0; i < equal->count; i++) {
            uint16_t row = equal->rows[kept] = equal->rows[i];
            kept += are_equal(keys.fields[key].type, &wanted[key],
                              self->owners[self->reader.origins[row]], &found[key], row);
        }
        equal->count = kept;
    }
}

static uint64_t pages_under(const tn_places *places) {
    uint64_t pages = 0;
    for (size_t i = 0; i < places->count; i++) {
        uint64_t first = (uint64_t)places->offsets[i],
                 last = first + tn_max((size_t)places->sizes[i], 1) - 1;
        pages += last / TN_TREE_PAGE - first / TN_TREE_PAGE + 1;
    }
    return pages;
}

/* Reads the rows at the places found so far, and emits what comes of them. */
static tn_status flush(tn_lookup *self, const tn_inner *inner, tn_emission *emission) {
    const tn_sweep *sweep = inner->sweep;
    if (!self->places.count) return TN_OK;
    if (!self->reader.inner) TN_TRY(tn_inner_reader_open(&self->reader, inner));
    sweep->join->stats->revisited += pages_under(&self->places) * TN_TREE_PAGE;
    tn_inner_seek(&self->reader, &self->places);
    for (;;) {
        tn_batch fetched;
        TN_TRY(tn_inner_next(&self->reader, &fetched));
        if (!fetched.count) break;
        tn_selection equal;
        select_equal(self, emission->batch, &fetched, &equal);
        if (!equal.count) continue;
        tn_pairs pairs;
        pairs.count = equal.count;
        for (size_t i = 0; i < equal.count; i++)
            pairs.rows[i] = self->owners[self->reader.origins[equal.rows[i]]];
        TN_TRY(tn_store_selected(sweep->ctx, &sweep->emitter->layouts[inner->side], fetched, &equal,
                                 &self->stored, pairs.stored));
        TN_TRY(tn_emission_add(emission, &pairs));
    }
    self->places.count = 0;
    return TN_OK;
}

/* Where one match is all that counts, a row's candidates are tried in groups that double. */
static tn_status gather(tn_lookup *self, const tn_inner *inner, tn_emission *emission, size_t row) {
    tn_places *places = &self->places;
    tn_tree_entry entry;
    for (size_t taken = 0; tn_cursor_next(&self->cursor, &entry); taken++) {
        bool ends_group = (!emission->rules.pairs || emission->rules.takes_first) && taken &&
                          !(taken & (taken - 1));
        if (ends_group || places->count == emission->room) {
            TN_TRY(flush(self, inner, emission));
            if (tn_emission_is_settled(emission, row)) break;
        }
        self->owners[places->count] = (uint16_t)row;
        places->offsets[places->count] = (int64_t)entry.offset;
        places->sizes[places->count++] = entry.size;
    }
    return TN_OK;
}

tn_status tn_lookup_join(tn_lookup *lookup, const tn_lookup_plan *plan, unsigned worker,
                         const tn_batch *batch) {
    const tn_sweep *sweep = plan->inner->sweep;
    TN_TRY(open_cursor(lookup, plan));
    lookup->cursor.visits = 0;
    tn_emission emission;
    tn_emission_begin(&emission, sweep->emitter, worker, sweep->rules, sweep->outer, batch);
    emission.counts_matched = true;
    for (size_t row = 0; row < batch->count; row++) {
        if (batch->keys->classes[row] == TN_KEY_NULL) continue;
        seek(lookup, plan, batch, row);
        TN_TRY(gather(lookup, plan->inner, &emission, row));
        if (lookup->cursor.error)
            return tn_fail(sweep->ctx, "cannot read an index: %s", strerror(lookup->cursor.error));
        if (lookup->cursor.met_damage)
            return tn_fail(sweep->ctx, "an index was damaged while it was being read");
    }
    sweep->join->stats->revisited += lookup->cursor.visits * TN_TREE_PAGE;
    TN_TRY(flush(lookup, plan->inner, &emission));
    sweep->join->stats->rows_found += emission.settled.matched.count;
    return tn_emission_end(&emission);
}
