/* placed_cells.h: how a placement holds a row of the result as a string of bytes.
 * - A row of a few integers, such as the row numbers of tables in memory, is its values and then a
 *   byte with a bit for each that is NULL.
 * - Otherwise the right's columns must be raw, and the string has only those, all but the last with
 *   their size. The left's are taken from its stored row, so they are not copied for each match. */
#ifndef TN_PLACED_CELLS_H
#define TN_PLACED_CELLS_H

#include "exec/sort/position.h"
#include "exec/store/row_store.h"
#include "join/keyed_input.h"

/* Its user frees `left_rows`. */
typedef struct {
    const tn_join_spec *spec;
    const tn_row_store *left;
    uint64_t morsel_rows;     /* the indexes that each of the left's morsels has */
    size_t *held, held_count; /* the result's columns that are the right's */
    tn_buffer left_rows;      /* their addresses, by index; none for rows of integers */
} tn_placed_cells;

bool tn_places_numbers(const tn_join_spec *spec);

/* The mean size of a row's string; 0 if the join has a column that cannot be held. */
double tn_placed_size(const tn_join_spec *spec);

/* A left row's index, from its position, and back. */
static inline uint32_t tn_placed_index(uint64_t position, uint64_t morsel_rows) {
    return (uint32_t)((position >> TN_ROW_BITS) * morsel_rows + position);
}

static inline uint64_t tn_placed_position(uint32_t index, uint64_t morsel_rows) {
    return tn_position_of(index / morsel_rows, index % morsel_rows);
}

/* The store has the left's rows, all resident. They must stay until the last has been decoded. */
TN_CHECKED tn_status tn_placed_cells_init(tn_placed_cells *self, tn_arena *arena,
                                          const tn_join_spec *spec, const tn_row_store *left,
                                          tn_input_extent extent);

/* The sizes of the strings for a batch of the result. It has no positions if it is padded. */
void tn_placed_cells_measure(const tn_placed_cells *self, const tn_batch *batch, size_t *sizes);

/* Writes those strings one after another. Slack follows them. */
void tn_placed_cells_encode(const tn_placed_cells *self, const tn_batch *batch, char *to);

#define TN_PADDED_SIZE UINT32_MAX

typedef struct {
    const char *string;
    uint32_t index, size;
} tn_placed_row;

/* One worker's, who frees its arena. */
typedef struct {
    tn_arena arena;
    tn_vectors result;
    tn_row_decoder *left;
} tn_placed_decoder;

TN_CHECKED tn_status tn_placed_decoder_init(const tn_placed_cells *self, tn_placed_decoder *decoder,
                                            tn_schema result);

tn_batch tn_placed_cells_decode(const tn_placed_cells *self, tn_placed_decoder *decoder,
                                const tn_placed_row *rows, size_t count);

#endif
