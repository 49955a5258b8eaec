#include "join/emit.h"

struct tn_emit_worker {
    _Alignas(TN_CACHE_LINE) tn_vectors output;
    tn_row_decoder decoders[2];
};

/* One side's share of some output rows. */
typedef struct {
    const tn_batch *batch; /* NULL if they have no row of this side */
    const uint16_t *rows;  /* NULL if they have the batch's rows, one each */
} part;

static tn_status store_missing_right(tn_emitter *emitter) {
    tn_context *ctx = emitter->order.join->ctx;
    tn_vectors *padding = &emitter->workers->decoders[TN_RIGHT].vectors;
    for (size_t column = 0; column < padding->schema.count; column++)
        tn_vectors_pad(padding, column, 1);
    static const tn_keys no_key;
    tn_batch batch = {1, padding->columns, &no_key, .positions = &(uint64_t){0}};
    uint32_t size;
    tn_rows_measure(&emitter->layouts[TN_RIGHT], &batch, &size);
    char *place = tn_arena_zeroed(ctx, &emitter->arena, size + TN_SLACK);
    if (!place) return TN_FAILED;
    tn_rows_encode(&emitter->layouts[TN_RIGHT], &batch, &size, &(uint16_t){0}, &place, 1);
    emitter->missing_right = (tn_row *)place;
    return TN_OK;
}

tn_status tn_emitter_init(tn_emitter *emitter, const tn_join_spec *spec, const tn_operator *join,
                          tn_sink *out, tn_sort_stats *stats) {
    tn_context *ctx = join->ctx;
    *emitter = (tn_emitter){
        .order = {.spec = spec, .join = join, .out = out, .stats = stats, .direct = true},
        .layouts = {tn_join_layout(spec, TN_LEFT), tn_join_layout(spec, TN_RIGHT)},
    };
    emitter->workers = TN_NEW(ctx, &emitter->arena, tn_emit_worker, ctx->limits.threads);
    if (!emitter->workers) return TN_FAILED;
    for (unsigned i = 0; i < ctx->limits.threads; i++) {
        tn_emit_worker *own = &emitter->workers[i];
        TN_TRY(tn_vectors_init(ctx, &emitter->arena, &own->output, join->schema));
        for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
            TN_TRY(tn_row_decoder_init(ctx, &emitter->arena, &own->decoders[side],
                                       &emitter->layouts[side]));
    }
    return store_missing_right(emitter);
}

void tn_emitter_destroy(tn_emitter *emitter) {
    tn_order_destroy(&emitter->order);
    tn_arena_free(emitter->order.join->ctx, &emitter->arena);
}

static const uint64_t *positions_of(part from, size_t count, uint64_t *gathered) {
    if (!from.batch || !from.rows) return from.batch ? from.batch->positions : NULL;
    for (size_t i = 0; i < count; i++) gathered[i] = from.batch->positions[from.rows[i]];
    return gathered;
}

static tn_status emit(tn_emitter *emitter, unsigned worker, const part parts[2], size_t count) {
    const tn_join_spec *spec = emitter->order.spec;
    tn_vectors *output = &emitter->workers[worker].output;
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
    parts[side] = (part){batch, count < batch->count ? selection->rows : NULL};
    return count ? emit(emitter, worker, parts, count) : TN_OK;
}

typedef struct {
    size_t count;
    uint16_t rows[TN_BATCH_ROWS]; /* of the batch */
    tn_row *stored[TN_BATCH_ROWS];
} pairs;

/* With `one_each`, the pairs have all the batch's rows, once each. */
static tn_status emit_pairs(tn_emitter *emitter, unsigned worker, tn_side side,
                            const tn_batch *batch, const pairs *some, bool one_each) {
    tn_batch stored =
        tn_rows_decode(&emitter->workers[worker].decoders[tn_other(side)], some->stored,
                       some->count, emitter->order.direct ? 0 : TN_DECODE_POSITIONS);
    part parts[2];
    parts[side] = (part){batch, one_each ? NULL : some->rows};
    parts[tn_other(side)] = (part){&stored, NULL};
    return emit(emitter, worker, parts, some->count);
}

/* Pairs each selected row with its matches, or with padding if it has none. */
static tn_status expand(tn_emitter *emitter, unsigned worker, tn_side side, const tn_batch *batch,
                        const tn_selection *selection, const tn_match *found) {
    const size_t room = emitter->order.join->ctx->batch_rows;
    const tn_match missing = (tn_match)emitter->missing_right;
    pairs some;
    tn_match any_list = 0;
    for (size_t i = 0; i < selection->count; i++) {
        tn_match match = found[some.rows[i] = selection->rows[i]];
        some.stored[i] = (tn_row *)(match ? match : missing);
        any_list |= match;
    }
    some.count = selection->count;
    if (!tn_match_is_list(any_list))
        return some.count
                   ? emit_pairs(emitter, worker, side, batch, &some, some.count == batch->count)
                   : TN_OK;

    size_t count = 0;
    for (size_t i = 0; i < selection->count; i++) {
        uint16_t row = selection->rows[i];
        tn_match match = found[row] ? found[row] : missing;
        tn_row *single = (tn_row *)match, *const *next = &single;
        size_t left = 1;
        if (tn_match_is_list(match))
            next = tn_match_list(match)->rows, left = tn_match_list(match)->count;
        for (; left; left--) {
            tn_row_prefetch(some.stored[count] = *next++);
            some.rows[count++] = row;
            if (TN_LIKELY(count < room)) continue;
            some.count = count;
            TN_TRY(emit_pairs(emitter, worker, side, batch, &some, false));
            count = 0;
        }
    }
    some.count = count;
    return count ? emit_pairs(emitter, worker, side, batch, &some, false) : TN_OK;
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

static void select_unmatched(const tn_matches *matches, tn_selection *unmatched) {
    size_t count = 0;
    for (size_t i = 0; i < matches->tried.count; i++) {
        uint16_t row = unmatched->rows[count] = matches->tried.rows[i];
        count += !matches->found[row];
    }
    unmatched->count = count;
}

tn_status tn_emit_matches(tn_emitter *emitter, unsigned worker, tn_join_rules rules, tn_side side,
                          const tn_batch *batch, const tn_matches *matches) {
    if (rules.alone[tn_other(side)] != TN_NONE_ALONE) mark(matches);
    tn_alone alone = rules.alone[side];
    if (rules.pairs) {
        bool in_place = side == TN_LEFT && alone == TN_UNMATCHED_ALONE;
        TN_TRY(expand(emitter, worker, side, batch, in_place ? &matches->tried : &matches->matched,
                      matches->found));
        if (in_place) return TN_OK;
    }
    if (alone == TN_NONE_ALONE) return TN_OK;
    if (alone == TN_MATCHED_ALONE)
        return tn_emit_alone(emitter, worker, side, batch, &matches->matched);
    tn_selection unmatched;
    select_unmatched(matches, &unmatched);
    return tn_emit_alone(emitter, worker, side, batch, &unmatched);
}
