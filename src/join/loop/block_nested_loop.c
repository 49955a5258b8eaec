/* block_nested_loop.c: holds a block of the outer input in memory, and runs the inner input past
 * it. A block's rows meet all inner rows, so their marks are final when the pass ends. */
#include "join/loop/outer_blocks.h"
#include "join/loop/signature_index.h"

typedef struct {
    tn_stage stage;
    const tn_sweep *sweep;
    const tn_row_tape *block;
    tn_signature_index index; /* of the block, if the join has signatures */
} pass;

/* As many of the block's rows as stay in the cache while a batch is tested against them. */
typedef union {
    tn_row_list list;
    char room[sizeof(tn_row_list) + TN_BATCH_ROWS * sizeof(tn_row *)];
} tile;

static void drop_marked(tn_row_list *list) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        list->rows[kept] = list->rows[i];
        kept += !tn_row_is_marked(list->rows[i]);
    }
    list->count = kept;
}

static tn_status join_batch(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    const pass *self = (const pass *)sink;
    const tn_sweep *sweep = self->sweep;
    if (self->index.sweep)
        return tn_signature_index_join(&self->index, worker, tn_other(sweep->outer), batch);
    tile some;
    tn_matches candidates;
    tn_select_all(&candidates.tried, batch->count);
    candidates.matched = candidates.tried;
    for (size_t row = 0; row < batch->count; row++)
        candidates.found[row] = (tn_match)&some.list + 1;

    tn_tape_reader reader = {0};
    tn_tape_rewind(&reader, self->block);
    for (;;) {
        TN_TRY(tn_tape_read(&reader, some.list.rows, TN_BATCH_ROWS, &some.list.count));
        if (!some.list.count) return TN_OK;
        if (!sweep->rules.pairs) drop_marked(&some.list); /* one match is all that counts */
        if (some.list.count)
            TN_TRY(tn_emit_matches(sweep->emitter, worker, sweep->rules, tn_other(sweep->outer),
                                   batch, &candidates));
    }
}

static tn_status emit_alone(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    const tn_sweep *sweep = ((const pass *)sink)->sweep;
    return tn_emit_alone(sweep->emitter, worker, sweep->outer, batch, NULL);
}

static tn_status join_block(const tn_sweep *sweep, tn_row_tape *block) {
    const tn_operator *inner = sweep->inputs[tn_other(sweep->outer)];
    pass self = {tn_order_stage(&sweep->emitter->order, join_batch), sweep, .block = block};
    sweep->join->stats->passes++;
    tn_status status = sweep->join->spec.signature_count
                           ? tn_signature_index_build(&self.index, sweep, sweep->outer, block)
                           : TN_OK;
    if (status == TN_OK) status = inner->run(inner, &self.stage.sink);
    tn_signature_index_free(&self.index);
    TN_TRY(status);

    tn_alone alone = sweep->rules.alone[sweep->outer];
    if (alone == TN_NONE_ALONE) return TN_OK;
    tn_block_cursor cursor = tn_blocks_of(&block->store, 0);
    tn_store_reader reader = tn_store_reader_of(&cursor, sweep->memory);
    reader.filter = alone == TN_MATCHED_ALONE ? TN_MARKED_ROWS : TN_UNMARKED_ROWS;
    self.stage = tn_order_stage(&sweep->emitter->order, emit_alone);
    return reader.op.run(&reader.op, &self.stage.sink);
}

static tn_status join_blocks(tn_sweep *sweep, tn_outer_blocks *blocks) {
    if (tn_outer_blocks_remain(blocks))
        TN_TRY(tn_sweep_make_repeatable(sweep, tn_other(sweep->outer)));
    TN_TRY(tn_sweep_start_emitting(sweep, false));
    for (;;) {
        TN_TRY(join_block(sweep, &blocks->block));
        if (!tn_outer_blocks_remain(blocks)) return TN_OK;
        TN_TRY(tn_outer_blocks_advance(blocks));
    }
}

tn_status tn_sweep_block_nested_loop(tn_sweep *sweep) {
    tn_outer_blocks blocks;
    tn_status status = tn_outer_blocks_open(&blocks, sweep);
    if (status == TN_OK) status = join_blocks(sweep, &blocks);
    tn_outer_blocks_close(&blocks);
    return status;
}
