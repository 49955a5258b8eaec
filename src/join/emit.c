#include "join/emit.h"

#include "exec/aggregate/aggregate.h"
#include "join/sides.h"

/* Testing this many candidates in vain costs about as much as a further call to test some. */
#define FEWEST_TESTED 8
#define FEWEST_CROSSED 32 /* rows of one side, for a call that tests just those to pay */

struct tn_emit_worker {
    _Alignas(TN_CACHE_LINE) tn_vectors output;
    tn_row_decoder decoders[2];
    tn_residual *residual, *beyond_bounds; /* NULL for those that the join does not have */
};

/* One side's share of some output rows. */
typedef struct {
    const tn_batch *batch; /* NULL if they have no row of this side */
    const uint16_t *rows;  /* NULL if they have the batch's rows, one each */
    const tn_pairs *pairs; /* if the batch is their stored rows, some of which may be padding */
} part;

static tn_status store_missing_right(tn_emitter *emitter) {
    tn_context *ctx = emitter->order.join->ctx;
    tn_vectors *padding = &emitter->workers->decoders[TN_RIGHT].vectors;
    for (size_t column = 0; column < padding->schema.count; column++)
        tn_vectors_pad(padding, column, 1);
    static const tn_keys no_key;
    const uint64_t position = emitter->order.spec->folds[TN_RIGHT] ? 1 : UINT64_MAX; /* last */
    tn_batch batch = {1, padding->columns, &no_key, .positions = &position};
    uint32_t size;
    tn_rows_measure(&emitter->shown[TN_RIGHT], &batch, &size);
    char *place = tn_arena_zeroed(ctx, &emitter->arena, size + TN_SLACK);
    if (!place) return TN_FAILED;
    tn_rows_encode(&emitter->shown[TN_RIGHT], &batch, &size, &(uint16_t){0}, &place, 1);
    emitter->missing_right = (tn_row *)place;
    return TN_OK;
}

/* Columns that only conditions read come last, and so need not be decoded for the output. */
static tn_row_layout shown_layout(const tn_join_spec *spec, tn_side side) {
    tn_row_layout whole = tn_join_layout(spec, side);
    size_t count = spec->is_weighted[side];
    for (const tn_join_column *one = spec->columns; one < spec->columns + spec->column_count;
         one++) {
        if (one->side == side) count = tn_max(count, one->column + 1);
        if (side == TN_RIGHT && one->fallback != TN_NO_COLUMN)
            count = tn_max(count, one->fallback + 1);
    }
    return tn_row_layout_of((tn_schema){count, whole.schema.fields}, whole.has_position);
}

static tn_status add_residual(tn_emitter *emitter, const tn_expr *condition,
                              tn_residual **residual) {
    tn_context *ctx = emitter->order.join->ctx;
    if (!condition) return TN_OK;
    if (!(*residual = TN_NEW(ctx, &emitter->arena, tn_residual, 1))) return TN_FAILED;
    return tn_residual_init(ctx, &emitter->arena, *residual, emitter->order.spec, condition,
                            emitter->layouts);
}

tn_status tn_emitter_init(tn_emitter *emitter, const tn_join_spec *spec, const tn_operator *join,
                          tn_sink *out, tn_sort_stats *stats) {
    tn_context *ctx = join->ctx;
    *emitter = (tn_emitter){
        .order = {.spec = spec, .join = join, .out = out, .stats = stats, .direct = true},
        .layouts = {tn_join_layout(spec, TN_LEFT), tn_join_layout(spec, TN_RIGHT)},
        .shown = {shown_layout(spec, TN_LEFT), shown_layout(spec, TN_RIGHT)},
        .doubts = TN_DOUBTS_INIT,
    };
    emitter->workers = TN_NEW(ctx, &emitter->arena, tn_emit_worker, ctx->limits.threads);
    if (!emitter->workers) return TN_FAILED;
    for (unsigned i = 0; i < ctx->limits.threads; i++) {
        tn_emit_worker *own = &emitter->workers[i];
        TN_TRY(tn_vectors_init(ctx, &emitter->arena, &own->output, join->schema));
        TN_TRY(tn_vectors_keep_codings(ctx, &emitter->arena, &own->output));
        for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
            TN_TRY(tn_row_decoder_init(ctx, &emitter->arena, &own->decoders[side],
                                       &emitter->shown[side]));
        TN_TRY(add_residual(emitter, spec->residual, &own->residual));
        TN_TRY(add_residual(emitter, spec->beyond_bounds, &own->beyond_bounds));
    }
    return store_missing_right(emitter);
}

