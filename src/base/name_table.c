#include "base/name_table.h"

#include <ctype.h>

tn_name_table tn_name_table_for(tn_context *ctx, tn_arena *arena, size_t count, bool any_case) {
    size_t size = count + count / 2 + 1;
    return (tn_name_table){TN_NEW(ctx, arena, tn_name_slot, size), size, ctx->seed, any_case};
}

tn_name_slot *tn_name_slot_of(const tn_name_table *table, const char *name) {
    uint64_t hash = table->seed;
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        hash = (hash ^ (uint64_t)(table->any_case ? tolower(*at) : *at)) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    for (size_t at = hash % table->size;; at = (at + 1) % table->size)
        if (!table->slots[at].name || tn_same_name(table->slots[at].name, name, table->any_case))
            return &table->slots[at];
}
