/* key.h: join keys, encoded so that equal keys have equal bytes, and hashed.
 * The hash of a key of up to eight bytes is a one-to-one function of those bytes, so its hash and
 * its size identify it: it is neither stored nor compared. */
#ifndef TN_KEY_H
#define TN_KEY_H

#include "data/batch.h"

/* A key's class is its size if it is short, or one of these. */
enum {
    TN_KEY_SHORT_MAX = 8,
    TN_KEY_LONG,
    TN_KEY_NULL_EQUAL, /* a NULL that matches other NULLs */
    TN_KEY_NULL,       /* matches nothing; its hash is arbitrary, which spreads such rows out */
};

struct tn_keys {
    uint64_t hashes[TN_BATCH_ROWS];
    uint8_t classes[TN_BATCH_ROWS];
    const tn_text *bytes;    /* meaningful for long keys */
    const int64_t *integers; /* may be there if the key is one column of them */
    const tn_coding *coding; /* may be there if it is one column of text */
};

/* In keys and stored rows a size is one byte, or a sign and four more. */
#define TN_SIZE_FOLLOWS 254

static TN_ALWAYS_INLINE size_t tn_size_bytes(size_t size) {
    return size < TN_SIZE_FOLLOWS ? 1 : 1 + sizeof(uint32_t);
}

static TN_ALWAYS_INLINE char *tn_put_size(char *to, size_t size) {
    *to = (char)size;
    if (TN_LIKELY(size < TN_SIZE_FOLLOWS)) return to + 1;
    *to = (char)TN_SIZE_FOLLOWS;
    tn_store32(to + 1, (uint32_t)size);
    return to + tn_size_bytes(size);
}

/* The size at `from`, and where it ends. */
static TN_ALWAYS_INLINE tn_text tn_get_sized(const char *from) {
    if (TN_LIKELY((uint8_t)*from < TN_SIZE_FOLLOWS)) return (tn_text){from + 1, (uint8_t)*from};
    return (tn_text){from + tn_size_bytes(TN_SIZE_FOLLOWS), tn_load32(from + 1)};
}

static inline bool tn_long_keys_equal(tn_text a, tn_text b) {
    if (a.size != b.size) return false;
    if (a.size > 32) return memcmp(a.data, b.data, a.size) == 0;
    if (a.size > 16)
        return memcmp(a.data, b.data, 16) == 0 &&
               memcmp(a.data + a.size - 16, b.data + a.size - 16, 16) == 0;
    return tn_load64(a.data) == tn_load64(b.data) &&
           tn_load64(a.data + a.size - 8) == tn_load64(b.data + a.size - 8);
}

/* One worker's. Zeroed, it is ready. */
typedef struct {
    tn_keys keys;
    tn_text bytes[TN_BATCH_ROWS];
    tn_buffer encoded; /* the parts of keys; or the hashes and classes of a dictionary's entries */
    uint64_t dictionary; /* which that is */
    uint64_t nulls_seen;
} tn_key_encoder;

/* Makes `encoder->keys` from the key columns of `count` rows. They are integers or text. Without
 * columns, all keys are equal.
 */
TN_CHECKED tn_status tn_keys_encode(tn_context *ctx, tn_key_encoder *encoder, tn_schema schema,
                                    const tn_column *columns, size_t count, bool nulls_equal);
/* After encoding with NULLs equal: makes a NULL in this key column match nothing after all. */
void tn_keys_exclude_nulls(tn_key_encoder *encoder, const tn_column *column, size_t count);
void tn_key_encoder_free(tn_context *ctx, tn_key_encoder *encoder);

/* The bytes of a short key, with zeros after them. */
uint64_t tn_short_key_of(const tn_context *ctx, uint64_t hash);

/* The reverse of encoding, for one part of a key that can match: empty text for a NULL, and an
 * integer's own bytes. `bytes` are those of a long key; a short one is written to `room`. */
tn_text tn_key_part(const tn_context *ctx, tn_schema schema, uint64_t hash, uint8_t key_class,
                    tn_text bytes, size_t part, uint64_t *room);

/* Widens a range to the keys of the rows from `first` to `end`, which have their integers. NULLs
 * have no part in it. */
void tn_keys_widen_range(const tn_keys *keys, size_t first, size_t end, int64_t *least,
                         int64_t *most);

/* Removes the rows whose key is NULL. */
void tn_keys_drop_nulls(const tn_keys *keys, tn_selection *selection);

/* Removes most rows whose key an earlier selected row has, and never a key's first: that
 * with the least of `positions`, unless those are NULL. */
void tn_keys_drop_repeats(const tn_keys *keys, const uint64_t *positions, tn_selection *selection);

/* The same for rows that are only counted. A removed row's count is added to one that stays. */
void tn_keys_fold_repeats(const tn_keys *keys, uint64_t *counts, tn_selection *selection);

/* A sum that is too large stays so. */
static inline uint64_t tn_add_counts(uint64_t a, uint64_t b) {
    return a + b < a ? UINT64_MAX : a + b;
}

/* Splits hashes among `count` partitions. Each level splits what an earlier one kept together, and
 * none depends on the bits that a hash table's buckets and tags use. */
typedef struct {
    uint64_t multiplier, count;
} tn_partitioner;

tn_partitioner tn_partitioner_for(const tn_context *ctx, unsigned level, size_t count);

static inline size_t tn_partition_of(tn_partitioner partitioner, uint64_t hash) {
    return (hash * partitioner.multiplier >> 32) * partitioner.count >> 32;
}

#endif
