/* name_table.h: a hash table of names. */
#ifndef TN_NAME_TABLE_H
#define TN_NAME_TABLE_H

#include "base/context.h"

#include <strings.h>

static inline bool tn_same_name(const char *a, const char *b, bool any_case) {
    return (any_case ? strcasecmp(a, b) : strcmp(a, b)) == 0;
}

typedef struct {
    const char *name; /* NULL while the slot is free */
    size_t value;
} tn_name_slot;

typedef struct {
    tn_name_slot *slots;
    size_t size;
    uint64_t seed;
    bool any_case;
} tn_name_table;

/* Has room for `count` names. Its slots are NULL if memory ran out. */
tn_name_table tn_name_table_for(tn_context *ctx, tn_arena *arena, size_t count, bool any_case);

/* The slot that holds `name`, or else the free one in which it belongs. */
tn_name_slot *tn_name_slot_of(const tn_name_table *table, const char *name);

#endif
