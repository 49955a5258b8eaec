#include "join/hot_keys.h"

#include <inttypes.h>
#include <stdlib.h>

tn_hot_keys *tn_hot_keys_new(tn_context *ctx, tn_arena *arena) {
    tn_hot_keys *hot = TN_NEW(ctx, arena, tn_hot_keys, 1);
    if (hot) pthread_mutex_init(&hot->lock, NULL);
    return hot;
}

static void append(tn_hot_key *key, tn_text text) {
    size_t size = tn_min(text.size, sizeof key->spelling - key->size);
    memcpy(key->spelling + key->size, text.data, size);
    key->size += size;
}

static void spell(tn_hot_key *key, tn_schema schema, const tn_column *columns, size_t row) {
    for (size_t part = 0; part < schema.count; part++) {
        if (part) append(key, tn_text_of(", "));
        if (tn_is_null(&columns[part], row)) {
            append(key, tn_text_of("NULL"));
        } else if (schema.fields[part].type == TN_INT64) {
            char digits[24];
            snprintf(digits, sizeof digits, "%" PRId64,
                     ((const int64_t *)columns[part].values)[row]);
            append(key, tn_text_of(digits));
        } else {
            append(key, ((const tn_text *)columns[part].values)[row]);
        }
    }
}

void tn_hot_keys_count(tn_hot_keys *hot, const tn_batch *batch, tn_schema schema,
                       const tn_column *columns) {
    pthread_mutex_lock(&hot->lock);
    for (size_t row = 0; row < batch->count; row++) {
        uint64_t hash = batch->keys->hashes[row];
        uint8_t key_class = batch->keys->classes[row];
        tn_hot_key *slot = &hot->slots[hash % TN_COUNT(hot->slots)];
        if (key_class == TN_KEY_NULL) continue;
        if (slot->rows && slot->hash == hash && slot->key_class == key_class) {
            slot->votes++;
            if (++slot->rows == 2) spell(slot, schema, columns, row);
        } else if (slot->votes) {
            slot->votes--;
        } else {
            *slot = (tn_hot_key){.hash = hash, .votes = 1, .rows = 1, .key_class = key_class};
        }
    }
    pthread_mutex_unlock(&hot->lock);
}

static int by_falling_rows(const void *a, const void *b) {
    uint64_t first = ((const tn_hot_key *)a)->rows, second = ((const tn_hot_key *)b)->rows;
    return (first < second) - (first > second);
}

void tn_hot_keys_rank(tn_hot_keys *hot) {
    qsort(hot->slots, TN_COUNT(hot->slots), sizeof *hot->slots, by_falling_rows);
}