void tn_emitter_destroy(tn_emitter *emitter) {
    tn_order_destroy(&emitter->order);
    for (unsigned i = 0; emitter->workers && i < emitter->order.join->ctx->limits.threads; i++) {
        if (emitter->workers[i].residual) tn_residual_destroy(emitter->workers[i].residual);
        if (emitter->workers[i].beyond_bounds)
            tn_residual_destroy(emitter->workers[i].beyond_bounds);
    }
    tn_taken_rows_free(&emitter->taken);
    tn_arena_free(emitter->order.join->ctx, &emitter->arena);
}

tn_status tn_emitter_check(const tn_emitter *emitter) {
    return emitter->doubts.stored_rows ? tn_doubts_fail(emitter->order.join->ctx, &emitter->doubts)
                                       : TN_OK;
}

static const uint64_t *positions_of(part from, size_t count, uint64_t *gathered) {
    if (!from.batch || !from.rows) return from.batch ? from.batch->positions : NULL;
    for (size_t i = 0; i < count; i++) gathered[i] = from.batch->positions[from.rows[i]];
    return gathered;
}

static void give_sides(const tn_emitter *emitter, const part parts[2], size_t count,
                       tn_text *texts) {
    const bool is_semi = emitter->order.spec->kind == TN_SEMI_JOIN;
    const tn_text usual = tn_sides_text(!parts[TN_LEFT].batch              ? TN_RIGHT_ROW_ONLY
                                        : parts[TN_RIGHT].batch || is_semi ? TN_BOTH_ROWS
                                                                           : TN_LEFT_ROW_ONLY);
    const tn_pairs *pairs = parts[TN_RIGHT].pairs;
    const tn_text choices[] = {usual, tn_sides_text(TN_LEFT_ROW_ONLY)};
    for (size_t i = 0; i < count; i++)
        texts[i] = choices[pairs && pairs->stored[i] == emitter->missing_right];
}

/* Padding weighs nothing, and counts as one row. */
static TN_VECTORISED tn_status give_weights(const tn_emitter *emitter, const part parts[2],
                                            size_t count, int64_t *weights) {
    const tn_join_spec *spec = emitter->order.spec;
    bool overflows = false;
    for (size_t i = 0; i < count; i++) weights[i] = 1;
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
        const part from = parts[side];
        const uint64_t *own = !from.batch               ? NULL
                              : spec->folds[side]       ? from.batch->positions
                              : spec->is_weighted[side] ? from.batch->columns->values
                                                        : NULL;
        if (!own) continue;
        uint64_t gathered[TN_BATCH_ROWS], large = 0;
        if (from.rows) {
#pragma GCC unroll 4
            for (size_t i = 0; i < count; i++) gathered[i] = own[from.rows[i]];
            own = gathered;
        }
        for (size_t i = 0; i < count; i++) large |= (own[i] | (uint64_t)weights[i]) >> 31;
        if (large)
            for (size_t i = 0; i < count; i++)
                overflows |= __builtin_mul_overflow(weights[i], own[i] + !own[i], &weights[i]);
        else
            for (size_t i = 0; i < count; i++) weights[i] *= (int64_t)(own[i] + !own[i]);
    }
    return overflows ? tn_fail(emitter->order.join->ctx, TN_TOO_MANY_TO_COUNT) : TN_OK;
}

