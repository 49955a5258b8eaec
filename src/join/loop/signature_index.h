/* signature_index.h: finds, among the rows of a resident tape, those that share a signature with a
 * given row, and so spares a loop the others. Each signature column has a chained hash table.
 * Chains are in the tape's order, so merging them gives each row once, in that order. */
#ifndef TN_SIGNATURE_INDEX_H
#define TN_SIGNATURE_INDEX_H

#include "exec/store/row_tape.h"
#include "join/sweep.h"

/* Zeroed, it can be freed. */
typedef struct {
    const tn_sweep *sweep;
    uint32_t count; /* of rows; as a row's number, the end of a chain */
    tn_buffer rows;
    tn_buffer walks; /* each worker's place in each table */
    struct tn_signature_table {
        tn_buffer heads, marks, links;
        bool has_rows;
    } tables[TN_MOST_SIGNATURES];
} tn_signature_index;

/* What an index takes for each row; 0 for a join without signatures. */
size_t tn_signature_index_row_bytes(const tn_join_spec *spec);

/* The tape has rows of `side`. It is safe to free the index whether or not this fails. */
TN_CHECKED tn_status tn_signature_index_build(tn_signature_index *index, const tn_sweep *sweep,
                                              tn_side side, const tn_row_tape *tape);
void tn_signature_index_free(tn_signature_index *index);

/* Joins a batch of the other side, which is `side`, with the rows. */
TN_CHECKED tn_status tn_signature_index_join(const tn_signature_index *index, unsigned worker,
                                             tn_side side, const tn_batch *batch);

#endif
