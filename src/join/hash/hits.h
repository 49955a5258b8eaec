/* hits.h: counts the probe rows that meet each key of a hash table, for whoever wants to know how
 * many rows each side has of the keys that matched. The table has been searched anyway, so this
 * costs a fraction of what counting the keys apart from the join does. */
#ifndef TN_HITS_H
#define TN_HITS_H

#include "join/hash/table.h"
#include "join/kind.h"

/* A batch of different keys. */
typedef struct {
    size_t count;
    int64_t rows[2][TN_BATCH_ROWS];      /* by side */
    const tn_row *stored[TN_BATCH_ROWS]; /* a row that has the key */
    const tn_row_layout *layout;
} tn_hit_keys;

/* A key whose right rows are joined as one stub; see join/bundles.h. */
typedef struct {
    uint64_t hash;
    tn_text bytes; /* if it is long */
    uint8_t key_class;
    int64_t rows;
} tn_bundled_key;

/* No two have the same hash. */
typedef struct {
    tn_bundled_key *items;
    size_t count;
} tn_bundled_keys;

typedef struct tn_hit_listener tn_hit_listener;
struct tn_hit_listener {
    /* From any worker. Each key that both sides have comes once in the whole join. */
    void (*take)(tn_hit_listener *listener, unsigned worker, const tn_hit_keys *keys);
    size_t memory; /* for the counters */
    /* A key had more rows than fit, folded rows were spilled, or that memory was too little. What
     * was taken is then of no use. */
    atomic_bool is_spoiled;
    tn_bundled_keys bundled; /* see tn_hits_expect_stubs */
};

static inline bool tn_hits_are_wanted(const tn_hit_listener *listener) {
    return listener && !listener->is_spoiled;
}

static inline void tn_spoil_hits(tn_hit_listener *listener) {
    if (tn_hits_are_wanted(listener)) listener->is_spoiled = true;
}

/* Until the next call, these keys are told with their own right rows rather than their stub. They
 * are put in another order, and must last that long. `listener` may be NULL. */
void tn_hits_expect_stubs(tn_hit_listener *listener, tn_bundled_keys keys);

/* For one table. Each worker has a byte for each slot, so that workers share no cache line; a byte
 * that wraps is carried to a counter that they do share. If memory is short, they share the bytes
 * too. Zeroed, it counts nothing. */
typedef struct {
    tn_hit_listener *listener;
    const tn_hash_table *table;
    size_t slot_count;
    bool is_shared;
    tn_buffer bytes, carries;
    pthread_mutex_t lock;
    atomic_bool has_carries;
    bool has_bytes[TN_MAX_THREADS]; /* cleared and in use */
} tn_hits;

/* Enough for a listener, if the join has `memory`. A row takes 50 bytes of that or more, and its
 * counters 10. */
static inline size_t tn_hits_memory_for(size_t memory) { return memory / 4 + 3 * TN_PAGE; }

/* `listener` may be NULL. */
TN_CHECKED tn_status tn_hits_begin(tn_hits *hits, tn_hit_listener *listener,
                                   const tn_hash_table *table);

/* After tn_hash_table_probe, with the same arguments. */
TN_CHECKED tn_status tn_hits_count(tn_hits *hits, unsigned worker, const tn_keys *keys,
                                   const uint16_t *partitions, const tn_matches *matches);

/* Tells the listener if the probing's `status` is TN_OK, and frees the counters. */
TN_CHECKED tn_status tn_hits_end(tn_hits *hits, tn_side build_side, tn_status status);

#endif
