#include "join/hash/round.h"

#include "base/estimated_size.h"
#include "join/hash/memo.h"
#include "join/hash/partners.h"

static tn_store_settings store_settings(tn_round *round, tn_side side) {
    return (tn_store_settings){
        .layout = &round->settings.emitter->layouts[side],
        .pool = &round->pool,
        .partition_count = round->layout.shape.partitions,
        .limit = round->layout.limit,
        .traffic = &round->settings.stats->traffic,
    };
}

tn_status tn_round_init(tn_context *ctx, tn_round *round, tn_round_settings settings) {
    tn_round_layout layout =
        tn_round_layout_for(ctx, settings.memory, settings.load, settings.depth == 0);
    if (settings.spills_all) layout.shape.partitions = tn_max(layout.shape.partitions, 2);
    *round = (tn_round){
        .ctx = ctx,
        .settings = settings,
        .layout = layout,
        .partitioner = tn_partitioner_for(ctx, settings.depth, layout.shape.partitions),
        .pool = tn_block_pool_of(
            ctx, layout.shape.block_size,
            settings.load.is_guess ? 0 : tn_estimated_size(settings.load.bytes), layout.limit),
    };
    tn_store_settings build = store_settings(round, settings.build_side);
    build.row_overhead = TN_TABLE_ROW_OVERHEAD;
    build.never_spills = settings.is_piece;
    if (settings.is_piece) build.limit -= build.limit / 4; /* workers finish what they have read */
    if (layout.filter_bytes) {
        tn_bloom_init(ctx, &round->bloom, layout.filter_bytes, layout.shape.partitions);
        build.on_spill = tn_bloom_add;
        build.observer = &round->bloom;
    }
    TN_TRY(tn_store_init(ctx, tn_round_build_store(round), build));
    return settings.spills_all ? tn_store_spill_all(tn_round_build_store(round)) : TN_OK;
}

void tn_round_free_memory(tn_round *round) {
    tn_partners_free(round->partners);
    round->partners = NULL;
    tn_buffer_free(round->ctx, &round->shortcut.entries);
    tn_hash_table_destroy(&round->table);
    tn_bloom_destroy(&round->bloom);
    tn_bloom_destroy(&round->sieve);
    tn_store_drop_resident(tn_round_build_store(round));
    tn_block_pool_empty(&round->pool);
}

void tn_round_destroy(tn_round *round) {
    tn_round_free_memory(round);
    tn_store_destroy(&round->stores[TN_LEFT]);
    tn_store_destroy(&round->stores[TN_RIGHT]);
}

size_t tn_round_memory(const tn_round *round) {
    return round->pool.bytes + round->stores[round->settings.build_side].long_row_bytes +
           round->table.bytes + round->shortcut.entries.capacity + round->bloom.words.capacity +
           (round->partners ? tn_partners_bytes(round->partners) : 0);
}

tn_load tn_round_load(const tn_round *round, tn_side side, size_t first, size_t end) {
    tn_load load = {0};
    for (size_t i = first; i < end; i++) {
        load.rows += (double)round->stores[side].partitions[i].rows;
        load.bytes += (double)round->stores[side].partitions[i].bytes;
    }
    return load;
}

static TN_VECTORISED void find_partitions(const tn_round *round, const tn_batch *batch,
                                          uint16_t *partitions) {
    const tn_partitioner partitioner = round->partitioner;
    const uint64_t *hashes = batch->keys->hashes;
    TN_EACH_IN_BATCH(row, batch->count,
                     partitions[row] = (uint16_t)tn_partition_of(partitioner, hashes[row]));
}

/* Where one row for each key will do, a side sheds most of a hot key's rows each time that it is
 * stored, unless they are to be counted. */
static tn_status store_rows(tn_round *round, tn_side side, unsigned worker, const tn_batch *batch,
                            tn_selection *selection, const uint16_t *partitions) {
    tn_batch stored = *batch;
    uint64_t counts[TN_BATCH_ROWS];
    if (round->settings.rules.folds[side]) {
        stored.positions = memcpy(counts, batch->positions, batch->count * sizeof *counts);
        tn_keys_fold_repeats(batch->keys, counts, selection);
    } else if (tn_one_row_per_key_matters(round->settings.rules, side) &&
               !tn_hits_are_wanted(round->settings.stats->listener)) {
        tn_keys_drop_repeats(batch->keys, batch->positions, selection);
    }
    return tn_store_add(&round->stores[side], worker, &stored, selection, partitions);
}

typedef struct {
    tn_stage stage;
    tn_round *round;
    tn_join_rules rules;
    tn_bloom_trial *trials; /* by worker */
    tn_match_memo *memos;   /* likewise, unless some partitions are spilled */
    tn_key_range *range;    /* if not NULL, that of the build keys is wanted */
} round_stage;

