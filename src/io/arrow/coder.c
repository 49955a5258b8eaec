#include "io/arrow/coder.h"

#include "base/utf8.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define FIRST_ENTRIES 64
#define MOST_ENTRIES (32 * TN_KIB)
#define CACHED_ENTRIES 512
#define TELLING_ENTRIES 1024
#define MOST_BYTES (2 * TN_MIB)
#define SLOTS_PER_ENTRY 4 /* at least; a collision is a mispredicted branch */

/* A coder whose entries were used less often than this rests for so many rows for each that it
 * took.
 */
#define USES_TO_PAY 16
#define REST_PER_ROW 32

#define HEAD_BYTES 32 /* Texts that fit are hashed and compared with no branch on their length. */
#define ODD_NUMBER 0x9e3779b97f4a7c15

enum { NULL_CODE = 0, NO_CODE = UINT16_MAX };

/* The offsets are followed by the bytes. */
struct tn_coded_entries {
    tn_shared shared;
    size_t capacity, byte_capacity;
    char *bytes;
    uint32_t offsets[];
};

struct tn_coder_slot {
    uint32_t offset;
    uint16_t size, code; /* NULL_CODE if it is free */
};

static size_t size_of_entries(size_t capacity, size_t byte_capacity) {
    return sizeof(tn_coded_entries) + (capacity + 1) * sizeof(uint32_t) + byte_capacity + TN_SLACK;
}

static tn_text entry_at(const tn_coded_entries *entries, size_t code) {
    return (tn_text){entries->bytes + entries->offsets[code],
                     entries->offsets[code + 1] - entries->offsets[code]};
}

static void *take(tn_text_coder *self, size_t size) {
    void *taken = size <= *self->room ? malloc(size) : NULL;
    if (taken) *self->room -= size;
    return taken;
}

static void give_back(tn_text_coder *self, void *taken, size_t size) {
    *self->room += size;
    free(taken);
}

static void free_entries(tn_shared *shared) { free(shared); }

static void drop_entries(tn_text_coder *self) {
    if (!self->entries) return;
    *self->room += size_of_entries(self->entries->capacity, self->entries->byte_capacity);
    tn_shared_drop(&self->entries->shared);
}

void tn_coder_free(tn_text_coder *self) {
    drop_entries(self);
    give_back(self, self->slots, self->slot_count * sizeof *self->slots);
    give_back(self, self->by_code, self->code_count * sizeof *self->by_code);
    *self = (tn_text_coder){self->room, .seed = self->seed};
}

typedef uint64_t half_head __attribute__((vector_size(HEAD_BYTES / 2)));

/* With zeros after the text's end. */
static TN_ALWAYS_INLINE half_head half_of(const char *bytes, size_t size, size_t half) {
    static const uint64_t masks[2 * HEAD_BYTES / sizeof(uint64_t)] = {UINT64_MAX, UINT64_MAX,
                                                                      UINT64_MAX, UINT64_MAX};
    half_head words, mask;
    memcpy(&words, bytes + half * sizeof words, sizeof words);
    memcpy(&mask, (const char *)masks + HEAD_BYTES - size + half * sizeof mask, sizeof mask);
    return words & mask;
}

