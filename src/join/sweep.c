#include "join/sweep.h"

#include "exec/table/stored_table.h"

#define COPY_SHARE 16  /* of the memory, for an input that is stored to be read again */
#define TAKEN_SHARE 64 /* for noting which rows were the first match of some row */

/* One run of the join. */
struct tn_sweeping {
    tn_join_spec spec; /* with stored inputs in place of those that cannot be run again */
    tn_emitter emitter;
    tn_keyed_input inputs[2];
    tn_input_extent extents[2];
    tn_table *copies[2];
    tn_table_memory copy_memory;
    bool has_pairs_to_sort; /* later left rows may belong between them */
};

/* Raw cells are stored as the text that they are. */
typedef struct {
    tn_operator op;
    const tn_operator *input;
} retyping;

static tn_status run_retyped(const tn_operator *op, tn_sink *sink) {
    const tn_operator *input = ((const retyping *)op)->input;
    return input->run(input, sink);
}

static tn_status store_input(tn_context *ctx, struct tn_sweeping *state, tn_side side) {
    const tn_operator *input = state->spec.inputs[side];
    const size_t count = input->schema.count;
    tn_table_column *columns = TN_NEW(ctx, &ctx->arena, tn_table_column, count);
    tn_field *fields = TN_NEW(ctx, &ctx->arena, tn_field, count);
    tn_scan_column *scanned = TN_NEW(ctx, &ctx->arena, tn_scan_column, count);
    if (!columns || !fields || !scanned) return TN_FAILED;
    for (size_t i = 0; i < count; i++) {
        tn_type type = input->schema.fields[i].type;
        fields[i] = (tn_field){.type = type == TN_RAW ? TN_TEXT : type, .cells = 1};
        columns[i] = (tn_table_column){.name = "", .type = fields[i].type};
        scanned[i] = (tn_scan_column){TN_AS_VALUE, i, 1};
    }
    retyping retyped = {*input, input};
    retyped.op.run = run_retyped;
    retyped.op.schema.fields = fields;
    TN_TRY(tn_stored_table_new(ctx, "", columns, count, &state->copy_memory, &state->copies[side]));
    TN_TRY(tn_stored_table_insert(state->copies[side], &retyped.op));
    tn_scan *scan = tn_scan_new(ctx, state->copies[side], scanned, count);
    if (!scan) return TN_FAILED;
    scan->op.schema = input->schema;
    state->spec.inputs[side] = &scan->op;
    return TN_OK;
}

tn_status tn_sweep_make_repeatable(tn_sweep *sweep, tn_side side) {
    struct tn_sweeping *state = sweep->state;
    if (state->spec.inputs[side]->repeatable) return TN_OK;
    TN_TRY(store_input(sweep->ctx, state, side));
    state->inputs[side] = tn_keyed_input_of(&state->spec, side, &state->extents[side]);
    return TN_OK;
}

tn_status tn_sweep_start_emitting(tn_sweep *sweep, bool in_order) {
    struct tn_sweeping *state = sweep->state;
    tn_order *order = &state->emitter.order;
    tn_progress_enter(&sweep->ctx->progress, "joining");
    if (sweep->rules.takes_first && !state->emitter.taken.ctx)
        TN_TRY(tn_sweep_note_taken_rows(sweep, sweep->memory / TAKEN_SHARE));
    bool leads[2] = {sweep->rules.pairs, false};
    leads[sweep->outer] |= sweep->rules.alone[sweep->outer] != TN_NONE_ALONE;
    bool mixes = leads[TN_LEFT] && (sweep->outer == TN_RIGHT || state->has_pairs_to_sort);
    order->direct = !state->spec.ordered || (in_order && !mixes);
    if (order->direct) return TN_OK;
    state->has_pairs_to_sort |= leads[TN_LEFT];
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        leads[side] &= !order->sorters[side].store.ctx;
    TN_TRY(tn_order_prepare(order, leads, state->extents, tn_sweep_order_memory(&state->spec)));
    state->emitter.seeks_first =
        sweep->rules.takes_first && sweep->join->algorithm == TN_RANGE_ALGORITHM;
    if (state->emitter.seeks_first) tn_order_keep_firsts(order);
    return TN_OK;
}

size_t tn_sweep_order_memory(const tn_join_spec *spec) {
    return spec->ordered ? spec->memory / 4 : 0;
}

size_t tn_sweep_memory(const tn_join_spec *spec) {
    size_t copies = !spec->inputs[TN_LEFT]->repeatable || !spec->inputs[TN_RIGHT]->repeatable
                        ? spec->memory / COPY_SHARE
                        : 0;
    return spec->memory - tn_sweep_order_memory(spec) - copies;
}

tn_status tn_sweep_note_taken_rows(tn_sweep *sweep, size_t memory) {
    if (!tn_keeps_untaken_rows(&sweep->join->spec)) return TN_OK;
    return tn_taken_rows_init(sweep->ctx, &sweep->emitter->taken, sweep->state->extents[TN_RIGHT],
                              memory);
}

typedef struct {
    tn_stage stage;
    tn_emitter *emitter;
} untaken_sweep;

