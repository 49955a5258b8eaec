/* table.h: a hash table over the resident rows of a store, which stay where they are.
 * - It is built after the last row has come, so it is sized once, for a pipe too.
 * - Each partition has its own buckets, so workers build theirs in cache and without locks.
 * - A bucket is one cache line: eight keys, each a 16-bit tag and a 48-bit address. Most keys that
 *   are absent cost that one line, and a match costs one more, for the row.
 * - A key takes one slot however many rows have it, so a hot key slows no other. */
#ifndef TN_HASH_TABLE_H
#define TN_HASH_TABLE_H

#include "exec/store/row_store.h"
#include "join/matches.h"

#define TN_BUCKET_SLOTS 8

/* The most memory that the table needs for a row: its share of the buckets, of a list of rows with
 * its key, and of the counts from which lists are sized. */
#define TN_TABLE_ROW_OVERHEAD 36

/* Slots fill from the first. A key whose bucket is full is in the next one that is not. */
typedef struct {
    uint16_t tags[TN_BUCKET_SLOTS]; /* 0: empty */
    uint8_t matches[TN_BUCKET_SLOTS][6];
} tn_bucket;

typedef struct {
    tn_bucket *buckets;
    uint64_t count;
} tn_bucket_range;

/* What becomes of the rows that share a key. */
typedef enum {
    TN_LIST_REPEATS,  /* in order of position, if each of the store's lanes is */
    TN_SORT_REPEATS,  /* in that order anyway */
    TN_THIN_REPEATS,  /* listed, but for those that have the same columns as the one before */
    TN_DROP_REPEATS,  /* all but one: the first, if they have positions */
    TN_COUNT_REPEATS, /* likewise, and the others are counted */
    TN_FOLD_REPEATS,  /* one gets the sum of their counts, and the others are marked */
} tn_repeats;

/* Zeroed, it is safe to destroy. */
typedef struct {
    tn_row_store *store;
    tn_repeats repeats;
    size_t bucket_count, bytes;
    tn_bucket_range *ranges; /* by partition; one empty bucket if it is spilled */
    tn_buffer buckets;
    tn_buffer dropped; /* by slot, if they are counted */
    tn_buffer *lists;  /* by partition */
    tn_arena arena;
} tn_hash_table;

TN_CHECKED tn_status tn_hash_table_build(tn_hash_table *table, tn_row_store *store,
                                         tn_repeats repeats);
void tn_hash_table_destroy(tn_hash_table *table);

/* Looks up the rows in `matches->tried`. `partitions` has an element for each row of the batch. */
void tn_hash_table_probe(const tn_hash_table *table, const tn_keys *keys,
                         const uint16_t *partitions, tn_matches *matches);

/* Slots are numbered through all buckets. After a probe: the slot of each row that matched. */
void tn_hash_table_find_slots(const tn_hash_table *table, const tn_keys *keys,
                              const uint16_t *partitions, const tn_matches *matches, size_t *slots);

/* Reads the two bytes before the match too, which keeps the load within the bucket. */
static inline tn_match tn_bucket_match(const tn_bucket *bucket, size_t slot) {
    return tn_load64((const char *)bucket + offsetof(tn_bucket, matches) - 2 + 6 * slot) >> 16;
}

static inline tn_match tn_hash_table_match(const tn_hash_table *table, size_t slot) {
    return tn_bucket_match((const tn_bucket *)table->buckets.data + slot / TN_BUCKET_SLOTS,
                           slot % TN_BUCKET_SLOTS);
}

/* How many rows have a slot's key. Those that were dropped uncounted are left out. */
static inline uint64_t tn_hash_table_rows(const tn_hash_table *table, size_t slot) {
    const tn_match match = tn_hash_table_match(table, slot);
    if (tn_match_is_list(match)) return tn_match_list(match)->count;
    if (table->repeats == TN_FOLD_REPEATS) return tn_row_position((const tn_row *)match);
    return table->repeats == TN_COUNT_REPEATS ? 1 + ((const uint32_t *)table->dropped.data)[slot]
                                              : 1;
}

/* Buckets by their number of rows: 0 to 8 exactly, then up to 16, 32, 64 and so on. */
typedef struct {
    uint64_t buckets[TN_BUCKET_SLOTS + 62];
    uint64_t total, rows, largest;
} tn_bucket_histogram;

void tn_hash_table_tally(const tn_hash_table *table, tn_bucket_histogram *histogram);

#endif
