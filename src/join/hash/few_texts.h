/* few_texts.h: numbers the distinct texts of a column while they are few, for all workers at once.
 * The texts stay where they are. */
#ifndef TN_HASH_FEW_TEXTS_H
#define TN_HASH_FEW_TEXTS_H

#include "data/batch.h"

#define TN_FEW_TEXTS 1024
#define TN_NULL_TEXT_CODE UINT32_MAX

typedef struct {
    pthread_mutex_t lock; /* for adding */
    uint64_t dictionary;
    uint32_t count;
    _Atomic uint16_t slots[8 * TN_FEW_TEXTS]; /* 1 more than a code */
    tn_text entries[TN_FEW_TEXTS + 1];
} tn_few_texts;

/* NULL if memory ran out. */
tn_few_texts *tn_few_texts_new(tn_context *ctx, tn_arena *arena);

/* False if the texts prove too many. */
bool tn_few_texts_encode(const tn_context *ctx, tn_few_texts *self, tn_column column, size_t count,
                         uint32_t *codes);

/* Once all are encoded: writes the texts of some codes, and makes those the codes of a coding. */
tn_coding tn_few_texts_decode(const tn_few_texts *self, uint32_t *codes, size_t count,
                              tn_text *texts);

#endif
