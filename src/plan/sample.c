/* Two small samples of large inputs have almost no keys in common. So the side with fewer rows
 * gives a fixed number of keys and the other a fixed share of its rows, and the estimate resolves
 * about a sixtieth of the smaller side's rows whatever the sizes. */
#include "plan/sample.h"

#include "exec/scan.h"

#define HELD_KEYS 16384
#define SLOTS (2 * HELD_KEYS)
#define STREAMED_SHARE 256
#define LEAST_BYTES (64 * TN_KIB)
#define MOST_BYTES (32 * TN_MIB)

typedef struct {
    uint32_t fingerprint, rows;
} slot;

typedef struct {
    tn_sink sink;
    tn_context *ctx;
    const tn_relation *join;
    tn_schema schema;
    bool holding;
    size_t held_keys;
    double rows[2], pairs; /* in the samples: streamed, held */
    tn_key_encoder encoder;
    slot slots[SLOTS];
} sampler;

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    (void)worker;
    sampler *self = (sampler *)sink;
    if (self->holding && self->held_keys > SLOTS * 3 / 4) return TN_OK;
    TN_TRY(tn_keys_encode(self->ctx, &self->encoder, self->schema, batch->columns, batch->count,
                          self->join->nulls_equal));
    self->rows[self->holding] += (double)batch->count;
    for (size_t row = 0; row < batch->count; row++) {
        if (self->encoder.keys.classes[row] == TN_KEY_NULL) continue;
        uint64_t hash = self->encoder.keys.hashes[row];
        uint32_t fingerprint = (uint32_t)(hash >> 32);
        slot *at = &self->slots[hash % SLOTS];
        while (at->rows && at->fingerprint != fingerprint)
            at = &self->slots[(at - self->slots + 1) % SLOTS];
        if (self->holding) {
            self->held_keys += !at->rows;
            *at = (slot){fingerprint, at->rows + 1};
        } else {
            self->pairs += at->rows;
        }
    }
    return TN_OK;
}

static tn_status take_sample(sampler *self, tn_side side, double bytes) {
    tn_context *ctx = self->ctx;
    const tn_relation *join = self->join;
    tn_table *table = join->inputs[side]->table;
    tn_scan_column *keys = TN_NEW(ctx, &ctx->arena, tn_scan_column, join->key_count);
    if (!keys) return TN_FAILED;
    for (size_t i = 0; i < join->key_count; i++)
        keys[i] = (tn_scan_column){TN_AS_VALUE, join->keys[side][i], 1};
    tn_scan *scan = tn_scan_new(ctx, table, keys, join->key_count);
    if (!scan) return TN_FAILED;
    scan->spec.sample_bytes = tn_clamp((size_t)bytes, LEAST_BYTES, MOST_BYTES);
    self->schema = scan->op.schema;
    return scan->op.run(&scan->op, &self->sink);
}

tn_status tn_sample_pairs(tn_context *ctx, const tn_relation *join, double *pairs) {
    const tn_table *tables[2] = {join->inputs[TN_LEFT]->table, join->inputs[TN_RIGHT]->table};
    if (!tables[0] || !tables[1] || !tables[0]->can_be_sampled || !tables[1]->can_be_sampled)
        return TN_OK;
    if (tables[0]->bytes + tables[1]->bytes < LEAST_BYTES) return TN_OK; /* no plan is slow */
    tn_side held = tables[TN_LEFT]->rows < tables[TN_RIGHT]->rows ? TN_LEFT : TN_RIGHT;
    const tn_table *few = tables[held], *many = tables[tn_other(held)];
    if (few->rows == 0) return TN_OK;

    tn_arena arena = {0};
    sampler *self = TN_NEW(ctx, &arena, sampler, 1);
    if (!self) return TN_FAILED;
    self->sink.push = push;
    self->ctx = ctx;
    self->join = join;
    self->holding = true;
    tn_status status = take_sample(self, held, HELD_KEYS * few->bytes / few->rows);
    self->holding = false;
    if (status == TN_OK) status = take_sample(self, tn_other(held), many->bytes / STREAMED_SHARE);
    if (self->rows[false] > 0 && self->rows[true] > 0)
        *pairs = self->pairs * (few->rows / self->rows[true]) * (many->rows / self->rows[false]);
    tn_key_encoder_free(ctx, &self->encoder);
    tn_arena_free(ctx, &arena);
    return status;
}
