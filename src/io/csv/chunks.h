/* chunks.h: cuts an input into blocks of whole records, on all workers at once.
 *
 * Each worker reads a chunk of fixed size, guesses where its first record starts, and indexes the
 * body from there. Then, in chunk order and briefly, it joins the bytes before the guess to what
 * the chunk before left over. If that seam is whole records, the guess is proved. If not, as when
 * the guess fell on a quoted line break, the whole chunk is indexed again as part of the seam.
 * No row is passed on before its start is proved. */
#ifndef TN_CSV_CHUNKS_H
#define TN_CSV_CHUNKS_H

#include "io/csv/block.h"
#include "io/read_ahead.h"

/* One worker's. Zeroed, it is ready. */
typedef struct {
    uint64_t number, offset;
    size_t size;
    bool is_last, holds_turn;
    tn_buffer bytes, seam_bytes;
    tn_csv_block seam, body; /* the chunk's records, in this order */
} tn_csv_chunk;

typedef struct {
    tn_csv_file *file;
    size_t chunk_size;
    tn_read_ahead *ahead; /* may be set, for a stream */
    uint64_t claimed, next_offset;
    bool all_claimed;
    atomic_bool has_guessed_wrong;
    tn_counter turn; /* the chunk that may use the fields below */
    tn_buffer rest;  /* from a record's start to the end of the last chunk that had its turn */
    size_t rest_size;
    size_t rest_searched; /* how much of it is known to hold no record end */
    uint64_t rest_offset, rest_line;
    bool broken;
} tn_csv_chunker;

void tn_csv_chunker_init(tn_csv_chunker *chunker, tn_csv_file *file, size_t chunk_size);
void tn_csv_chunker_destroy(tn_csv_chunker *chunker);

/* One worker at a time. A claimed chunk is then cut, and released. */
TN_CHECKED tn_status tn_csv_chunk_claim(tn_csv_chunker *chunker, tn_csv_chunk *chunk,
                                        bool *claimed);

/* The blocks hold all records before a fault even if this fails. */
TN_CHECKED tn_status tn_csv_chunk_cut(tn_csv_chunker *chunker, tn_csv_chunk *chunk);

/* Instead of cutting and releasing a chunk, after a failure. */
void tn_csv_chunk_give_up(tn_csv_chunker *chunker, const tn_csv_chunk *chunk);

void tn_csv_chunk_release(tn_csv_chunker *chunker, tn_csv_chunk *chunk);
void tn_csv_chunk_free(tn_context *ctx, tn_csv_chunk *chunk);

#endif
