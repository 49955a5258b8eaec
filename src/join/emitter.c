#include "join/emitter.h"

#include "exec/aggregate/aggregate.h"
#include "join/sides.h"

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

static const uint64_t *positions_of(tn_share from, size_t count, uint64_t *gathered) {
    if (!from.batch || !from.rows) return from.batch ? from.batch->positions : NULL;
    for (size_t i = 0; i < count; i++) gathered[i] = from.batch->positions[from.rows[i]];
    return gathered;
}

static void give_sides(const tn_emitter *emitter, const tn_share shares[2], size_t count,
                       tn_text *texts) {
    const bool is_semi = emitter->order.spec->kind == TN_SEMI_JOIN;
    const tn_text usual = tn_sides_text(!shares[TN_LEFT].batch              ? TN_RIGHT_ROW_ONLY
                                        : shares[TN_RIGHT].batch || is_semi ? TN_BOTH_ROWS
                                                                            : TN_LEFT_ROW_ONLY);
    const tn_pairs *pairs = shares[TN_RIGHT].pairs;
    const tn_text choices[] = {usual, tn_sides_text(TN_LEFT_ROW_ONLY)};
    for (size_t i = 0; i < count; i++)
        texts[i] = choices[pairs && pairs->stored[i] == emitter->missing_right];
}

/* Padding weighs nothing, and counts as one row. */
static TN_VECTORISED tn_status give_weights(const tn_emitter *emitter, const tn_share shares[2],
                                            size_t count, int64_t *weights) {
    const tn_join_spec *spec = emitter->order.spec;
    bool overflows = false;
    for (size_t i = 0; i < count; i++) weights[i] = 1;
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
        const tn_share from = shares[side];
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

tn_status tn_emit_shares(tn_emitter *emitter, unsigned worker, const tn_share shares[2],
                         size_t count) {
    const tn_join_spec *spec = emitter->order.spec;
    tn_vectors *output = &emitter->workers[worker].output;
    TN_TRY(tn_check_cancelled(emitter->order.join->ctx));
    for (size_t i = 0; i < spec->column_count; i++) {
        tn_join_column column = spec->columns[i];
        if (!shares[column.side].batch && column.fallback != TN_NO_COLUMN)
            column = (tn_join_column){TN_RIGHT, column.fallback, TN_NO_COLUMN};
        tn_share from = shares[column.side];
        if (!from.batch)
            tn_vectors_pad(output, i, count);
        else if (from.rows)
            tn_vectors_gather(output, i, &from.batch->columns[column.column], from.rows, count);
        else
            output->columns[i] = from.batch->columns[column.column];
    }
    if (spec->gives_weight)
        TN_TRY(give_weights(emitter, shares, count, tn_vectors_fill(output, spec->column_count)));
    if (spec->gives_sides)
        give_sides(emitter, shares, count, tn_vectors_fill(output, output->schema.count - 1));
    tn_batch batch = {.count = count, .columns = output->columns};
    tn_side leader = shares[TN_LEFT].batch ? TN_LEFT : TN_RIGHT;
    uint64_t gathered[2][TN_BATCH_ROWS];
    const uint64_t *positions = NULL;
    if (!emitter->order.direct) {
        positions = positions_of(shares[leader], count, gathered[0]);
        if (leader == TN_LEFT) batch.positions = positions_of(shares[TN_RIGHT], count, gathered[1]);
    }
    return tn_order_push(&emitter->order, worker, leader, positions, batch);
}

tn_status tn_emit_alone(tn_emitter *emitter, unsigned worker, tn_side side, const tn_batch *batch,
                        const tn_selection *selection) {
    size_t count = selection ? selection->count : batch->count;
    tn_share shares[2] = {0};
    shares[side] = (tn_share){batch, .rows = count < batch->count ? selection->rows : NULL};
    return count ? tn_emit_shares(emitter, worker, shares, count) : TN_OK;
}

tn_status tn_emit_with_partners(tn_emitter *emitter, unsigned worker, tn_side side,
                                const tn_batch *batch, const uint16_t *rows,
                                const tn_batch *partners) {
    tn_share shares[2];
    shares[side] = (tn_share){batch, .rows = rows};
    shares[tn_other(side)] = (tn_share){.batch = partners};
    return partners->count ? tn_emit_shares(emitter, worker, shares, partners->count) : TN_OK;
}

tn_status tn_emit_pairs(tn_emitter *emitter, unsigned worker, tn_side side, const tn_batch *batch,
                        const tn_pairs *some, bool one_each) {
    const bool needs_positions =
        !emitter->order.direct || emitter->order.spec->folds[tn_other(side)];
    tn_batch stored =
        tn_rows_decode(&emitter->workers[worker].decoders[tn_other(side)], some->stored,
                       some->count, needs_positions ? TN_DECODE_POSITIONS : 0);
    tn_share shares[2];
    shares[side] = (tn_share){batch, .rows = one_each ? NULL : some->rows};
    shares[tn_other(side)] = (tn_share){&stored, NULL, some};
    return tn_emit_shares(emitter, worker, shares, some->count);
}
