#include "join/hash/hash_join.h"

#include "join/hash/pairs.h"
#include "join/hash/trace.h"

#define SIFTED_RATIO 8

/* The state of one run. */
typedef struct {
    const tn_hash_join *join;
    tn_emitter emitter;
    tn_round first;
    tn_keyed_input inputs[2];
    tn_input_extent extents[2];
    tn_hot_keys *hot_keys[2];
    tn_bucket_histogram histogram;
} execution;

tn_load tn_expected_load(const tn_join_spec *spec, tn_side side) {
    tn_estimate estimate = spec->inputs[side]->estimate;
    return (tn_load){estimate.rows, estimate.rows * tn_join_row_size(spec, side),
                     estimate.is_guess};
}

const char *tn_hash_mode_name(tn_hash_mode mode) {
    return (const char *[]){"optimal", "one-pass", "multipass"}[mode];
}

static tn_hindsight look_back(const execution *self, tn_load hot) {
    const tn_hash_join *join = self->join;
    const size_t count = self->first.layout.shape.partitions;
    tn_load build = tn_round_load(&self->first, join->build_side, 0, count);
    tn_load probe = tn_round_load(&self->first, tn_other(join->build_side), 0, count);
    tn_load smaller = tn_load_footprint(probe) < tn_load_footprint(build) ? probe : build;
    return (tn_hindsight){
        join->spec.memory, join->spec.ordered, self->first.settings.load, build, smaller, hot};
}

/* Probing with the left gives rows in order, if no partition is spilled. Otherwise they are sorted,
 * except that a right input which can be read again gives its unmatched rows a second time round.
 */
static tn_status probe_and_emit(execution *self) {
    const tn_hash_join *join = self->join;
    const tn_join_spec *spec = &join->spec;
    tn_round *first = &self->first;
    tn_order *order = &self->emitter.order;
    tn_keyed_input *probe = &self->inputs[tn_other(join->build_side)];
    tn_join_rules rules = first->settings.rules, second_reading = {0};

    bool spilled = tn_round_has_spilled(first);
    bool right_alone = spec->ordered && rules.alone[TN_RIGHT] != TN_NONE_ALONE;
    bool reads_twice = right_alone && !spilled && probe->side == TN_RIGHT && probe->op.repeatable;
    if (reads_twice) {
        second_reading.alone[TN_RIGHT] = rules.alone[TN_RIGHT];
        rules.alone[TN_RIGHT] = TN_NONE_ALONE;
    }
    bool sorted[2] = {spec->ordered && (spilled || probe->side == TN_RIGHT),
                      right_alone && !reads_twice};
    size_t held =
        spilled ? first->settings.memory : tn_min(tn_round_memory(first), first->settings.memory);

    order->direct = !sorted[TN_LEFT];
    tn_progress_enter(&join->op.ctx->progress, spilled ? "partitioning" : "joining");
    TN_TRY(sorted[TN_LEFT] && !spilled
               ? tn_order_prepare_to_place(order, sorted[TN_RIGHT], self->extents,
                                           tn_round_build_store(first), spec->memory - held)
               : tn_order_prepare(order, sorted, self->extents, spec->memory - held));
    TN_TRY(tn_round_probe(first, &probe->op, rules));
    tn_trace_partitions(first);
    order->direct = !spec->ordered;
    TN_TRY(tn_round_emit_build_rows(first));
    TN_TRY(tn_order_settle(order));
    if (reads_twice || order->placement) TN_TRY(tn_order_drain(order, spec->memory - held));
    if (reads_twice) {
        join->stats->probe_was_read_twice = true;
        probe->hot_keys = NULL;
        return tn_round_probe(first, &probe->op, second_reading);
    }

    tn_round_free_memory(first);
    if (spilled) {
        tn_load hot = {0};
        join->stats->mode = TN_ONE_PASS;
        tn_progress_enter(&join->op.ctx->progress, "joining");
        TN_TRY(tn_join_spilled_pairs(first, &hot));
        join->stats->sizes = look_back(self, hot);
    }
    tn_round_destroy(first); /* its files go before the sort's are read */
    TN_TRY(tn_emitter_check(&self->emitter));
    return tn_order_drain(order, spec->memory);
}

static bool needs_its_roles(const tn_hash_join *join) {
    const bool *folds = join->spec.folds;
    return join->spec.takes_first ||
           (folds[join->build_side] && !folds[tn_other(join->build_side)]);
}

