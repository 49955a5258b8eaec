#include "join/emit.h"

#include "join/crossing.h"

/* Testing this many candidates in vain costs about as much as a further call to test some. */
#define FEWEST_TESTED 8

static tn_status flush(const tn_emission *self, tn_pairs *some, bool one_each) {
    if (!some->count) return TN_OK;
    tn_status status =
        tn_emit_pairs(self->emitter, self->worker, self->side, self->batch, some, one_each);
    some->count = 0;
    return status;
}

/* Pairs each selected row with its matches, or with padding if it has none. */
static TN_VECTORISED tn_status expand(const tn_emission *self, const tn_selection *selection,
                                      const tn_match *restrict found) {
    const tn_match missing = (tn_match)self->emitter->missing_right;
    tn_pairs some;
    tn_match any_list = 0;
    const size_t count = some.count = selection->count;
    memcpy(some.rows, selection->rows, sizeof some.rows);
    if (count == self->batch->count) {
        TN_EACH_IN_BATCH(
            i, count,
            (any_list |= found[i], some.stored[i] = (tn_row *)(found[i] ? found[i] : missing)));
    } else {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            const tn_match match = found[selection->rows[i]];
            some.stored[i] = (tn_row *)(match ? match : missing);
            any_list |= match;
        }
    }
    if (!tn_match_is_list(any_list)) return flush(self, &some, some.count == self->batch->count);

    for (tn_pair_cursor cursor = {.selection = selection, .found = found, .missing = missing};
         tn_next_pairs(&cursor, &some, self->room);)
        TN_TRY(flush(self, &some, false));
    return TN_OK;
}

/* A list's rows are marked together, so a marked first row saves going over the others again. */
static void mark(const tn_matches *matches) {
    for (size_t i = 0; i < matches->matched.count; i++) {
        tn_match match = matches->found[matches->matched.rows[i]];
        tn_row *first = tn_match_first(match);
        if (tn_row_is_marked(first)) continue;
        tn_row_mark(first);
        for (size_t k = 1; tn_match_is_list(match) && k < tn_match_list(match)->count; k++)
            tn_row_mark(tn_match_list(match)->rows[k]);
    }
}

static bool pads_in_place(const tn_emission *self) {
    return self->rules.pairs && self->side == TN_LEFT &&
           self->rules.alone[TN_LEFT] == TN_UNMATCHED_ALONE;
}

static tn_status add_pair(const tn_emission *self, tn_pairs *some, uint16_t row, tn_row *stored) {
    some->rows[some->count] = row;
    some->stored[some->count++] = stored;
    return some->count < self->room ? TN_OK : flush(self, some, false);
}

/* Pads the tried rows before the row `end` that found nothing. */
static tn_status pad_up_to(tn_emission *self, size_t end, tn_pairs *out) {
    const tn_selection *rows = &self->settled.tried;
    for (; self->padded < rows->count && rows->rows[self->padded] < end; self->padded++) {
        uint16_t row = rows->rows[self->padded];
        if (!self->settled.found[row])
            TN_TRY(add_pair(self, out, row, self->emitter->missing_right));
    }
    return TN_OK;
}

static tn_status emit_lone_rows(const tn_emission *self, const tn_matches *matches) {
    tn_alone alone = self->rules.alone[self->side];
    if (alone == TN_NONE_ALONE || pads_in_place(self)) return TN_OK;
    const tn_selection *lone = &matches->matched;
    tn_selection unmatched;
    if (alone == TN_UNMATCHED_ALONE) tn_select_unmatched(matches, &unmatched), lone = &unmatched;
    return tn_emit_alone(self->emitter, self->worker, self->side, self->batch, lone);
}

static void address(tn_emission *self, tn_emitter *emitter, unsigned worker, tn_join_rules rules,
                    tn_side side, const tn_batch *batch) {
    self->emitter = emitter;
    self->worker = worker;
    self->rules = rules;
    self->side = side;
    self->batch = batch;
    self->room = emitter->order.join->ctx->batch_rows;
}

void tn_emission_begin(tn_emission *emission, tn_emitter *emitter, unsigned worker,
                       tn_join_rules rules, tn_side side, const tn_batch *batch) {
    address(emission, emitter, worker, rules, side, batch);
    emission->bounds_hold = emission->counts_matched = emission->has_doubts = false;
    emission->least_position = emission->doubted_position = UINT64_MAX;
    emission->padded = emission->settled.matched.count = 0;
    memset(emission->settled.found, 0, batch->count * sizeof(tn_match));
    tn_select_all(&emission->settled.tried, batch->count);
}

