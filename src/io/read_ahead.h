/* read_ahead.h: unpacks a stream a few chunks before they are claimed.
 * A decoder that moves from core to core leaves its window in the wrong cache, and runs at half its
 * speed. So a worker that finds few chunks ready becomes the reader, and stays so until the others
 * fall behind: for good, if unpacking is the slower part. */
#ifndef TN_READ_AHEAD_H
#define TN_READ_AHEAD_H

#include "io/input.h"

#define TN_CHUNKS_AHEAD 4

typedef struct {
    tn_buffer bytes; /* with room for one more */
    size_t size;     /* below a chunk's only at the end */
    tn_status status;
} tn_ready_chunk;

typedef struct {
    tn_context *ctx;
    tn_input *input;
    size_t chunk_size;
    tn_ready_chunk ring[TN_CHUNKS_AHEAD];
    pthread_mutex_t lock; /* of what follows */
    tn_counter filled;
    uint64_t taken;
    bool has_reader, has_ended;
} tn_read_ahead;

/* The memory that this takes for an input; 0 if it is of no use, or cannot be spared. */
size_t tn_read_ahead_size(const tn_context *ctx, const tn_input *input);

void tn_read_ahead_init(tn_read_ahead *self, tn_context *ctx, tn_input *input, size_t chunk_size);
void tn_read_ahead_destroy(tn_read_ahead *self);

/* From any worker that holds up no other. It may be kept for long. */
void tn_read_ahead_tend(tn_read_ahead *self);

/* One worker at a time, up to the last chunk or a failure: gives the next in exchange for `bytes`.
 */
TN_CHECKED tn_status tn_read_ahead_take(tn_read_ahead *self, tn_buffer *bytes, size_t *size);

#endif