/* A first match makes the join hash the right even where the left is far smaller. */
static bool is_worth_sifting(const tn_join_spec *spec) {
    const tn_operator *left = spec->inputs[TN_LEFT], *right = spec->inputs[TN_RIGHT];
    return spec->takes_first && !tn_keeps_untaken_rows(spec) && spec->key_count &&
           left->repeatable && left->estimate.rows * SIFTED_RATIO < right->estimate.rows &&
           right->estimate.morsels > 1;
}

static tn_status execute(execution *self, tn_sink *sink) {
    const tn_hash_join *join = self->join;
    const tn_join_spec *spec = &join->spec;
    tn_context *ctx = join->op.ctx;
    TN_TRY(tn_emitter_init(&self->emitter, spec, &join->op, sink, &join->stats->sort));
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
        self->inputs[side] = tn_keyed_input_of(spec, side, &self->extents[side]);
        if (ctx->trace && !(self->hot_keys[side] = tn_hot_keys_new(ctx, &self->emitter.arena)))
            return TN_FAILED;
        self->inputs[side].hot_keys = self->hot_keys[side];
    }
    tn_load load = tn_expected_load(spec, join->build_side);
    TN_TRY(tn_round_init(ctx, &self->first,
                         (tn_round_settings){
                             .emitter = &self->emitter,
                             .stats = join->stats,
                             .rules = tn_join_rules_of(spec),
                             .build_side = join->build_side,
                             .memory = tn_hash_memory(spec->memory, load, spec->ordered),
                             .load = load,
                             .spills_all = join->grace,
                             .keeps_roles = needs_its_roles(join),
                             .histogram = ctx->trace ? &self->histogram : NULL,
                         }));
    tn_trace_start(&self->first, spec);
    tn_keyed_input left = tn_keyed_input_of(spec, TN_LEFT, &self->extents[TN_LEFT]);
    if (is_worth_sifting(spec)) TN_TRY(tn_round_sift(&self->first, &left.op));
    TN_TRY(tn_round_build(&self->first, &self->inputs[join->build_side].op));
    join->stats->built_at = tn_now();
    if ((join->stats->gave_way = join->give_way && tn_round_has_spilled(&self->first))) {
        tn_spoil_hits(join->stats->listener);
        return TN_OK;
    }
    /* NOT IN is never true if the list holds a NULL, nor of a NULL unless the list is empty. */
    const tn_input_extent *right = &self->extents[TN_RIGHT];
    assert(!spec->null_aware || join->build_side == TN_RIGHT);
    if (spec->null_aware && right->has_null_key) return TN_OK;
    self->first.drops_null_keys = spec->null_aware && right->most_rows > 0;
    if (spec->key_filter && !tn_round_has_spilled(&self->first))
        TN_TRY(tn_key_filter_fill(spec->key_filter, tn_round_build_store(&self->first)));
    TN_TRY(probe_and_emit(self));
    tn_trace_end(ctx, join->stats, &self->histogram, self->hot_keys);
    return TN_OK;
}

static tn_status run(const tn_operator *op, tn_sink *sink) {
    execution self = {.join = (const tn_hash_join *)op};
    tn_status status = execute(&self, sink);
    tn_round_destroy(&self.first);
    tn_emitter_destroy(&self.emitter);
    if (self.join->spec.key_filter) tn_key_filter_empty(self.join->spec.key_filter);
    return status == TN_OK && self.join->stats->gave_way ? self.join->give_way(self.join, sink)
                                                         : status;
}

tn_hash_join *tn_hash_join_new(const tn_join_spec *spec, tn_side build_side, bool grace) {
    tn_context *ctx = spec->inputs[TN_LEFT]->ctx;
    tn_hash_join *join = TN_NEW(ctx, &ctx->arena, tn_hash_join, 1);
    tn_hash_stats *stats = TN_NEW(ctx, &ctx->arena, tn_hash_stats, 1);
    if (!join || !stats) return NULL;
    *join = (tn_hash_join){.spec = *spec, .build_side = build_side, .grace = grace, .stats = stats};
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        join->spec.folds[side] = tn_join_can_fold(spec, side);
    if (tn_join_describe(spec, &join->op) != TN_OK) return NULL;
    join->op.run = run;
    return join;
}
