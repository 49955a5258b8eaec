/* coder.h: numbers a column's texts as they come, for a consumer that wants them as a dictionary.
 * They are then hashed while they are in the cache, or not at all if they come with codes, and each
 * is copied once. Entries are only ever added, so the arrays that one worker makes share them. */
#ifndef TN_ARROW_CODER_H
#define TN_ARROW_CODER_H

#include "data/batch.h"
#include "io/arrow/array.h"

typedef struct tn_coded_entries tn_coded_entries;
typedef struct tn_coder_slot tn_coder_slot;

/* It starts zeroed but for `room` and `seed`. */
typedef struct {
    _Alignas(TN_CACHE_LINE) size_t *room; /* bytes that it and others may still take */
    uint64_t seed;
    bool has_given_up;
    bool has_nulls; /* in the array in the making */
    size_t rows;    /* since it began, */
    size_t resting; /* or until it begins again */
    tn_coded_entries *entries;
    size_t count;
    tn_coder_slot *slots;
    size_t slot_count;
    uint64_t dictionary; /* of the latest coding, */
    uint16_t *by_code;   /* and what is known of its codes */
    size_t code_count;
} tn_text_coder;

/* Gives up, and returns false, if the entries outgrow their room or are not UTF-8. */
bool tn_code_texts(tn_text_coder *self, const tn_column *column, size_t count, uint16_t *codes);

/* Replaces codes by their texts, which last until the next tn_coder_end_array. */
void tn_spell_codes(const tn_text_coder *self, void *values, size_t count);

/* An array of uint16 indices into binary entries, of which the first is empty and stands under
 * NULLs.
 */
TN_CHECKED tn_status tn_arrow_encode_codes(tn_arrow_maker *maker, const tn_text_coder *self,
                                           const uint16_t *codes, size_t count,
                                           struct ArrowArray *array);

/* Only here does one that has given up begin again. */
void tn_coder_end_array(tn_text_coder *self, size_t rows);

void tn_coder_free(tn_text_coder *self);

#endif
