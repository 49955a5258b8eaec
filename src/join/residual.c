#include "join/residual.h"

tn_status tn_residual_init(tn_context *ctx, tn_arena *arena, tn_residual *residual,
                           const tn_join_spec *spec, const tn_expr *condition,
                           const tn_row_layout layouts[2]) {
    size_t count = spec->layouts[TN_LEFT].count + spec->layouts[TN_RIGHT].count;
    tn_exprs layout = {TN_NEW(ctx, arena, const tn_expr *, count), 0};
    tn_field *fields = TN_NEW(ctx, arena, tn_field, count);
    if (!layout.items || !fields) return TN_FAILED;
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
        TN_TRY(tn_row_decoder_init(ctx, arena, &residual->decoders[side], &layouts[side]));
        for (size_t i = 0; i < spec->layouts[side].count; i++) {
            fields[layout.count] = layouts[side].schema.fields[i];
            layout.items[layout.count++] = spec->layouts[side].items[i];
        }
    }
    TN_TRY(tn_vectors_init(ctx, arena, &residual->columns, (tn_schema){count, fields}));
    residual->left_count = spec->layouts[TN_LEFT].count;
    return tn_program_new(ctx, (tn_exprs){&condition, 1}, layout, &residual->program);
}

void tn_residual_destroy(tn_residual *residual) { tn_program_free(residual->program); }

tn_status tn_residual_test(tn_residual *residual, tn_side side, const tn_batch *batch,
                           const tn_pairs *pairs, tn_selection *passed, tn_selection *undecided) {
    tn_vectors *columns = &residual->columns;
    tn_batch stored =
        tn_rows_decode(&residual->decoders[tn_other(side)], pairs->stored, pairs->count, 0);
    size_t left_count = residual->left_count;
    for (size_t i = 0; i < columns->schema.count; i++) {
        size_t own = i < left_count ? i : i - left_count;
        if (columns->schema.fields[i].type == TN_RAW) continue; /* no condition looks at it */
        if ((i < left_count) == (side == TN_LEFT))
            tn_vectors_gather(columns, i, &batch->columns[own], pairs->rows, pairs->count);
        else
            columns->columns[i] = stored.columns[own];
    }
    residual->tested = (tn_batch){.count = pairs->count, .columns = columns->columns};
    return tn_program_sift(residual->program, &residual->tested, passed, undecided);
}

tn_status tn_residual_test_row(tn_residual *residual, tn_side side, const tn_batch *batch,
                               const tn_batch *others, uint16_t other, tn_selection *passed) {
    tn_vectors *columns = &residual->columns;
    const size_t left_count = residual->left_count;
    for (size_t i = 0; i < columns->schema.count; i++) {
        const size_t own = i < left_count ? i : i - left_count;
        if (columns->schema.fields[i].type == TN_RAW) continue;
        if ((i < left_count) == (side == TN_LEFT))
            columns->columns[i] = batch->columns[own];
        else
            tn_vectors_repeat(columns, i, &others->columns[own], other, batch->count);
    }
    residual->tested = (tn_batch){.count = batch->count, .columns = columns->columns};
    tn_selection undecided;
    TN_TRY(tn_program_sift(residual->program, &residual->tested, passed, &undecided));
    if (undecided.count) tn_residual_blame(residual, *undecided.rows);
    return undecided.count ? TN_FAILED : TN_OK;
}

void tn_residual_blame(tn_residual *residual, uint16_t pair) {
    tn_program_blame(residual->program, &residual->tested, pair);
}
