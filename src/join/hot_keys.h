/* hot_keys.h: finds an input's most frequent keys in fixed memory.
 * Keys vote for the slot that they hash to, and a key holds its slot until it is outvoted. Its rows
 * are counted from when it last took the slot, so a count is never too high, and is all but exact
 * for a key that has many more rows than its neighbours. */
#ifndef TN_HOT_KEYS_H
#define TN_HOT_KEYS_H

#include "data/key.h"

typedef struct {
    uint64_t hash, votes, rows;
    uint8_t key_class;
    uint8_t size; /* of the spelling */
    char spelling[62];
} tn_hot_key;

typedef struct {
    pthread_mutex_t lock;
    tn_hot_key slots[512];
} tn_hot_keys;

/* Lasts as the arena does. NULL if memory ran out. */
tn_hot_keys *tn_hot_keys_new(tn_context *ctx, tn_arena *arena);

/* From any worker. `columns` are those that the batch's keys were made from. */
void tn_hot_keys_count(tn_hot_keys *hot, const tn_batch *batch, tn_schema schema,
                       const tn_column *columns);

/* Ends the counting, and puts the slots in falling order of rows. */
void tn_hot_keys_rank(tn_hot_keys *hot);

#endif