static TN_ALWAYS_INLINE uint64_t mix(half_head words, uint64_t seed) {
    const tn_uint128 product = (tn_uint128)(words[0] ^ seed) * (words[1] ^ seed * ODD_NUMBER);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* How long a text is at most, as a constant. */
typedef enum { HALF_A_HEAD, ANY_LENGTH } reach;

static TN_ALWAYS_INLINE uint64_t hash_of(tn_text text, uint64_t seed, reach most) {
    if (most == ANY_LENGTH && text.size > HEAD_BYTES)
        return XXH3_64bits_withSeed(text.data, text.size, seed);
    const half_head second = most == ANY_LENGTH ? half_of(text.data, text.size, 1) : (half_head){0};
    const uint64_t sum =
        mix(half_of(text.data, text.size, 0), seed) + 3 * mix(second, seed) + text.size;
    return sum ^ sum >> 32;
}

static TN_ALWAYS_INLINE bool is_at(tn_text text, const char *bytes, reach most) {
    if (most == ANY_LENGTH && text.size > HEAD_BYTES)
        return memcmp(text.data, bytes, text.size) == 0;
    half_head differences = half_of(text.data, text.size, 0) ^ half_of(bytes, text.size, 0);
    if (most == ANY_LENGTH)
        differences |= half_of(text.data, text.size, 1) ^ half_of(bytes, text.size, 1);
    return !(differences[0] | differences[1]);
}

static TN_ALWAYS_INLINE tn_coder_slot *find(const tn_text_coder *self, tn_text text, size_t at,
                                            reach most) {
    for (;; at++) {
        tn_coder_slot *slot = &self->slots[at & (self->slot_count - 1)];
        if (TN_UNLIKELY(slot->code == NULL_CODE) ||
            TN_LIKELY(slot->size == text.size &&
                      is_at(text, self->entries->bytes + slot->offset, most)))
            return slot;
    }
}

static void enter(tn_text_coder *self, size_t code) {
    const tn_text text = entry_at(self->entries, code);
    *find(self, text, hash_of(text, self->seed, ANY_LENGTH), ANY_LENGTH) =
        (tn_coder_slot){self->entries->offsets[code], (uint16_t)text.size, (uint16_t)code};
}

/* Arrays may still use the old ones. */
static bool grow_entries(tn_text_coder *self, size_t capacity, size_t byte_capacity) {
    tn_coded_entries *old = self->entries,
                     *fresh = take(self, size_of_entries(capacity, byte_capacity));
    if (!fresh) return false;
    fresh->shared = (tn_shared){1, free_entries};
    fresh->offsets[NULL_CODE] = fresh->offsets[NULL_CODE + 1] = 0;
    fresh->capacity = capacity;
    fresh->byte_capacity = byte_capacity;
    fresh->bytes = (char *)&fresh->offsets[capacity + 1];
    if (old) {
        memcpy(fresh->offsets, old->offsets, (self->count + 1) * sizeof *old->offsets);
        memcpy(fresh->bytes, old->bytes, old->offsets[self->count]);
    }
    drop_entries(self);
    self->entries = fresh;
    return true;
}

static bool grow_slots(tn_text_coder *self, size_t count) {
    tn_coder_slot *fresh = take(self, count * sizeof *fresh);
    if (!fresh) return false;
    give_back(self, self->slots, self->slot_count * sizeof *fresh);
    self->slots = memset(fresh, 0, count * sizeof *fresh);
    self->slot_count = count;
    for (size_t code = NULL_CODE + 1; code < self->count; code++) enter(self, code);
    return true;
}

static bool begin(tn_text_coder *self) {
    self->count = NULL_CODE + 1;
    return grow_entries(self, FIRST_ENTRIES, FIRST_ENTRIES * HEAD_BYTES) &&
           grow_slots(self, 2 * FIRST_ENTRIES * SLOTS_PER_ENTRY);
}

static uint16_t add(tn_text_coder *self, tn_text text) {
    const size_t code = self->count, start = self->entries->offsets[code], end = start + text.size;
    if (code == MOST_ENTRIES || end > MOST_BYTES || text.size > UINT16_MAX || !tn_is_utf8(text))
        return NO_CODE;
    if ((code == self->entries->capacity || end > self->entries->byte_capacity) &&
        !grow_entries(self, tn_min(tn_max(4 * code, FIRST_ENTRIES), MOST_ENTRIES),
                      tn_min(4 * end, MOST_BYTES)))
        return NO_CODE;
    if (code * SLOTS_PER_ENTRY >= self->slot_count && !grow_slots(self, 4 * self->slot_count))
        return NO_CODE;
    memcpy(self->entries->bytes + start, text.data, text.size);
    self->entries->offsets[++self->count] = (uint32_t)end;
    enter(self, code);
    return (uint16_t)code;
}

static TN_ALWAYS_INLINE uint16_t code_of(tn_text_coder *self, tn_text text, uint64_t hash,
                                         reach most) {
    const uint16_t code = find(self, text, hash, most)->code;
    return TN_LIKELY(code != NULL_CODE) ? code : add(self, text);
}

/* Its start, middle and end, which need not exist. */
static TN_ALWAYS_INLINE void fetch(tn_text text) {
    __builtin_prefetch(text.data);
    __builtin_prefetch((const void *)((uintptr_t)text.data + text.size / 2));
    __builtin_prefetch((const void *)((uintptr_t)text.data + text.size + HEAD_BYTES / 2));
}

/* A pass for each cache miss, so that those overlap. */
static TN_ALWAYS_INLINE bool look_up(tn_text_coder *self, const tn_text *texts, size_t count,
                                     uint16_t *restrict codes, reach most) {
    const uint64_t seed = self->seed;
    const tn_coder_slot *slots = self->slots;
    const size_t mask = self->slot_count - 1;
    const bool is_large = self->count > CACHED_ENTRIES;
    uint64_t hashes[TN_BATCH_ROWS];
    for (size_t row = 0; row < count; row++) {
        hashes[row] = hash_of(texts[row], seed, most);
        __builtin_prefetch(&slots[hashes[row] & mask]);
    }
    for (size_t row = 0; is_large && row < count; row++)
        fetch((tn_text){self->entries->bytes + slots[hashes[row] & mask].offset, texts[row].size});
    for (size_t row = 0; row < count; row++)
        if ((codes[row] = code_of(self, texts[row], hashes[row], most)) == NO_CODE) return false;
    return true;
}

static bool code_by_hashing(tn_text_coder *self, const tn_column *column, size_t count,
                            uint16_t *codes) {
    const tn_text *texts = column->values;
    size_t longest = 0;
    for (size_t row = 0; row < count; row++) {
        longest = tn_max(longest, texts[row].size);
        fetch(texts[row]);
    }
    if (!(longest <= HEAD_BYTES / 2 ? look_up(self, texts, count, codes, HALF_A_HEAD)
                                    : look_up(self, texts, count, codes, ANY_LENGTH)))
        return false;
    for (size_t row = 0; column->validity && row < count; row++)
        codes[row] *= tn_bit(column->validity, row);
    return true;
}

static bool take_up(tn_text_coder *self, const tn_coding *coding) {
    if (coding->count > self->code_count) {
        uint16_t *fresh = take(self, coding->count * sizeof *fresh);
        if (!fresh) return false;
        give_back(self, self->by_code, self->code_count * sizeof *fresh);
        self->by_code = fresh;
        self->code_count = coding->count;
    }
    memset(self->by_code, UINT8_MAX, coding->count * sizeof *self->by_code);
    self->by_code[coding->count - 1] = NULL_CODE;
    self->dictionary = coding->dictionary;
    return true;
}

static bool recode(tn_text_coder *self, const tn_coding *coding, size_t count,
                   uint16_t *restrict codes) {
    const uint32_t *given = coding->codes;
    uint16_t *by_code = self->by_code;
    for (size_t row = 0; row < count; row++) {
        if (TN_LIKELY((codes[row] = by_code[given[row]]) != NO_CODE)) continue;
        const tn_text text = coding->entries[given[row]];
        codes[row] = by_code[given[row]] =
            code_of(self, text, hash_of(text, self->seed, ANY_LENGTH), ANY_LENGTH);
        if (codes[row] == NO_CODE) return false;
    }
    return true;
}

/* Drawing n of d values gives about n^2 / 2d repeats, while those are few. */
static bool may_fit(const tn_text_coder *self) {
    const size_t repeats = self->rows - tn_min(self->count, self->rows);
    return self->count < TELLING_ENTRIES || self->count * self->count <= 2 * MOST_ENTRIES * repeats;
}

bool tn_code_texts(tn_text_coder *self, const tn_column *column, size_t count, uint16_t *codes) {
    const tn_coding *coding = column->coding;
    const bool has_codes = coding && coding->values == column->values &&
                           (coding->dictionary == self->dictionary || take_up(self, coding));
    self->rows += count;
    self->has_nulls |= column->validity != NULL;
    if ((self->entries || begin(self)) &&
        (has_codes ? recode(self, coding, count, codes)
                   : code_by_hashing(self, column, count, codes)) &&
        may_fit(self))
        return true;
    self->has_given_up = true;
    const bool has_paid = self->count > FIRST_ENTRIES && self->rows >= USES_TO_PAY * self->count;
    self->resting = has_paid ? 0 : REST_PER_ROW * self->rows;
    return false;
}

void tn_spell_codes(const tn_text_coder *self, void *values, size_t count) {
    while (count--) {
        uint16_t code;
        memcpy(&code, (char *)values + count * sizeof code, sizeof code);
        ((tn_text *)values)[count] =
            code == NULL_CODE ? (tn_text){0} : entry_at(self->entries, code);
    }
}

tn_status tn_arrow_encode_codes(tn_arrow_maker *maker, const tn_text_coder *self,
                                const uint16_t *codes, size_t count, struct ArrowArray *array) {
    static const tn_arrow_type binary = {.kind = TN_ARROW_BYTES},
                               coded = {TN_ARROW_UNSIGNED, .dictionary = &binary};
    TN_TRY(tn_arrow_begin(maker->ctx, &coded, count, 0, array));
    TN_TRY(tn_arrow_begin(maker->ctx, &binary, self->count, 0, array->dictionary));
    tn_arrow_hold_input(array->dictionary, &self->entries->shared);
    array->dictionary->buffers[TN_VALUES_BUFFER] = self->entries->offsets;
    array->dictionary->buffers[TN_DATA_BUFFER] = self->entries->bytes;
    void *indices = tn_arrow_add_buffer(maker, array, TN_VALUES_BUFFER, count * sizeof *codes);
    if (!indices) return TN_FAILED;
    memcpy(indices, codes, count * sizeof *codes);
    if (!self->has_nulls) return TN_OK;
    void *bits = tn_arrow_add_buffer(maker, array, TN_VALIDITY_BUFFER, tn_bitmap_size(count));
    if (!bits) return TN_FAILED;
    TN_FILL_BITS(bits, count, row, codes[row] != NULL_CODE)
    tn_arrow_count_nulls(array);
    return TN_OK;
}

void tn_coder_end_array(tn_text_coder *self, size_t rows) {
    self->has_nulls = false;
    if (!self->has_given_up) return;
    const size_t resting = self->resting - tn_min(rows, self->resting);
    tn_coder_free(self);
    self->resting = resting;
    self->has_given_up = resting;
}
