#include "join/keyed_input.h"

#include "exec/sort/position.h"

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_key_encoder encoder;
    tn_numbering numbering;
    uint64_t most_rows, stored_bytes;
    bool has_null_key;
} keying_worker;

typedef struct {
    tn_stage stage;
    const tn_keyed_input *input;
    bool numbered;
    size_t morsels;
    keying_worker *workers;
    uint64_t *ones; /* the counts of a batch that is folded, and has no weights */
} keying;

static void begin(tn_sink *sink, unsigned worker) {
    keying *self = (keying *)sink;
    tn_numbering_begin(&self->workers[worker].numbering, self->morsels++);
    tn_sink_begin(self->stage.next, worker);
}

static uint64_t stored_bytes(const tn_keyed_input *input, const tn_batch *batch) {
    tn_row_layout layout = tn_join_layout(input->spec, input->side);
    bool sizes_vary = memchr(batch->keys->classes, TN_KEY_LONG, batch->count);
    for (size_t i = 0; i < layout.schema.count; i++)
        sizes_vary |= tn_is_text(layout.schema.fields[i].type);
    if (!sizes_vary) return batch->count * tn_row_stride(layout.fixed_size);
    uint32_t sizes[TN_BATCH_ROWS];
    uint64_t bytes = 0;
    tn_rows_measure(&layout, batch, sizes);
    for (size_t row = 0; row < batch->count; row++) bytes += tn_row_stride(sizes[row]);
    return bytes;
}

static TN_VECTORISED tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    keying *self = (keying *)sink;
    keying_worker *own = &self->workers[worker];
    const tn_keyed_input *input = self->input;
    tn_schema key_schema = tn_join_keys(input->spec, input->side);
    const tn_column *key_columns = batch->columns + input->op.schema.count;
    TN_TRY(
        tn_keys_encode(input->op.ctx, &own->encoder, key_schema, key_columns, batch->count, true));
    for (size_t part = 0; part < key_schema.count; part++)
        if (!input->spec->nulls_equal[part])
            tn_keys_exclude_nulls(&own->encoder, &key_columns[part], batch->count);
    if (input->spec->null_aware)
        own->has_null_key |= memchr(own->encoder.keys.classes, TN_KEY_NULL, batch->count) != NULL;
    tn_batch keyed = {batch->count, batch->columns, .keys = &own->encoder.keys};
    if (input->spec->input_bytes) own->stored_bytes += stored_bytes(input, &keyed);
    if (input->hot_keys) tn_hot_keys_count(input->hot_keys, &keyed, key_schema, key_columns);
    if (self->numbered) {
        if (!tn_number_rows(&own->numbering, batch->count))
            return tn_fail(input->op.ctx, "too many rows to keep in order; use --unordered");
        keyed.positions = own->numbering.positions;
    } else if (input->spec->folds[input->side]) {
        keyed.positions =
            input->spec->is_weighted[input->side] ? batch->columns->values : self->ones;
    }
    own->most_rows = tn_max(own->most_rows, self->numbered ? own->numbering.rows : batch->count);
    return self->stage.next->push(self->stage.next, worker, &keyed);
}

static tn_status run(const tn_operator *op, tn_sink *sink) {
    const tn_keyed_input *input = (const tn_keyed_input *)op;
    const tn_operator *rows = input->spec->inputs[input->side];
    tn_context *ctx = op->ctx;
    const bool folds = input->spec->folds[input->side];
    uint64_t ones[TN_BATCH_ROWS];
    for (size_t row = 0; folds && row < TN_BATCH_ROWS; row++) ones[row] = 1;
    tn_arena arena = {0};
    keying self = {
        .stage = tn_stage_of(push, sink),
        .input = input,
        .numbered = tn_join_layout(input->spec, input->side).has_position && !folds,
        .workers = TN_NEW(ctx, &arena, keying_worker, ctx->limits.threads),
        .ones = ones,
    };
    if (!self.workers) return TN_FAILED;
    self.stage.sink.begin = begin;
    tn_status status = rows->run(rows, &self.stage.sink);
    *input->extent = (tn_input_extent){.morsels = self.morsels};
    for (unsigned i = 0; i < ctx->limits.threads; i++) {
        input->extent->most_rows = tn_max(input->extent->most_rows, self.workers[i].most_rows);
        input->extent->has_null_key |= self.workers[i].has_null_key;
        if (input->spec->input_bytes) *input->spec->input_bytes += self.workers[i].stored_bytes;
        tn_key_encoder_free(ctx, &self.workers[i].encoder);
    }
    tn_arena_free(ctx, &arena);
    return status;
}

tn_keyed_input tn_keyed_input_of(const tn_join_spec *spec, tn_side side, tn_input_extent *extent) {
    tn_keyed_input input = {*spec->inputs[side], spec, side, extent, NULL};
    input.op.run = run;
    input.op.schema = tn_join_payload(spec, side);
    size_t morsels = tn_max(input.op.estimate.morsels, 1);
    *extent =
        (tn_input_extent){morsels, (uint64_t)(input.op.estimate.rows / (double)morsels), false};
    return input;
}

uint64_t tn_position_at(tn_input_extent extent, double fraction) {
    double place = fraction * (double)extent.morsels;
    uint64_t morsel = (uint64_t)place;
    double rows = (double)tn_min(extent.most_rows, UINT32_MAX);
    return tn_position_of(morsel, (uint64_t)((place - (double)morsel) * rows));
}
