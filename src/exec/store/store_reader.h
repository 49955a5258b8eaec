/* store_reader.h: reads a finished row store, resident or spilled. */
#ifndef TN_STORE_READER_H
#define TN_STORE_READER_H

#include "exec/operator.h"
#include "exec/store/row_store.h"

/* A block, in memory or on disk. */
typedef struct {
    tn_block *resident;
    tn_extent extent;
    unsigned lane;
} tn_block_ref;

/* Goes over the blocks of the partitions [partition, end) that are spilled, or else resident. */
typedef struct {
    tn_row_store *store;
    size_t partition, end;
    bool spilled;
    tn_block_ref next;
} tn_block_cursor;

tn_block_cursor tn_block_cursor_of(tn_row_store *store, size_t partition, size_t end, bool spilled);

/* One partition's, wherever they are. */
static inline tn_block_cursor tn_blocks_of(tn_row_store *store, size_t partition) {
    return tn_block_cursor_of(store, partition, partition + 1,
                              store->partitions[partition].spilled);
}

static inline bool tn_block_cursor_is_done(const tn_block_cursor *cursor) {
    return cursor->partition == cursor->end;
}

TN_CHECKED tn_status tn_block_cursor_next(tn_block_cursor *cursor, tn_block_ref *ref);

/* Reads the first `size` bytes of a block that is on disk. */
TN_CHECKED tn_status tn_block_peek(const tn_row_store *store, tn_block_ref ref, void *to,
                                   size_t size);

/* The room that a block takes when loaded; none if it is resident. */
static inline size_t tn_block_room(tn_block_ref ref) {
    return tn_round_up(ref.extent.size, _Alignof(tn_block));
}

/* Finds the block, reading it to `*room` and moving that on if it is on disk. */
TN_CHECKED tn_status tn_block_load(tn_row_store *store, tn_block_ref ref, char **room,
                                   const tn_block **block);

typedef enum { TN_ALL_ROWS, TN_MARKED_ROWS, TN_UNMARKED_ROWS } tn_row_filter;

/* An operator that gives a cursor's rows as batches with keys and positions, and moves it on. */
typedef struct {
    tn_operator op;
    tn_block_cursor *cursor;
    tn_row_filter filter;
    size_t memory;           /* what it reads at once is a small part of this */
    const atomic_bool *halt; /* if not NULL, a run ends early once this is set */
} tn_store_reader;

tn_store_reader tn_store_reader_of(tn_block_cursor *cursor, size_t memory);

#endif
