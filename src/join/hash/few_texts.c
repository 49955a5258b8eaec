#include "join/hash/few_texts.h"

#include "base/bytes.h"

#define FIRST_DICTIONARY (UINT64_C(1) << 62) /* far from the numbers that readers give */

tn_few_texts *tn_few_texts_new(tn_context *ctx, tn_arena *arena) {
    static _Atomic uint64_t dictionaries;
    tn_few_texts *self = TN_NEW(ctx, arena, tn_few_texts, 1);
    if (!self) return NULL;
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self->dictionary = FIRST_DICTIONARY + dictionaries++;
    for (size_t i = 0; i < TN_COUNT(self->entries); i++) self->entries[i] = tn_no_text();
    return self;
}

/* Moves `*at` on to the text's slot or a free one, and returns what that holds. */
static TN_ALWAYS_INLINE uint16_t seek(tn_few_texts *self, tn_text text, size_t *at) {
    for (;; *at = (*at + 1) % TN_COUNT(self->slots)) {
        const uint16_t held = atomic_load_explicit(&self->slots[*at], memory_order_acquire);
        if (!held || !tn_compare_bytes(self->entries[held - 1], text)) return held;
    }
}

/* 0 if there is no room. */
static uint16_t add(tn_few_texts *self, tn_text text, size_t at) {
    pthread_mutex_lock(&self->lock);
    uint16_t held = seek(self, text, &at);
    if (!held && self->count < TN_FEW_TEXTS) {
        self->entries[self->count++] = text;
        self->slots[at] = held = (uint16_t)self->count;
    }
    pthread_mutex_unlock(&self->lock);
    return held;
}

bool tn_few_texts_encode(const tn_context *ctx, tn_few_texts *self, tn_column column, size_t count,
                         uint32_t *codes) {
    const tn_text *texts = column.values;
    for (size_t row = 0; row < count; row++) {
        codes[row] = TN_NULL_TEXT_CODE;
        if (tn_is_null(&column, row)) continue;
        size_t at = tn_hash_bytes(texts[row], ctx->seed) % TN_COUNT(self->slots);
        uint16_t held = seek(self, texts[row], &at);
        if (!held && !(held = add(self, texts[row], at))) return false;
        codes[row] = held - 1U;
    }
    return true;
}

TN_VECTORISED tn_coding tn_few_texts_decode(const tn_few_texts *self, uint32_t *restrict codes,
                                            size_t count, tn_text *restrict texts) {
    const uint32_t last = self->count;
    for (size_t row = 0; row < count; row++) codes[row] = codes[row] < last ? codes[row] : last;
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++)
        memcpy(&texts[row], &self->entries[codes[row]], sizeof *texts);
    return (tn_coding){texts, self->dictionary, self->entries, last + 1, codes};
}
