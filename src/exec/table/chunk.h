/* chunk.h: some rows of a stored table, a column at a time. A chunk holds no pointers.
 *
 *     each column's places and bounds | values, validity?, text? | values ...
 *
 * Numbers lie as a batch has them, or in 32 bits if all fit those and have one scale. A text
 * column's values are the offsets at which its texts end. A column without NULLs has no validity,
 * and one of only NULLs has no parts at all. */
#ifndef TN_CHUNK_H
#define TN_CHUNK_H

#include "data/sieve.h"

typedef struct {
    tn_buffer values, text;
    tn_buffer present; /* a byte for each row */
    size_t text_size, nulls;
} tn_column_builder;

typedef struct {
    tn_context *ctx;
    tn_schema schema;
    tn_column_builder *columns;
    size_t row_size;   /* without text */
    size_t rows, size; /* NULLs count, as the builder holds them */
} tn_chunk_builder;

/* It is safe to free the builder whether or not this fails, and while it is zeroed. */
TN_CHECKED tn_status tn_chunk_builder_init(tn_context *ctx, tn_arena *arena,
                                           tn_chunk_builder *builder, tn_schema schema);
void tn_chunk_builder_free(tn_chunk_builder *builder);

/* Adds the batch's rows from `*next` on, until its size reaches `limit`, and moves `*next` on. */
TN_CHECKED tn_status tn_chunk_builder_add(tn_chunk_builder *builder, const tn_batch *batch,
                                          size_t *next, size_t limit);

size_t tn_chunk_size(const tn_chunk_builder *builder);

/* Writes the chunk, and empties the builder. */
void tn_chunk_seal(tn_chunk_builder *builder, char *chunk);

/* False if the least and greatest numbers of its columns show that no row passes all the sieves. */
bool tn_chunk_may_pass(const char *chunk, const tn_sieve *sieves);

/* For a chunk that may pass: sets a flag for each of `count` rows, to 0 if it does not. False, and
 * none is set, if the sieves rule nothing out. `first`, and the room for flags, are multiples of 8.
 */
bool tn_chunk_sift(const char *chunk, const tn_sieve *sieves, size_t first, size_t count,
                   uint8_t *flags);

/* Sets the vectors' column `to` to `count` rows of a chunk's column. It points into the chunk. */
void tn_chunk_read(const char *chunk, size_t column, size_t first, size_t count,
                   tn_vectors *vectors, size_t to);

/* The same for the rows at these distances from `first`. */
void tn_chunk_pick(const char *chunk, size_t column, size_t first, const uint16_t *rows,
                   size_t count, tn_vectors *vectors, size_t to);

/* The same for single rows: row `rows[i]` of `chunks[i]`, for each i. */
void tn_chunks_gather(const char *const *chunks, const uint32_t *rows, size_t column, size_t count,
                      tn_vectors *vectors, size_t to);

#endif
