#include "io/compressor.h"

typedef struct {
    tn_buffer plain, packed;
    size_t plain_size, packed_size;
    tn_status status; /* of packing it */
    atomic_bool is_packed;
} block;

struct tn_compressor {
    tn_context *ctx;
    const tn_codec *codec;
    tn_packed_taker *take;
    void *argument;
    tn_codec_digest digest;
    block *ring;
    size_t ring_size;
    uint64_t taken; /* blocks, which are also counted as `filled` and `begun` */
    tn_counter packed;

    pthread_mutex_t lock; /* of what follows */
    uint64_t filled, begun;
    tn_buffer *workspaces; /* those not in use; empty until first used */
    size_t workspace_count;
};

/* One for each worker to pack, and as many to be filled or to wait for their turn. */
static size_t ring_size_for(unsigned threads) { return threads > 1 ? 2 * (size_t)threads : 1; }

size_t tn_compressor_size(const tn_codec *codec, unsigned threads) {
    size_t each_block = TN_CODEC_BLOCK + TN_CODEC_PACKED_BLOCK + 2 * TN_PAGE;
    return ring_size_for(threads) * each_block + threads * (codec->workspace_size() + 2 * TN_PAGE);
}

tn_compressor *tn_compressor_new(tn_context *ctx, const tn_codec *codec, tn_packed_taker *take,
                                 void *argument) {
    const unsigned threads = ctx->limits.threads;
    tn_compressor *self = TN_NEW(ctx, &ctx->arena, tn_compressor, 1);
    block *ring = TN_NEW(ctx, &ctx->arena, block, ring_size_for(threads));
    tn_buffer *workspaces = TN_NEW(ctx, &ctx->arena, tn_buffer, threads);
    if (!self || !ring || !workspaces) return NULL;
    *self = (tn_compressor){.ctx = ctx,
                            .codec = codec,
                            .take = take,
                            .argument = argument,
                            .ring = ring,
                            .ring_size = ring_size_for(threads),
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .workspaces = workspaces,
                            .workspace_count = threads};
    return self;
}

void tn_compressor_destroy(tn_compressor *self) {
    for (block *one = self->ring; one < self->ring + self->ring_size; one++) {
        tn_buffer_free(self->ctx, &one->plain);
        tn_buffer_free(self->ctx, &one->packed);
    }
    while (self->workspace_count)
        tn_buffer_free(self->ctx, &self->workspaces[--self->workspace_count]);
}

static block *block_at(const tn_compressor *self, uint64_t number) {
    return &self->ring[number % self->ring_size];
}

static tn_status pack(const tn_compressor *self, block *one, tn_buffer *workspace) {
    TN_TRY(tn_buffer_reserve(self->ctx, workspace, self->codec->workspace_size()));
    TN_TRY(tn_buffer_reserve(self->ctx, &one->packed, TN_CODEC_PACKED_BLOCK));
    return self->codec->pack(self->ctx, workspace->data,
                             (tn_text){one->plain.data, one->plain_size}, one->packed.data,
                             &one->packed_size);
}

bool tn_compressor_assist(tn_compressor *self) {
    pthread_mutex_lock(&self->lock);
    bool has_work = self->begun < self->filled && self->workspace_count;
    block *one = has_work ? block_at(self, self->begun++) : NULL;
    tn_buffer workspace = has_work ? self->workspaces[--self->workspace_count] : (tn_buffer){0};
    pthread_mutex_unlock(&self->lock);
    if (!has_work) return false;

    one->status = pack(self, one, &workspace);
    pthread_mutex_lock(&self->lock);
    self->workspaces[self->workspace_count++] = workspace;
    pthread_mutex_unlock(&self->lock);
    one->is_packed = true;
    tn_counter_raise(&self->packed);
    return true;
}

/* Passes on the packed blocks that are due, and sees to it that at most `most` are left. */
static tn_status take_packed(tn_compressor *self, size_t most) {
    while (self->taken < self->filled) {
        block *due = block_at(self, self->taken);
        uint64_t seen = self->packed.value;
        if (!due->is_packed) {
            if (self->filled - self->taken <= most) break;
            if (!tn_compressor_assist(self)) tn_counter_await(&self->packed, seen + 1);
            continue;
        }
        TN_TRY(due->status);
        if (!self->taken++) TN_TRY(self->take(self->argument, self->codec->header));
        due->is_packed = false;
        due->plain_size = 0;
        TN_TRY(self->take(self->argument, (tn_text){due->packed.data, due->packed_size}));
    }
    return TN_OK;
}

static tn_status end_block(tn_compressor *self, size_t most_left) {
    const block *one = block_at(self, self->filled);
    if (self->codec->sum_up)
        TN_TRY(self->codec->sum_up(self->ctx, &self->digest,
                                   (tn_text){one->plain.data, one->plain_size}));
    pthread_mutex_lock(&self->lock);
    self->filled++;
    pthread_mutex_unlock(&self->lock);
    return take_packed(self, most_left);
}

tn_status tn_compressor_add(tn_compressor *self, tn_text bytes) {
    while (bytes.size) {
        block *one = block_at(self, self->filled);
        TN_TRY(tn_buffer_reserve(self->ctx, &one->plain, TN_CODEC_BLOCK));
        size_t size = tn_min(bytes.size, TN_CODEC_BLOCK - one->plain_size);
        memcpy(one->plain.data + one->plain_size, bytes.data, size);
        one->plain_size += size;
        bytes = tn_text_after(bytes, size);
        if (one->plain_size == TN_CODEC_BLOCK) TN_TRY(end_block(self, self->ring_size - 1));
    }
    return TN_OK;
}

static tn_status pack_the_rest(void *argument, unsigned worker) {
    (void)worker;
    while (tn_compressor_assist(argument)) continue;
    return TN_OK;
}

/* The last block is packed even if it is empty, so that there always is one. */
tn_status tn_compressor_finish(tn_compressor *self) {
    TN_TRY(tn_buffer_reserve(self->ctx, &block_at(self, self->filled)->plain, 1));
    TN_TRY(end_block(self, self->ring_size));
    TN_TRY(tn_parallel(self->ctx, self->filled - self->begun, pack_the_rest, self));
    TN_TRY(take_packed(self, 0));
    if (!self->codec->write_trailer) return TN_OK;
    char trailer[TN_CODEC_TRAILER], *end = self->codec->write_trailer(trailer, self->digest);
    return self->take(self->argument, (tn_text){trailer, (size_t)(end - trailer)});
}
