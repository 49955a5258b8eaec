/* placed_cells.h: how a placement holds rows of text. An entry has only the right row's raw cells,
 * as one sized string in which all but the last are sized again. The left's columns are taken from
 * its stored row, so they are not copied for each of its matches. */
#ifndef TN_PLACED_CELLS_H
#define TN_PLACED_CELLS_H

#include "exec/sort/position.h"
#include "exec/store/row_store.h"
#include "join/join.h"

/* Its user frees `left_rows`. */
typedef struct {
    const tn_join_spec *spec;
    size_t *held, held_count; /* the result's columns that are the right's */
    tn_buffer left_rows;      /* their addresses, by index */
} tn_placed_cells;

/* The mean size of an entry's cells; 0 if the join has a column that cannot be held. */
double tn_placed_cells_size(const tn_join_spec *spec);

/* The index of a left row, where each morsel has `morsel_rows` indexes. */
static inline uint32_t tn_placed_index(uint64_t position, uint64_t morsel_rows) {
    return (uint32_t)((position >> TN_ROW_BITS) * morsel_rows + position);
}

/* The store has the left's rows, all resident. They must stay until the last has been decoded. */
TN_CHECKED tn_status tn_placed_cells_init(tn_placed_cells *self, tn_arena *arena,
                                          const tn_join_spec *spec, const tn_row_store *left,
                                          uint64_t morsel_rows, size_t indexes);

/* For each of a batch of the result's rows, the size of the string that holds its cells. */
void tn_placed_cells_measure(const tn_placed_cells *self, const tn_batch *batch, size_t *sizes);

/* Writes that string, without its size. Slack follows it. */
static TN_ALWAYS_INLINE char *tn_placed_cells_encode(const tn_placed_cells *self, char *to,
                                                     const tn_batch *batch, size_t row) {
    for (size_t i = 0; i < self->held_count; i++) {
        const tn_text cells = ((const tn_text *)batch->columns[self->held[i]].values)[row];
        to = tn_copy(i + 1 < self->held_count ? tn_put_size(to, cells.size) : to, cells);
    }
    return to;
}

/* Fills the result's columns. `strings`, which it uses up, have no data where a row is padded. */
void tn_placed_cells_decode(const tn_placed_cells *self, tn_row_decoder *left,
                            const uint32_t *indexes, tn_text *strings, size_t count,
                            tn_vectors *result);

#endif