static bool marks(const tn_emission *self) {
    return self->rules.alone[tn_other(self->side)] != TN_NONE_ALONE;
}

static bool takes_one(const tn_emission *self) {
    return self->emitter->order.spec->as_of ||
           (self->rules.takes_first && !self->emitter->seeks_first);
}

bool tn_emission_is_settled(const tn_emission *emission, size_t row) {
    return emission->settled.found[row] &&
           (takes_one(emission) || !(emission->rules.pairs || marks(emission)));
}

/* Whether a match comes before all that the row has had. Those are dropped when order is restored.
 */
static bool is_earliest_yet(tn_emission *self, uint16_t row, const tn_row *stored) {
    if (self->settled.found[row] && tn_row_position(stored) > self->least_position) return false;
    self->least_position = tn_row_position(stored);
    if (self->has_doubts && self->least_position < self->doubted_position)
        self->is_in_doubt[row] = false;
    return true;
}

/* Where the first match is sought, a row's is known once the next row has one, or the batch ends.
 */
static tn_status take_earliest(const tn_emission *self) {
    tn_emitter *emitter = self->emitter;
    return emitter->seeks_first && emitter->taken.ctx && self->settled.matched.count
               ? tn_taken_rows_add_at(&emitter->taken, self->least_position)
               : TN_OK;
}

/* A pair that could not be tested is an error if it would have been the row's partner, or one of
 * them. Where another match may yet turn up and take its place, it is only a doubt. */
static tn_status meet_undecided(tn_emission *self, tn_residual *residual,
                                const tn_pairs *candidates, uint16_t pair) {
    const uint16_t row = candidates->rows[pair];
    if (tn_emission_is_settled(self, row)) return TN_OK;
    if (self->emitter->seeks_first) {
        const uint64_t position = tn_row_position(candidates->stored[pair]);
        if (self->settled.found[row] && position > self->least_position) return TN_OK;
        if (!self->has_doubts || !self->is_in_doubt[row] || position < self->doubted_position)
            self->doubted_position = position;
    } else if (self->rules.pairs) {
        tn_residual_blame(residual, pair);
        return TN_FAILED;
    }
    tn_doubts_add(&self->emitter->doubts, residual, pair,
                  marks(self) ? candidates->stored[pair] : NULL);
    if (marks(self)) return TN_OK;
    if (!self->has_doubts) memset(self->is_in_doubt, false, sizeof self->is_in_doubt);
    self->has_doubts = self->is_in_doubt[row] = true;
    return TN_OK;
}

static tn_status emit_in_order(const tn_emission *self, const tn_pairs *out) {
    if (!out->count) return TN_OK;
    bool one_each = out->count == self->batch->count;
    for (size_t i = 0; one_each && i < out->count; i++) one_each = out->rows[i] == i;
    return tn_emit_pairs(self->emitter, self->worker, self->side, self->batch, out, one_each);
}

/* Where pairs are all that a join gives, no row's fate has to be noted. */
static tn_status emit_passed(const tn_emission *self, const tn_pairs *candidates,
                             const tn_selection *passed) {
    if (passed->count == candidates->count) return emit_in_order(self, candidates);
    tn_pairs out;
    out.count = passed->count;
    for (size_t i = 0; i < out.count; i++) {
        out.rows[i] = candidates->rows[passed->rows[i]];
        out.stored[i] = candidates->stored[passed->rows[i]];
    }
    return emit_in_order(self, &out);
}

