#include "expr/scratch.h"

#define LEAST_BLOCK (8 * TN_KIB)
#define MOST_KEPT (512 * TN_KIB)

tn_status tn_scratch_grow(tn_scratch *scratch, size_t size) {
    size_t usual = tn_max(scratch->total, scratch->first_capacity);
    size_t capacity =
        tn_max(tn_round_up(size + 1, TN_CACHE_LINE), tn_clamp(usual, LEAST_BLOCK, MOST_KEPT));
    char *block = tn_arena_bytes(scratch->ctx, &scratch->blocks, capacity);
    if (!block) return TN_FAILED;
    scratch->block = block;
    scratch->used = 0;
    scratch->capacity = capacity;
    scratch->total += capacity;
    return TN_OK;
}

void tn_scratch_reset(tn_scratch *scratch) {
    scratch->used = 0;
    if (scratch->total == scratch->capacity && scratch->total <= MOST_KEPT) return;
    tn_scratch_free(scratch);
    *scratch = (tn_scratch){.ctx = scratch->ctx, .first_capacity = scratch->total};
}

void tn_scratch_free(tn_scratch *scratch) { tn_arena_free(scratch->ctx, &scratch->blocks); }
