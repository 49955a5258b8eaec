/* row.h: a row that outlives its batch. It holds no pointers, so it can go to disk as it is.
 *
 *     header | position? | long key? | column | column ...
 *
 * A column is a validity byte unless it is raw, then a number, or a size and bytes. A long key is
 * a size, a distance and bytes; if the bytes are part of the first column, as a text row's key
 * usually is, they are left out and the distance leads to them. Rows lie at even addresses. */
#ifndef TN_ROW_H
#define TN_ROW_H

#include "data/key.h"

typedef struct __attribute__((packed, may_alias)) {
    uint64_t hash; /* in a sort, the leading sort key */
    uint32_t size; /* with this header */
    uint8_t key_class;
    uint8_t matched; /* any worker may set it, with tn_row_mark */
} tn_row;

enum { TN_ROW_MATCHED = 1, TN_ROW_IN_DOUBT };

typedef struct {
    tn_schema schema; /* the batch's first columns */
    bool has_position;
    bool all_raw;
    size_t key_offset;
    size_t fixed_size; /* with a short key and empty text */
} tn_row_layout;

tn_row_layout tn_row_layout_of(tn_schema schema, bool has_position);

static inline size_t tn_row_stride(size_t size) { return (size + 1) & ~(size_t)1; }

static inline tn_row *tn_row_after(const tn_row *row) {
    return (tn_row *)((const char *)row + tn_row_stride(row->size));
}

static inline uint64_t tn_row_position(const tn_row *row) { return tn_load64(row + 1); }

static TN_ALWAYS_INLINE tn_text tn_row_long_key(const tn_row_layout *layout, const tn_row *row) {
    tn_text key = tn_get_sized((const char *)row + layout->key_offset);
    key.data += 1 + (uint8_t)*key.data;
    return key;
}

/* One text column of a row, without decoding the others. Empty for NULL. */
static TN_ALWAYS_INLINE tn_text tn_row_text(const tn_row_layout *layout, const tn_row *row,
                                            size_t column) {
    const char *at = (const char *)row + layout->key_offset;
    tn_text text;
    if (row->key_class == TN_KEY_LONG) {
        text = tn_get_sized(at);
        at = text.data + 1 + (*text.data ? 0 : text.size);
    }
    for (size_t i = 0;; i++, at = text.data + text.size) {
        const tn_type type = layout->schema.fields[i].type;
        at += type != TN_RAW;
        text = tn_is_text(type) ? tn_get_sized(at) : (tn_text){at, tn_value_size(type)};
        if (i == column) return text;
    }
}

static inline bool tn_row_is_marked(const tn_row *row) {
    return __atomic_load_n(&row->matched, __ATOMIC_RELAXED) == TN_ROW_MATCHED;
}

static inline void tn_row_mark(tn_row *row) {
    __atomic_store_n(&row->matched, TN_ROW_MATCHED, __ATOMIC_RELAXED);
}

static TN_ALWAYS_INLINE void tn_row_prefetch(const void *row) {
    __builtin_prefetch(row);
    __builtin_prefetch((const void *)((uintptr_t)row + TN_CACHE_LINE)); /* the row may be NULL */
}

/* The keys of a batch whose rows are stored without any. */
extern const tn_keys tn_no_keys;

/* The size of each of a batch's rows. */
void tn_rows_measure(const tn_row_layout *layout, const tn_batch *batch, uint32_t *sizes);

/* Writes the batch's row `rows[i]` at `places[i]`, for each i in order. Slack follows each place.
 */
void tn_rows_encode(const tn_row_layout *layout, const tn_batch *batch, const uint32_t *sizes,
                    const uint16_t *rows, char *const *places, size_t count);

/* Turns stored rows into a batch again; its text stays in the rows. One worker's. */
typedef struct {
    const tn_row_layout *layout;
    tn_vectors vectors;
    tn_keys keys;
    tn_text key_bytes[TN_BATCH_ROWS];
    uint64_t positions[TN_BATCH_ROWS];
} tn_row_decoder;

TN_CHECKED tn_status tn_row_decoder_init(tn_context *ctx, tn_arena *arena, tn_row_decoder *decoder,
                                         const tn_row_layout *layout);

enum { TN_DECODE_KEYS = 1, TN_DECODE_POSITIONS = 2 };

/* Decodes the columns, and what `extras` asks for. */
tn_batch tn_rows_decode(tn_row_decoder *decoder, tn_row *const *rows, size_t count,
                        unsigned extras);

#endif
