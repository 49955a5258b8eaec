#include "base/context.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef TN_SANITIZED
#define MAP_FROM SIZE_MAX
#else
#define MAP_FROM (32 * TN_KIB)
#endif

#define ARENA_BLOCK (16 * TN_KIB)

static size_t charge_of(tn_buffer buffer) { return buffer.capacity + TN_SLACK; }

static size_t drop_idle(tn_budget *budget) {
    tn_buffer buffer = budget->idle[--budget->idle_count];
    tn_pages_give(buffer.data, charge_of(buffer),
                  budget->keeps_pages ? tn_pages_worth_keeping(budget->limit) : 0);
    budget->used -= charge_of(buffer);
    return charge_of(buffer);
}

/* Charges `size` bytes, or if `idle` is given may hand over a mapping that is charged already. */
static bool charge(tn_budget *budget, size_t size, tn_buffer *idle) {
    for (size_t i = budget->idle_count; idle && size >= MAP_FROM && i-- > 0;) {
        size_t held = charge_of(budget->idle[i]);
        if (held < size || held > size + size / 8) continue;
        *idle = budget->idle[i];
        budget->idle[i] = budget->idle[--budget->idle_count];
        return true;
    }
    while (budget->idle_count && budget->used + size > budget->peak) drop_idle(budget);
    if (size > budget->limit - budget->used) return false;
    budget->used += size;
    budget->peak = tn_max(budget->peak, budget->used);
    return true;
}

static tn_status refuse(tn_context *ctx) {
    ctx->budget.refusals++;
    return tn_fail(ctx,
                   "so many tables or columns, or such long rows, need more than %s of memory; "
                   "raise --memory",
                   tn_size_text(ctx->limits.memory).text);
}

tn_status tn_charge(tn_context *ctx, size_t size) {
    pthread_mutex_lock(&ctx->budget.lock);
    bool charged = charge(&ctx->budget, size, NULL);
    pthread_mutex_unlock(&ctx->budget.lock);
    return charged ? TN_OK : refuse(ctx);
}

void tn_refund(tn_context *ctx, size_t size) {
    pthread_mutex_lock(&ctx->budget.lock);
    ctx->budget.used -= size;
    pthread_mutex_unlock(&ctx->budget.lock);
}

static tn_status allocate(tn_context *ctx, size_t capacity, tn_buffer *buffer) {
    tn_budget *budget = &ctx->budget;
    size_t size = tn_round_up(capacity + TN_SLACK, TN_CACHE_LINE);
    if (size >= MAP_FROM) size = tn_round_up(size, (size_t)getpagesize());
    *buffer = (tn_buffer){.capacity = size - TN_SLACK};

    pthread_mutex_lock(&budget->lock);
    bool charged = charge(budget, size, buffer);
    pthread_mutex_unlock(&budget->lock);
    if (!charged) return refuse(ctx);
    if (!buffer->data)
        buffer->data = size >= MAP_FROM ? tn_pages_take(size) : aligned_alloc(TN_CACHE_LINE, size);
    if (buffer->data) return TN_OK;

    tn_refund(ctx, size);
    budget->refusals++;
    return tn_fail(ctx, "the system has no more memory to give; lower --memory from %s",
                   tn_size_text(ctx->limits.memory).text);
}

tn_status tn_buffer_grow(tn_context *ctx, tn_buffer *buffer, size_t size, size_t keep) {
    if (buffer->data && size <= buffer->capacity) return TN_OK;
    size = tn_max(size, buffer->capacity + buffer->capacity / 4);
    if (!keep) tn_buffer_free(ctx, buffer);
    tn_buffer grown;
    TN_TRY(allocate(ctx, size, &grown));
    if (buffer->data) memcpy(grown.data, buffer->data, keep);
    tn_buffer_free(ctx, buffer);
    *buffer = grown;
    return TN_OK;
}

void tn_buffer_free(tn_context *ctx, tn_buffer *buffer) {
    const tn_buffer freed = *buffer;
    if (!freed.data) return;
    *buffer = (tn_buffer){0};
    tn_budget *budget = &ctx->budget;
    pthread_mutex_lock(&budget->lock);
    if (charge_of(freed) >= MAP_FROM) {
        if (budget->idle_count == TN_COUNT(budget->idle)) drop_idle(budget);
        budget->idle[budget->idle_count++] = freed;
    } else {
        free(freed.data);
        budget->used -= charge_of(freed);
    }
    pthread_mutex_unlock(&budget->lock);
}

size_t tn_budget_live(const tn_budget *budget) {
    size_t live = budget->used;
    for (size_t i = 0; i < budget->idle_count; i++) live -= charge_of(budget->idle[i]);
    return live;
}

void tn_budget_drop_idle(tn_budget *budget) {
    while (budget->idle_count) drop_idle(budget);
}

void tn_budget_destroy(tn_budget *budget) {
    tn_budget_drop_idle(budget);
    assert(budget->used == 0);
}

char *tn_arena_bytes(tn_context *ctx, tn_arena *arena, size_t size) {
    if (arena->used + size > arena->block.capacity || !arena->block.data) {
        tn_buffer block;
        if (allocate(ctx, tn_max(TN_CACHE_LINE + size, ARENA_BLOCK), &block) != TN_OK) return NULL;
        memcpy(block.data, &arena->block, sizeof arena->block);
        *arena = (tn_arena){block, TN_CACHE_LINE};
    }
    arena->used += size;
    return arena->block.data + arena->used - size;
}

void *tn_arena_zeroed(tn_context *ctx, tn_arena *arena, size_t size) {
    arena->used = tn_round_up(arena->used, TN_CACHE_LINE);
    char *bytes = tn_arena_bytes(ctx, arena, tn_round_up(size, TN_CACHE_LINE));
    return bytes ? memset(bytes, 0, size) : NULL;
}

void *tn_grown(tn_context *ctx, void *items, size_t count, size_t item_size) {
    if (count & (count - 1)) return items;
    void *larger = tn_arena_zeroed(ctx, &ctx->arena, tn_max(2 * count, 1) * item_size);
    return larger && count ? memcpy(larger, items, count * item_size) : larger;
}

char *tn_arena_string(tn_context *ctx, tn_arena *arena, tn_text text) {
    char *string = tn_arena_bytes(ctx, arena, text.size + 1);
    if (string) *(char *)mempcpy(string, text.data, text.size) = '\0';
    return string;
}

char *tn_arena_printf(tn_context *ctx, tn_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *string = tn_arena_bytes(ctx, arena, size);
    va_start(arguments, format);
    if (string) vsnprintf(string, size, format, arguments);
    va_end(arguments);
    return string;
}

static tn_buffer block_before(tn_buffer block) { return *(const tn_buffer *)block.data; }

static void pop_block(tn_context *ctx, tn_arena *arena) {
    tn_buffer newest = arena->block;
    arena->block = block_before(newest);
    tn_buffer_free(ctx, &newest);
}

void tn_arena_reset(tn_context *ctx, tn_arena *arena) {
    while (arena->block.data &&
           (block_before(arena->block).data || arena->block.capacity > ARENA_BLOCK))
        pop_block(ctx, arena);
    arena->used = TN_CACHE_LINE;
}

void tn_arena_free(tn_context *ctx, tn_arena *arena) {
    tn_arena freed = *arena;
    *arena = (tn_arena){0};
    while (freed.block.data) pop_block(ctx, &freed);
}
