#include "join/key_filter.h"

#include "expr/program.h"
#include "join/bloom.h"

/* A larger filter would miss the cache as often as the hash table that it stands before. */
#define MOST_BYTES (8 * TN_MIB)

/* A sieve spares reading only where thousands of rows in a row fail, so it must seldom err. */
#define SIEVE_BYTES_PER_KEY 256
#define AMPLE_SIEVE_BYTES (256 * TN_KIB)

static const uint16_t one_partition[TN_BATCH_ROWS];

struct tn_key_filter {
    tn_sieve sieve; /* in use if it has a test */
    tn_context *ctx;
    tn_exprs keys;
    tn_schema schema;
    tn_bloom bloom;
    bool is_filled;
    uint64_t removed;
};

tn_key_filter *tn_key_filter_new(tn_context *ctx, tn_exprs keys) {
    tn_key_filter *filter = TN_NEW(ctx, &ctx->arena, tn_key_filter, 1);
    tn_field *fields = TN_NEW(ctx, &ctx->arena, tn_field, keys.count);
    if (!filter || !fields) return NULL;
    for (size_t i = 0; i < keys.count; i++) fields[i].type = tn_storage_of(keys.items[i]->type);
    *filter = (tn_key_filter){.ctx = ctx, .keys = keys, .schema = {keys.count, fields}};
    return filter;
}

static void test_keys(const tn_sieve *sieve, const tn_keys *keys, size_t count, bool *passes) {
    tn_selection rows;
    tn_select_all(&rows, count);
    bool may_match[TN_BATCH_ROWS];
    tn_bloom_filter(&((const tn_key_filter *)sieve)->bloom, &(tn_bloom_trial){0}, keys,
                    one_partition, &rows, may_match);
    for (size_t row = 0; row < count; row++) passes[row] &= may_match[row];
}

tn_sieve *tn_key_filter_sieve(tn_key_filter *filter) {
    filter->sieve.test = test_keys;
    return &filter->sieve;
}

static tn_status add_block(tn_key_filter *filter, const tn_block *block) {
    tn_sieve *sieve = &filter->sieve;
    for (const tn_row *row = tn_block_first_row(block), *end = tn_block_end(block);
         sieve->test && filter->schema.fields->type == TN_INT64 && row < end;
         row = tn_row_after(row)) {
        if (row->key_class > TN_KEY_SHORT_MAX) continue;
        const int64_t key = (int64_t)tn_short_key_of(filter->ctx, row->hash);
        if (key < sieve->least) sieve->least = key;
        if (key > sieve->most) sieve->most = key;
    }
    return tn_bloom_add(&filter->bloom, 0, block);
}

tn_status tn_key_filter_fill(tn_key_filter *filter, const tn_row_store *store) {
    size_t bytes = tn_bloom_size_for((double)store->resident_rows, SIZE_MAX);
    if (bytes > MOST_BYTES) return TN_OK;
    if (filter->sieve.test) {
        const bool are_integers = filter->schema.fields->type == TN_INT64;
        filter->sieve.least = are_integers ? INT64_MAX : INT64_MIN;
        filter->sieve.most = are_integers ? INT64_MIN : INT64_MAX;
        bytes =
            tn_max(bytes, tn_min(store->resident_rows * SIEVE_BYTES_PER_KEY, AMPLE_SIEVE_BYTES));
    }
    tn_bloom_init(filter->ctx, &filter->bloom, bytes, 1);
    TN_TRY(tn_bloom_add(&filter->bloom, 0, &(tn_block){.size = sizeof(tn_block)}));
    for (size_t partition = 0; partition < store->settings.partition_count; partition++)
        for (unsigned lane = 0; lane < filter->ctx->limits.threads; lane++)
            for (const tn_block *block = tn_store_lane(store, lane, partition)->first; block;
                 block = block->next)
                TN_TRY(add_block(filter, block));
    filter->is_filled = filter->sieve.is_ready = true;
    return TN_OK;
}

void tn_key_filter_empty(tn_key_filter *filter) {
    tn_bloom_destroy(&filter->bloom);
    filter->is_filled = filter->sieve.is_ready = false;
}

tn_exprs tn_key_filter_keys(const tn_key_filter *filter) { return filter->keys; }
uint64_t tn_key_filter_removed(const tn_key_filter *filter) { return filter->removed; }

typedef struct {
    tn_operator op;
    tn_key_filter *filter;
    const tn_operator *input;
    tn_exprs layout;
} application;

typedef struct {
    tn_bloom_trial trial;
    tn_program *program;
    tn_column *keys;
    tn_key_encoder encoder;
    tn_vectors kept;
} filtering_worker;

typedef struct {
    tn_stage stage;
    const application *plan;
    filtering_worker *workers;
} filtering;

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    filtering *self = (filtering *)sink;
    filtering_worker *own = &self->workers[worker];
    const tn_key_filter *filter = self->plan->filter;
    tn_sink *next = self->stage.next;
    if (tn_bloom_is_paused(&own->trial, batch->count)) return next->push(next, worker, batch);
    TN_TRY(tn_program_evaluate(own->program, batch, own->keys));
    TN_TRY(
        tn_keys_encode(filter->ctx, &own->encoder, filter->schema, own->keys, batch->count, false));
    tn_selection rows;
    tn_select_all(&rows, batch->count);
    tn_bloom_sift(&filter->bloom, &own->trial, &own->encoder.keys, &rows);
    const size_t count = rows.count;
    if (count == 0) return TN_OK;
    if (count == batch->count) return next->push(next, worker, batch);
    for (size_t i = 0; i < own->kept.schema.count; i++)
        tn_vectors_gather(&own->kept, i, &batch->columns[i], rows.rows, count);
    return next->push(next, worker, &(tn_batch){.count = count, .columns = own->kept.columns});
}

static tn_status init_worker(const application *plan, tn_arena *arena, filtering_worker *own) {
    tn_context *ctx = plan->op.ctx;
    own->keys = TN_NEW(ctx, arena, tn_column, plan->filter->keys.count);
    if (!own->keys) return TN_FAILED;
    TN_TRY(tn_vectors_init(ctx, arena, &own->kept, plan->op.schema));
    return tn_program_new(ctx, plan->filter->keys, plan->layout, &own->program);
}

static tn_status run(const tn_operator *op, tn_sink *sink) {
    const application *plan = (const application *)op;
    tn_context *ctx = op->ctx;
    if (!plan->filter->is_filled) return plan->input->run(plan->input, sink);
    tn_arena arena = {0};
    filtering self = {tn_stage_of(push, sink), plan,
                      TN_NEW(ctx, &arena, filtering_worker, ctx->limits.threads)};
    if (!self.workers) return TN_FAILED;
    tn_status status = TN_OK;
    for (unsigned i = 0; status == TN_OK && i < ctx->limits.threads; i++)
        status = init_worker(plan, &arena, &self.workers[i]);
    if (status == TN_OK) status = plan->input->run(plan->input, &self.stage.sink);
    for (unsigned i = 0; i < ctx->limits.threads; i++) {
        plan->filter->removed += self.workers[i].trial.rejected;
        tn_program_free(self.workers[i].program);
        tn_key_encoder_free(ctx, &self.workers[i].encoder);
    }
    tn_arena_free(ctx, &arena);
    return status;
}

tn_operator *tn_key_filter_apply(tn_key_filter *filter, const tn_operator *input, tn_exprs layout) {
    application *self = TN_NEW(input->ctx, &input->ctx->arena, application, 1);
    if (!self) return NULL;
    *self = (application){*input, filter, input, layout};
    self->op.run = run;
    return &self->op;
}