tn_status tn_emission_add(tn_emission *emission, const tn_pairs *candidates) {
    tn_emitter *emitter = emission->emitter;
    const bool marking = marks(emission), pads = pads_in_place(emission),
               first_only = takes_one(emission), seeks_first = emitter->seeks_first;
    const tn_emit_worker *own = &emitter->workers[emission->worker];
    tn_residual *residual = emission->bounds_hold ? own->beyond_bounds : own->residual;
    tn_matches *settled = &emission->settled;
    tn_selection passed, undecided;
    undecided.count = 0;
    TN_TRY(tn_check_cancelled(emitter->order.join->ctx));
    if (residual && candidates->count)
        TN_TRY(tn_residual_test(residual, emission->side, emission->batch, candidates, &passed,
                                &undecided));
    else
        tn_select_all(&passed, candidates->count);
    if (emission->rules.pairs && emission->rules.alone[emission->side] == TN_NONE_ALONE &&
        !marking && !first_only && !emission->rules.takes_first && !undecided.count &&
        !emission->counts_matched)
        return emit_passed(emission, candidates, &passed);
    tn_pairs out;
    out.count = 0;
    for (size_t i = 0, met = 0; i < passed.count; i++) {
        if (TN_UNLIKELY(met < undecided.count) && undecided.rows[met] == passed.rows[i]) {
            TN_TRY(meet_undecided(emission, residual, candidates, undecided.rows[met++]));
            continue;
        }
        uint16_t row = candidates->rows[passed.rows[i]];
        tn_row *stored = candidates->stored[passed.rows[i]];
        if (TN_UNLIKELY(seeks_first)) {
            if (!settled->found[row]) TN_TRY(take_earliest(emission));
            if (!is_earliest_yet(emission, row, stored)) continue;
        }
        if (!settled->found[row])
            settled->matched.rows[settled->matched.count++] = row;
        else if (first_only)
            continue;
        settled->found[row] = (tn_match)stored;
        if (marking) tn_doubts_mark(&emitter->doubts, stored);
        if (emitter->taken.ctx && !seeks_first) TN_TRY(tn_taken_rows_add(&emitter->taken, stored));
        if (pads) TN_TRY(pad_up_to(emission, row, &out));
        if (emission->rules.pairs) TN_TRY(add_pair(emission, &out, row, stored));
    }
    return emit_in_order(emission, &out);
}

tn_status tn_emission_end(tn_emission *emission) {
    TN_TRY(take_earliest(emission));
    for (size_t row = 0; emission->has_doubts && row < emission->batch->count; row++)
        if (emission->is_in_doubt[row] &&
            (emission->emitter->seeks_first || !emission->settled.found[row]))
            return tn_doubts_fail(emission->emitter->order.join->ctx, &emission->emitter->doubts);
    if (!pads_in_place(emission)) return emit_lone_rows(emission, &emission->settled);
    tn_pairs out;
    out.count = 0;
    TN_TRY(pad_up_to(emission, TN_BATCH_ROWS, &out));
    return flush(emission, &out, false);
}

/* While rows are settled long before their candidates end, fewer are tested at a time. */
static tn_status test_matches(tn_emission *self, const tn_matches *matches) {
    tn_pairs candidates;
    tn_pair_cursor cursor = {.selection = &matches->matched, .found = matches->found};
    for (size_t room = self->room; tn_next_pairs(&cursor, &candidates, room);) {
        TN_TRY(tn_emission_add(self, &candidates));
        bool skips =
            cursor.left && tn_emission_is_settled(self, candidates.rows[candidates.count - 1]);
        room = tn_min(skips && cursor.left > room ? tn_max(room / 2, FEWEST_TESTED) : 2 * room,
                      self->room);
        if (skips) cursor.left = 0;
    }
    return tn_emission_end(self);
}

tn_status tn_emit_matches(tn_emitter *emitter, unsigned worker, tn_join_rules rules, tn_side side,
                          const tn_batch *batch, const tn_matches *matches) {
    if (!emitter->order.spec->residual)
        return tn_emit_true_matches(emitter, worker, rules, side, batch, matches);
    if (tn_is_crossing(emitter, rules, batch, matches))
        return tn_cross(emitter, worker, side, batch, tn_match_list(*matches->found));
    tn_emission self;
    tn_emission_begin(&self, emitter, worker, rules, side, batch);
    self.settled.tried = matches->tried;
    return test_matches(&self, matches);
}

tn_status tn_emit_true_matches(tn_emitter *emitter, unsigned worker, tn_join_rules rules,
                               tn_side side, const tn_batch *batch, const tn_matches *matches) {
    tn_emission self;
    TN_TRY(tn_check_cancelled(emitter->order.join->ctx));
    address(&self, emitter, worker, rules, side, batch);
    if (marks(&self)) mark(matches);
    if (rules.pairs)
        TN_TRY(expand(&self, pads_in_place(&self) ? &matches->tried : &matches->matched,
                      matches->found));
    return emit_lone_rows(&self, matches);
}
