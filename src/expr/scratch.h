/* scratch.h: memory for what is computed from one batch.
 * After the first few batches it is one block, and using it allocates nothing. */
#ifndef TN_SCRATCH_H
#define TN_SCRATCH_H

#include "base/context.h"

/* Zeroed but for `ctx`, it is empty. */
typedef struct {
    tn_context *ctx;
    tn_arena blocks;
    char *block; /* the newest */
    size_t used, capacity;
    size_t total; /* the capacity of all blocks */
    size_t first_capacity;
} tn_scratch;

TN_CHECKED tn_status tn_scratch_grow(tn_scratch *scratch, size_t size);
void tn_scratch_reset(tn_scratch *scratch);
void tn_scratch_free(tn_scratch *scratch);

/* Room for `size` bytes, followed by slack, which the next call gives out again unless it is kept.
 * NULL if memory ran out. */
static inline char *tn_scratch_room(tn_scratch *scratch, size_t size) {
    if (TN_UNLIKELY(scratch->used + size >= scratch->capacity) &&
        tn_scratch_grow(scratch, size) != TN_OK)
        return NULL;
    return scratch->block + scratch->used;
}

/* Keeps what was written to the room, up to `end`. */
static inline tn_text tn_scratch_keep(tn_scratch *scratch, const char *end) {
    const char *start = scratch->block + scratch->used;
    scratch->used += (size_t)(end - start);
    return (tn_text){start, (size_t)(end - start)};
}

/* Aligned for any value. NULL if memory ran out. */
static inline void *tn_scratch_take(tn_scratch *scratch, size_t size) {
    scratch->used = tn_round_up(scratch->used, sizeof(int64_t));
    char *room = tn_scratch_room(scratch, size);
    if (room) scratch->used += size;
    return room;
}

typedef struct {
    const char *block;
    size_t used;
} tn_scratch_mark;

static inline tn_scratch_mark tn_scratch_now(const tn_scratch *scratch) {
    return (tn_scratch_mark){scratch->block, scratch->used};
}

/* Ends all that was taken since `mark`. */
static inline void tn_scratch_rewind(tn_scratch *scratch, tn_scratch_mark mark) {
    scratch->used = mark.block == scratch->block ? mark.used : 0;
}

#endif
