/* index_join.c: the index nested loop. Each outer row's partners are looked up in a B+ tree.
 * - An index from a file is tried with all the outer's keys before a row is emitted. If a page that
 *   they need is damaged, nothing has to be taken back, and hashing or a temporary tree does the
 *   work.
 * - A tree only proposes rows: their keys are compared when they have been read. */
#include "exec/tree/builder.h"
#include "join/index/lookup.h"

/* More cached pages than this are seldom met again before they are replaced. */
#define MOST_CACHED (32 * TN_MIB)
#define VISITS_WORTH_CACHING 8
#define FEW_LEAVES 16

typedef struct {
    tn_stage stage;
    tn_sweep *sweep;
    tn_lookup_plan plan;
    tn_lookup *lookups;
    tn_arena arena;
    tn_inner inner;
    tn_spill_file copy, tree_file;
    tn_tree temporary;
} index_join;

static tn_status check_batch(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    index_join *self = (index_join *)sink;
    return tn_lookup_check(&self->lookups[worker], &self->plan, batch);
}

static tn_status join_batch(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    index_join *self = (index_join *)sink;
    return tn_lookup_join(&self->lookups[worker], &self->plan, worker, batch);
}

static tn_status run_outer(index_join *self, tn_stage stage) {
    const tn_operator *outer = self->sweep->inputs[self->sweep->outer];
    self->stage = stage;
    return outer->run(outer, &self->stage.sink);
}

static void use_tree(index_join *self, const tn_tree *tree, const size_t *keys, size_t key_count) {
    const tn_sweep *sweep = self->sweep;
    size_t memory = tn_min(sweep->memory / 4 / sweep->ctx->limits.threads, MOST_CACHED);
    /* Fresh memory costs more than reading a leaf again, unless that would happen often. */
    if (sweep->inputs[sweep->outer]->estimate.rows < VISITS_WORTH_CACHING * (double)tree->pages)
        memory = tn_min(memory, (tn_tree_upper_pages(tree) + FEW_LEAVES) * TN_TREE_PAGE);
    self->plan = (tn_lookup_plan){&self->inner, tree, keys, key_count, memory};
}

static void free_lookups(index_join *self) {
    tn_context *ctx = self->sweep->ctx;
    for (unsigned i = 0; self->lookups && i < ctx->limits.threads; i++) {
        tn_lookup_free(ctx, &self->lookups[i]);
        memset(&self->lookups[i], 0, sizeof *self->lookups);
    }
}

/* Leaves the plan without a tree if the index will not do. */
static tn_status try_index(index_join *self, tn_index *index) {
    tn_sweep *sweep = self->sweep;
    const tn_tree *tree;
    TN_TRY(index->load(index, sweep->memory, &tree));
    if (!tree) return TN_OK;
    if (sweep->rules.takes_first && sweep->join->index_key_count < tree->column_count)
        return TN_OK; /* its rows would not come first to last */
    use_tree(self, tree, sweep->join->index_keys, sweep->join->index_key_count);
    if (index->is_temporary) return TN_OK;
    TN_TRY(tn_sweep_make_repeatable(sweep, sweep->outer));
    tn_status status = run_outer(self, (tn_stage){.sink = {.push = check_batch}});
    if (status != TN_STOP) return status;
    tn_remark(sweep->ctx, "the index %s is damaged; scanning instead (tenon index builds it again)",
              index->name);
    free_lookups(self);
    self->plan.tree = NULL;
    return TN_OK;
}

static tn_status build_tree(index_join *self) {
    static const size_t in_order[TN_TREE_COLUMNS] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                     8, 9, 10, 11, 12, 13, 14, 15};
    tn_sweep_stats *stats = self->sweep->join->stats;
    tn_tree_source source = {tn_inner_places(&self->inner), self->sweep->memory,
                             &stats->sorts[self->inner.side]};
    if (!source.places) return TN_FAILED;
    TN_TRY(tn_tree_build_temporary(source, &self->tree_file, &self->temporary));
    stats->traffic.written += self->temporary.pages * TN_TREE_PAGE;
    tn_sweep_note_memory(self->sweep, source.stats->peak_memory);
    use_tree(self, &self->temporary, in_order, self->temporary.column_count);
    return TN_OK;
}

static tn_status join(index_join *self) {
    tn_sweep *sweep = self->sweep;
    tn_context *ctx = sweep->ctx;
    if (!(self->lookups = TN_NEW(ctx, &self->arena, tn_lookup, ctx->limits.threads)))
        return TN_FAILED;
    if (sweep->join->index && !sweep->is_second && self->inner.seekable) {
        TN_TRY(try_index(self, sweep->join->index));
        sweep->join->stats->fell_back |= !self->plan.tree;
        if (!self->plan.tree && tn_sweep_give_way(sweep)) return TN_OK;
    }
    if (!self->plan.tree) TN_TRY(build_tree(self));
    /* The rows under a prefix of the key lie by its other columns, not by their places. */
    const bool partners_in_order =
        self->plan.key_count == self->plan.tree->column_count || !sweep->rules.pairs;
    TN_TRY(tn_sweep_start_emitting(sweep, partners_in_order));
    return run_outer(self, tn_order_stage(&sweep->emitter->order, join_batch));
}

tn_status tn_sweep_index(tn_sweep *sweep) {
    index_join self = {.sweep = sweep, .copy = TN_SPILL_FILE_INIT, .tree_file = TN_SPILL_FILE_INIT};
    self.inner = tn_inner_of(sweep, &self.copy);
    tn_status status = join(&self);
    free_lookups(&self);
    tn_spill_close(&self.copy);
    tn_spill_close(&self.tree_file);
    tn_arena_free(sweep->ctx, &self.arena);
    return status;
}
