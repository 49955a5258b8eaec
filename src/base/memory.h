/* memory.h: every allocation of a query, charged to its budget.
 * - Operators keep within their own share by spilling. The budget is the last line: an allocation
 *   that would pass it fails with a message.
 * - Large buffers are mapped, so that freeing them really lowers the resident size. */
#ifndef TN_MEMORY_H
#define TN_MEMORY_H

#include "base/pages.h"

#include <pthread.h>
#include <stdatomic.h>

/* Aligned to a cache line, and followed by TN_SLACK bytes. Zeroed, it is empty. */
typedef struct {
    char *data;
    size_t capacity;
} tn_buffer;

typedef struct {
    pthread_mutex_t lock;
    size_t limit, used, peak;
    atomic_size_t refusals; /* by the budget or the system, which tells them from other failures */
    /* Freed mappings, still charged, kept so that the next phase need not fault their pages in
     * again. They are given up before anything new is allocated, so they never raise the peak. */
    tn_buffer idle[64];
    size_t idle_count;
    bool keeps_pages; /* those that are given up stay with the process, for its next query */
} tn_budget;

void tn_budget_drop_idle(tn_budget *budget); /* for when no task is running */
void tn_budget_destroy(tn_budget *budget);

/* The bytes in use, without idle ones. For when no task is running. */
size_t tn_budget_live(const tn_budget *budget);

/* For memory that a library takes by itself. */
TN_CHECKED tn_status tn_charge(tn_context *ctx, size_t size);
void tn_refund(tn_context *ctx, size_t size);

/* Makes the capacity at least `size`, keeping the first `keep` bytes. */
TN_CHECKED tn_status tn_buffer_grow(tn_context *ctx, tn_buffer *buffer, size_t size, size_t keep);
void tn_buffer_free(tn_context *ctx, tn_buffer *buffer); /* which may lie in its own bytes */

static inline TN_CHECKED tn_status tn_buffer_reserve(tn_context *ctx, tn_buffer *buffer,
                                                     size_t size) {
    return buffer->data && size <= buffer->capacity ? TN_OK : tn_buffer_grow(ctx, buffer, size, 0);
}

/* Allocations that are freed together. Zeroed, it is empty. One thread uses it at a time. */
typedef struct {
    tn_buffer block; /* the newest; each begins with the one before it */
    size_t used;
} tn_arena;

/* These return NULL, with the context's error set, when memory runs out. */
char *tn_arena_bytes(tn_context *ctx, tn_arena *arena, size_t size);
void *tn_arena_zeroed(tn_context *ctx, tn_arena *arena, size_t size); /* aligned to a cache line */
char *tn_arena_string(tn_context *ctx, tn_arena *arena, tn_text text);
char *tn_arena_printf(tn_context *ctx, tn_arena *arena, const char *format, ...) TN_PRINTF(3, 4);

#define TN_NEW(ctx, arena, type, count)                                                            \
    ((type *)tn_arena_zeroed(ctx, arena, sizeof(type) * (count)))

/* `items`, or a copy in the context's arena, with room for one more. The list was only ever grown
 * by this. */
void *tn_grown(tn_context *ctx, void *items, size_t count, size_t item_size);

/* Ends all allocations, and keeps a block of ordinary size for the next. */
void tn_arena_reset(tn_context *ctx, tn_arena *arena);
void tn_arena_free(tn_context *ctx, tn_arena *arena); /* which may lie in one of its own blocks */

#endif