static tn_status emit(tn_emitter *emitter, unsigned worker, const part parts[2], size_t count) {
    const tn_join_spec *spec = emitter->order.spec;
    tn_vectors *output = &emitter->workers[worker].output;
    TN_TRY(tn_check_cancelled(emitter->order.join->ctx));
    for (size_t i = 0; i < spec->column_count; i++) {
        tn_join_column column = spec->columns[i];
        if (!parts[column.side].batch && column.fallback != TN_NO_COLUMN)
            column = (tn_join_column){TN_RIGHT, column.fallback, TN_NO_COLUMN};
        part from = parts[column.side];
        if (!from.batch)
            tn_vectors_pad(output, i, count);
        else if (from.rows)
            tn_vectors_gather(output, i, &from.batch->columns[column.column], from.rows, count);
        else
            output->columns[i] = from.batch->columns[column.column];
    }
    if (spec->gives_weight)
        TN_TRY(give_weights(emitter, parts, count, tn_vectors_fill(output, spec->column_count)));
    if (spec->gives_sides)
        give_sides(emitter, parts, count, tn_vectors_fill(output, output->schema.count - 1));
    tn_batch batch = {.count = count, .columns = output->columns};
    tn_side leader = parts[TN_LEFT].batch ? TN_LEFT : TN_RIGHT;
    uint64_t gathered[2][TN_BATCH_ROWS];
    const uint64_t *positions = NULL;
    if (!emitter->order.direct) {
        positions = positions_of(parts[leader], count, gathered[0]);
        if (leader == TN_LEFT) batch.positions = positions_of(parts[TN_RIGHT], count, gathered[1]);
    }
    return tn_order_push(&emitter->order, worker, leader, positions, batch);
}

tn_status tn_emit_alone(tn_emitter *emitter, unsigned worker, tn_side side, const tn_batch *batch,
                        const tn_selection *selection) {
    size_t count = selection ? selection->count : batch->count;
    part parts[2] = {0};
    parts[side] = (part){batch, .rows = count < batch->count ? selection->rows : NULL};
    return count ? emit(emitter, worker, parts, count) : TN_OK;
}

tn_status tn_emit_with_partners(tn_emitter *emitter, unsigned worker, tn_side side,
                                const tn_batch *batch, const uint16_t *rows,
                                const tn_batch *partners) {
    part parts[2];
    parts[side] = (part){batch, .rows = rows};
    parts[tn_other(side)] = (part){.batch = partners};
    return partners->count ? emit(emitter, worker, parts, partners->count) : TN_OK;
}

/* With `one_each`, the pairs have all the batch's rows, once each. */
static tn_status emit_pairs(tn_emitter *emitter, unsigned worker, tn_side side,
                            const tn_batch *batch, const tn_pairs *some, bool one_each) {
    const bool needs_positions =
        !emitter->order.direct || emitter->order.spec->folds[tn_other(side)];
    tn_batch stored =
        tn_rows_decode(&emitter->workers[worker].decoders[tn_other(side)], some->stored,
                       some->count, needs_positions ? TN_DECODE_POSITIONS : 0);
    part parts[2];
    parts[side] = (part){batch, .rows = one_each ? NULL : some->rows};
    parts[tn_other(side)] = (part){&stored, NULL, some};
    return emit(emitter, worker, parts, some->count);
}