static tn_status note_keys(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    (void)worker;
    return tn_bloom_add_keys(&((round_stage *)sink)->round->sieve, batch->keys, batch->count);
}

tn_status tn_round_sift(tn_round *round, const tn_operator *probe) {
    size_t bytes = tn_bloom_size_for(probe->estimate.rows, round->settings.memory / 4);
    if (!bytes) return TN_OK;
    tn_bloom_init(round->ctx, &round->sieve, bytes, 1);
    round_stage stage = {.stage = {.sink = {.push = note_keys}}, .round = round};
    return probe->run(probe, &stage.stage.sink);
}

static tn_status build(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    tn_round *round = ((round_stage *)sink)->round;
    tn_side side = round->settings.build_side;
    tn_key_range *range = ((round_stage *)sink)->range;
    if (range) tn_key_range_widen(range, batch->keys, batch->count);
    uint16_t partitions[TN_BATCH_ROWS];
    find_partitions(round, batch, partitions);
    tn_selection kept;
    tn_select_all(&kept, batch->count);
    if (round->settings.rules.alone[side] != TN_UNMATCHED_ALONE &&
        memchr(batch->keys->classes, TN_KEY_NULL, batch->count))
        tn_keys_drop_nulls(batch->keys, &kept);
    if (round->sieve.exists) tn_bloom_sift(&round->sieve, &(tn_bloom_trial){0}, batch->keys, &kept);
    return store_rows(round, side, worker, batch, &kept, partitions);
}

/* Rows that have been spilled come back in any order. */
static tn_repeats repeats_for(const tn_round_settings *settings) {
    const tn_join_rules rules = settings->rules;
    if (rules.folds[settings->build_side]) return TN_FOLD_REPEATS;
    if (tn_one_row_per_key_matters(rules, settings->build_side) ||
        (rules.takes_first && !rules.has_residual))
        return tn_hits_are_wanted(settings->stats->listener) ? TN_COUNT_REPEATS : TN_DROP_REPEATS;
    if (!rules.pairs && rules.alone[settings->build_side] == TN_NONE_ALONE &&
        !tn_hits_are_wanted(settings->stats->listener))
        return TN_THIN_REPEATS;
    return rules.takes_first && settings->depth ? TN_SORT_REPEATS : TN_LIST_REPEATS;
}

tn_status tn_round_build(tn_round *round, const tn_operator *input) {
    const tn_round_settings *settings = &round->settings;
    tn_row_store *store = tn_round_build_store(round);
    tn_key_range range = TN_NO_KEY_RANGE;
    round_stage stage = {.stage = {.sink = {.push = build}},
                         .round = round,
                         .range = tn_partners_suit(settings) ? &range : NULL};
    TN_TRY(input->run(input, &stage.stage.sink));
    TN_TRY(tn_store_finish(store));
    if (stage.range) TN_TRY(tn_partners_make(round, &range));
    if (!round->partners) TN_TRY(tn_hash_table_build(&round->table, store, repeats_for(settings)));

    tn_hash_stats *stats = settings->stats;
    stats->batches += store->spilled_count < store->settings.partition_count;
    stats->buckets = tn_max(stats->buckets, round->partners ? tn_partners_places(round->partners)
                                                            : round->table.bucket_count);
    stats->peak_memory = tn_max(stats->peak_memory, tn_round_memory(round));
    if (settings->histogram) tn_hash_table_tally(&round->table, settings->histogram);
    return TN_OK;
}

/* Spills the rows that might match a spilled build row, and leaves the others in `tried`. */
static tn_status spill_probe_rows(round_stage *self, unsigned worker, const tn_batch *batch,
                                  const uint16_t *partitions, tn_selection *tried) {
    tn_round *round = self->round;
    const tn_partition *about = tn_round_build_store(round)->partitions;
    bool spills[TN_BATCH_ROWS];
    tn_selection spilled;
    size_t count = 0, kept = 0;
    for (size_t row = 0; row < batch->count; row++) {
        spills[row] = about[partitions[row]].spilled & (batch->keys->classes[row] != TN_KEY_NULL);
        spilled.rows[count] = (uint16_t)row;
        count += spills[row];
    }
    spilled.count = count;
    if (round->bloom.exists && !tn_bloom_is_paused(&self->trials[worker], count))
        tn_bloom_filter(&round->bloom, &self->trials[worker], batch->keys, partitions, &spilled,
                        spills);
    for (size_t row = count = 0; row < batch->count; row++) {
        spilled.rows[count] = tried->rows[kept] = (uint16_t)row;
        count += spills[row];
        kept += !spills[row];
    }
    spilled.count = count;
    tried->count = kept;
    return store_rows(round, tn_other(round->settings.build_side), worker, batch, &spilled,
                      partitions);
}

