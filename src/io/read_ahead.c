#include "io/read_ahead.h"

#define SHARE_OF_MEMORY 64

size_t tn_read_ahead_size(const tn_context *ctx, const tn_input *input) {
    const tn_limits *limits = &ctx->limits;
    const size_t size = TN_CHUNKS_AHEAD * limits->output_size;
    return input->decoder && limits->threads > 1 && size <= limits->memory / SHARE_OF_MEMORY ? size
                                                                                             : 0;
}

void tn_read_ahead_init(tn_read_ahead *self, tn_context *ctx, tn_input *input, size_t chunk_size) {
    *self = (tn_read_ahead){ctx, input, chunk_size, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void tn_read_ahead_destroy(tn_read_ahead *self) {
    for (size_t i = 0; i < TN_CHUNKS_AHEAD; i++) tn_buffer_free(self->ctx, &self->ring[i].bytes);
}

/* Fills the next place in the ring. Returns whether that was the last. */
static bool read_chunk(tn_read_ahead *self) {
    tn_ready_chunk *chunk = &self->ring[self->filled.value % TN_CHUNKS_AHEAD];
    chunk->status = tn_buffer_reserve(self->ctx, &chunk->bytes, self->chunk_size + 1);
    if (chunk->status == TN_OK)
        chunk->status = tn_input_read(self->ctx, self->input, chunk->bytes.data, self->chunk_size,
                                      &chunk->size);
    return chunk->status != TN_OK || chunk->size < self->chunk_size;
}

void tn_read_ahead_tend(tn_read_ahead *self) {
    tn_lock_promptly(&self->lock);
    if (!self->has_reader && self->filled.value - self->taken <= TN_CHUNKS_AHEAD / 2) {
        self->has_reader = true;
        while (!self->has_ended && self->filled.value - self->taken < TN_CHUNKS_AHEAD) {
            pthread_mutex_unlock(&self->lock);
            const bool is_last = read_chunk(self);
            tn_lock_promptly(&self->lock);
            self->has_ended = is_last;
            tn_counter_raise(&self->filled);
        }
        self->has_reader = false;
    }
    pthread_mutex_unlock(&self->lock);
}

/* A reader leaves only a full ring, so whoever sees one and an empty ring may wait for it. */
tn_status tn_read_ahead_take(tn_read_ahead *self, tn_buffer *bytes, size_t *size) {
    tn_lock_promptly(&self->lock);
    if (!self->has_reader && self->filled.value == self->taken) {
        self->has_ended = read_chunk(self);
        tn_counter_raise(&self->filled);
    }
    pthread_mutex_unlock(&self->lock);
    tn_counter_await(&self->filled, self->taken + 1);

    tn_ready_chunk *place = &self->ring[self->taken % TN_CHUNKS_AHEAD];
    const tn_ready_chunk chunk = *place;
    place->bytes = *bytes;
    *bytes = chunk.bytes;
    *size = chunk.size;
    tn_lock_promptly(&self->lock);
    self->taken++;
    pthread_mutex_unlock(&self->lock);
    return chunk.status;
}