static tn_status flush(const tn_emission *self, tn_pairs *some, bool one_each) {
    if (!some->count) return TN_OK;
    tn_status status =
        emit_pairs(self->emitter, self->worker, self->side, self->batch, some, one_each);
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
                       tn_join_rules rules, tn_side side, const tn_batch *batch,
                       const tn_selection *tried) {
    address(emission, emitter, worker, rules, side, batch);
    emission->bounds_hold = emission->counts_matched = emission->has_doubts = false;
    emission->least_position = emission->doubted_position = UINT64_MAX;
    emission->padded = emission->settled.matched.count = 0;
    memset(emission->settled.found, 0, batch->count * sizeof(tn_match));
    if (tried)
        emission->settled.tried = *tried;
    else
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
    return emit_pairs(self->emitter, self->worker, self->side, self->batch, out, one_each);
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

/* Whether all the batch's rows have the same candidates, and only pairs come out, in any order. */
static bool is_crossing(const tn_emitter *emitter, tn_join_rules rules, const tn_batch *batch,
                        const tn_matches *matches) {
    const tn_join_spec *spec = emitter->order.spec;
    return !spec->key_count && !spec->ordered && !spec->as_of && rules.pairs &&
           !rules.takes_first && rules.alone[TN_LEFT] == TN_NONE_ALONE &&
           rules.alone[TN_RIGHT] == TN_NONE_ALONE && matches->matched.count == batch->count &&
           tn_match_is_list(*matches->found) &&
           tn_max(batch->count, tn_match_list(*matches->found)->count) >= FEWEST_CROSSED;
}

/* Tests the longer batch, as it lies, against one row of the shorter after another. */
static TN_VECTORISED tn_status cross_batches(tn_emitter *emitter, unsigned worker,
                                             const tn_batch *const batches[2]) {
    const tn_side whole = batches[TN_LEFT]->count >= batches[TN_RIGHT]->count ? TN_LEFT : TN_RIGHT,
                  single = tn_other(whole);
    uint16_t rows[2][TN_BATCH_ROWS];
    const part parts[2] = {{batches[TN_LEFT], .rows = rows[TN_LEFT]},
                           {batches[TN_RIGHT], .rows = rows[TN_RIGHT]}};
    size_t count = 0;
    for (size_t row = 0; row < batches[single]->count; row++) {
        TN_TRY(tn_check_cancelled(emitter->order.join->ctx));
        tn_selection passed;
        TN_TRY(tn_residual_test_row(emitter->workers[worker].residual, whole, batches[whole],
                                    batches[single], (uint16_t)row, &passed));
        if (count + passed.count > emitter->order.join->ctx->batch_rows) {
            TN_TRY(emit(emitter, worker, parts, count));
            count = 0;
        }
        memcpy(rows[whole] + count, passed.rows, passed.count * sizeof *passed.rows);
        for (size_t i = 0; i < passed.count; i++) rows[single][count + i] = (uint16_t)row;
        count += passed.count;
    }
    return count ? emit(emitter, worker, parts, count) : TN_OK;
}

/* No pair is listed before it has passed, and a stored row is decoded once for the whole batch. */
static tn_status cross(tn_emitter *emitter, unsigned worker, tn_side side, const tn_batch *batch,
                       const tn_row_list *list) {
    tn_context *ctx = emitter->order.join->ctx;
    tn_row_decoder *decoder = &emitter->workers[worker].residual->decoders[tn_other(side)];
    for (size_t first = 0; first < list->count; first += ctx->batch_rows) {
        const tn_batch stored =
            tn_rows_decode(decoder, list->rows + first,
                           tn_min(ctx->batch_rows, list->count - first), TN_DECODE_POSITIONS);
        const tn_batch *batches[2] = {&stored, &stored};
        batches[side] = batch;
        TN_TRY(cross_batches(emitter, worker, batches));
    }
    return TN_OK;
}

tn_status tn_emit_matches(tn_emitter *emitter, unsigned worker, tn_join_rules rules, tn_side side,
                          const tn_batch *batch, const tn_matches *matches) {
    if (!emitter->order.spec->residual)
        return tn_emit_true_matches(emitter, worker, rules, side, batch, matches);
    if (is_crossing(emitter, rules, batch, matches))
        return cross(emitter, worker, side, batch, tn_match_list(*matches->found));
    tn_emission self;
    tn_emission_begin(&self, emitter, worker, rules, side, batch, &matches->tried);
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