static tn_status emit_untaken(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    tn_emitter *emitter = ((untaken_sweep *)sink)->emitter;
    tn_selection untaken;
    TN_TRY(tn_taken_rows_select_others(&emitter->taken, batch, &untaken));
    return tn_emit_alone(emitter, worker, TN_RIGHT, batch, &untaken);
}

static tn_status sweep_untaken(tn_sweep *sweep) {
    TN_TRY(tn_sweep_start_emitting(sweep, true));
    untaken_sweep self = {tn_order_stage(&sweep->emitter->order, emit_untaken), sweep->emitter};
    return sweep->inputs[TN_RIGHT]->run(sweep->inputs[TN_RIGHT], &self.stage.sink);
}

static tn_status run_sweep(tn_sweep *sweep, tn_side outer, bool is_second) {
    static tn_status (*const algorithms[])(tn_sweep *) = {
        [TN_MERGE_ALGORITHM] = tn_sweep_merge,
        [TN_NESTED_LOOP_ALGORITHM] = tn_sweep_nested_loop,
        [TN_BLOCK_NESTED_LOOP_ALGORITHM] = tn_sweep_block_nested_loop,
        [TN_INDEX_ALGORITHM] = tn_sweep_index,
        [TN_RANGE_ALGORITHM] = tn_sweep_range,
        [TN_ANY_KEY_ALGORITHM] = tn_sweep_nested_loop,
    };
    sweep->outer = outer;
    sweep->is_second = is_second;
    sweep->rules = tn_join_rules_of(&sweep->state->spec);
    sweep->rules.pairs &= !is_second;
    sweep->rules.alone[tn_other(outer)] = TN_NONE_ALONE;
    if (is_second && tn_keeps_untaken_rows(&sweep->join->spec)) return sweep_untaken(sweep);
    return algorithms[sweep->join->algorithm](sweep);
}

bool tn_sweep_give_way(tn_sweep *sweep) {
    return sweep->has_given_way = sweep->join->may_hash && !sweep->is_second;
}

static tn_status hash_instead(const tn_sweep_join *join, struct tn_sweeping *state, tn_sink *sink) {
    tn_join_spec spec = state->spec;
    if (state->copies[TN_LEFT] || state->copies[TN_RIGHT]) spec.memory -= state->copy_memory.limit;
    const tn_hash_join *hash = tn_hash_join_new(&spec, join->hashed_side, false);
    if (!hash) return TN_FAILED;
    join->stats->hashing = hash->stats;
    return hash->op.run(&hash->op, sink);
}

static tn_status execute(const tn_sweep_join *join, struct tn_sweeping *state, tn_sink *sink) {
    tn_order *order = &state->emitter.order;
    TN_TRY(tn_emitter_init(&state->emitter, &state->spec, &join->op, sink, &join->stats->order));
    tn_sweep sweep = {.ctx = join->op.ctx,
                      .join = join,
                      .emitter = &state->emitter,
                      .memory = tn_sweep_memory(&join->spec),
                      .state = state};
    tn_side inner = tn_other(join->outer);
    bool takes_two = tn_rules_of(join->spec.kind).alone[inner] != TN_NONE_ALONE;
    assert(!takes_two || tn_rules_of(join->spec.kind).pairs);
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
        state->inputs[side] = tn_keyed_input_of(&state->spec, side, &state->extents[side]);
        sweep.inputs[side] = &state->inputs[side].op;
        if (takes_two && (side == inner || !tn_keeps_untaken_rows(&join->spec)))
            TN_TRY(tn_sweep_make_repeatable(&sweep, side));
    }
    TN_TRY(run_sweep(&sweep, join->outer, false));
    if (sweep.has_given_way) return hash_instead(join, state, sink);
    TN_TRY(tn_emitter_check(&state->emitter));
    if (inner == TN_RIGHT) TN_TRY(tn_order_drain(order, sweep.memory));
    if (takes_two) TN_TRY(run_sweep(&sweep, inner, true));
    return tn_order_drain(order, sweep.memory);
}

static tn_status run(const tn_operator *op, tn_sink *sink) {
    const tn_sweep_join *join = (const tn_sweep_join *)op;
    struct tn_sweeping state = {.spec = join->spec,
                                .copy_memory = {.limit = join->spec.memory / COPY_SHARE}};
    tn_status status = execute(join, &state, sink);
    tn_emitter_destroy(&state.emitter);
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        if (state.copies[side]) state.copies[side]->close(state.copies[side]);
    return status;
}

tn_sweep_join *tn_sweep_join_new(const tn_join_spec *spec, tn_algorithm algorithm, tn_side outer) {
    tn_context *ctx = spec->inputs[TN_LEFT]->ctx;
    tn_sweep_join *join = TN_NEW(ctx, &ctx->arena, tn_sweep_join, 1);
    tn_sweep_stats *stats = TN_NEW(ctx, &ctx->arena, tn_sweep_stats, 1);
    if (!join || !stats) return NULL;
    *join = (tn_sweep_join){.spec = *spec, .algorithm = algorithm, .outer = outer, .stats = stats};
    if (tn_join_describe(spec, &join->op) != TN_OK) return NULL;
    join->op.run = run;
    return join;
}