static tn_status probe(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    round_stage *self = (round_stage *)sink;
    tn_round *round = self->round;
    if (round->partners) return tn_partners_join(round->partners, worker, batch);
    uint16_t partitions[TN_BATCH_ROWS];
    find_partitions(round, batch, partitions);
    tn_matches matches;
    if (tn_round_has_spilled(round))
        TN_TRY(spill_probe_rows(self, worker, batch, partitions, &matches.tried));
    else
        tn_select_all(&matches.tried, batch->count);
    if (round->drops_null_keys) tn_keys_drop_nulls(batch->keys, &matches.tried);
    if (self->memos && batch->keys->coding && matches.tried.count == batch->count)
        TN_TRY(
            tn_memo_probe(&self->memos[worker], &round->table, batch->keys, partitions, &matches));
    else if (!tn_shortcut_probe(&round->shortcut, batch, &matches))
        tn_hash_table_probe(&round->table, batch->keys, partitions, &matches);
    if (round->hits.listener)
        TN_TRY(tn_hits_count(&round->hits, worker, batch->keys, partitions, &matches));
    return tn_emit_matches(round->settings.emitter, worker, self->rules,
                           tn_other(round->settings.build_side), batch, &matches);
}

static tn_status probe_resident(round_stage *stage, const tn_operator *input) {
    tn_round *round = stage->round;
    tn_context *ctx = round->ctx;
    TN_TRY(tn_shortcut_build(&round->shortcut, &round->table, input->estimate.rows));
    tn_arena arena = {0};
    if (!(stage->memos = TN_NEW(ctx, &arena, tn_match_memo, ctx->limits.threads))) return TN_FAILED;
    tn_status status = input->run(input, &stage->stage.sink);
    for (unsigned i = 0; i < ctx->limits.threads; i++)
        tn_buffer_free(ctx, &stage->memos[i].matches);
    tn_arena_free(ctx, &arena);
    return status;
}

static tn_status run_probe(tn_round *round, const tn_operator *input, tn_join_rules rules) {
    round_stage stage = {tn_order_stage(&round->settings.emitter->order, probe), round,
                         .rules = rules};
    if (round->partners) return input->run(input, &stage.stage.sink);
    if (!tn_round_has_spilled(round)) return probe_resident(&stage, input);

    /* The probe side writes through the blocks that the build side has just finished with. */
    tn_context *ctx = round->ctx;
    tn_side side = tn_other(round->settings.build_side);
    tn_row_store *store = &round->stores[side];
    TN_TRY(tn_store_init(ctx, store, store_settings(round, side)));
    TN_TRY(tn_store_spill_all(store));
    stage.trials = TN_NEW(ctx, &store->arena, tn_bloom_trial, ctx->limits.threads);
    if (!stage.trials) return TN_FAILED;
    TN_TRY(input->run(input, &stage.stage.sink));
    tn_hash_stats *stats = round->settings.stats;
    for (unsigned i = 0; i < ctx->limits.threads; i++) {
        stats->filter_tested += stage.trials[i].tested;
        stats->filter_rejected += stage.trials[i].rejected;
        stats->filter_untested += stage.trials[i].untested;
    }
    stats->peak_memory = tn_max(stats->peak_memory, tn_round_memory(round));
    return tn_store_finish(store);
}

tn_status tn_round_probe(tn_round *round, const tn_operator *input, tn_join_rules rules) {
    tn_hit_listener *listener = round->was_probed ? NULL : round->settings.stats->listener;
    round->was_probed = true;
    const bool has_folded_probes = round->settings.depth && (rules.folds[0] || rules.folds[1]);
    if (round->settings.is_piece || has_folded_probes) tn_spoil_hits(listener);
    tn_status status = tn_hits_begin(&round->hits, listener, &round->table);
    if (status == TN_OK) status = run_probe(round, input, rules);
    return tn_hits_end(&round->hits, round->settings.build_side, status);
}

static tn_status emit_alone(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    const tn_round_settings *settings = &((round_stage *)sink)->round->settings;
    return tn_emit_alone(settings->emitter, worker, settings->build_side, batch, NULL);
}

tn_status tn_round_emit_build_rows(tn_round *round) {
    const tn_round_settings *settings = &round->settings;
    tn_alone alone = settings->rules.alone[settings->build_side];
    if (alone == TN_NONE_ALONE) return TN_OK;
    tn_block_cursor cursor =
        tn_block_cursor_of(tn_round_build_store(round), 0, round->layout.shape.partitions, false);
    tn_store_reader reader = tn_store_reader_of(&cursor, settings->memory);
    reader.filter = alone == TN_MATCHED_ALONE ? TN_MARKED_ROWS : TN_UNMARKED_ROWS;
    round_stage stage = {.stage = tn_order_stage(&settings->emitter->order, emit_alone),
                         .round = round};
    return reader.op.run(&reader.op, &stage.stage.sink);
}
