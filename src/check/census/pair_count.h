/* pair_count.h: counts the rows of two files that are in a join's pairs, by their offsets.
 * It does what two censuses would, at a fraction of their cost, if the pairs come in the left's
 * order. The right's rows take a bit for every second byte of their file. */
#ifndef TN_PAIR_COUNT_H
#define TN_PAIR_COUNT_H

#include "plan/logical/logical.h"

typedef struct {
    tn_relation *pairs;    /* a watch */
    tn_exprs offsets;      /* its columns: the left's, and then perhaps the right's */
    const tn_table *right; /* NULL if its rows are not to be counted */
} tn_pair_count_settings;

typedef struct {
    uint64_t rows[2];
    uint64_t most_pairs; /* of a left row */
    int64_t busiest;     /* the offset of the first that has so many */
} tn_paired_rows;

typedef struct tn_pair_count tn_pair_count;

/* SIZE_MAX unless it is a plain text file. */
size_t tn_pair_count_memory(const tn_table *right);

/* Before planning. Takes its memory at once. Lasts as the query does, but is to be closed. NULL if
 * memory ran out. */
tn_pair_count *tn_pair_count_new(tn_context *ctx, const tn_pair_count_settings *settings);
void tn_pair_count_close(tn_pair_count *count); /* accepts NULL */

/* NULL until all pairs have come. */
const tn_paired_rows *tn_paired_rows_of(const tn_pair_count *count);

#endif
