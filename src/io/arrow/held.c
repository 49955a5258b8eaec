#include "io/arrow/held.h"

#include <stdlib.h>

static void free_held(tn_shared *shared) {
    tn_arrow_held *held = (tn_arrow_held *)shared;
    for (size_t i = 0; i < held->count; i++) tn_arrow_release(&held->chunks[i]);
    free(held->chunks);
    free(held);
}

tn_arrow_held *tn_arrow_held_new(tn_context *ctx) {
    tn_arrow_held *held = malloc(sizeof *held);
    if (!held) return (void)tn_fail_for_memory(ctx), NULL;
    *held = (tn_arrow_held){.shared = {1, free_held}};
    return held;
}

tn_status tn_arrow_held_add(tn_context *ctx, tn_arrow_held *held, struct ArrowArray *chunk) {
    if (!(held->count & (held->count - 1))) {
        void *grown = realloc(held->chunks, tn_max(2 * held->count, 1) * sizeof *chunk);
        if (!grown) return tn_arrow_release(chunk), tn_fail_for_memory(ctx);
        held->chunks = grown;
    }
    held->longest = tn_max(held->longest, (size_t)chunk->length);
    held->rows += (uint64_t)chunk->length;
    held->chunks[held->count++] = tn_arrow_move(chunk);
    return TN_OK;
}
