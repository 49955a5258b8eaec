/* accumulator.h: one running value of each group, such as a sum.
 * A state begins as zeroed bytes. States leave a table as a column of partial results, which
 * another accumulator with the same state merges as it would any column. */
#ifndef TN_ACCUMULATOR_H
#define TN_ACCUMULATOR_H

#include "exec/aggregate/aggregate.h"
#include "exec/aggregate/pile.h"

typedef enum {
    TN_FOLD_COUNT, /* of values, or without an input of rows */
    TN_FOLD_COUNTS,
    TN_FOLD_SUM,
    TN_FOLD_LEAST,
    TN_FOLD_GREATEST,
    TN_FOLD_WINNER, /* the value in the row that the least or greatest just before it chose */
    TN_FOLD_FIRST,
} tn_fold;

typedef struct {
    tn_fold fold;
    tn_type type;    /* of the input */
    size_t input;    /* a column, or TN_NO_INPUT */
    size_t partner;  /* of a winner its rank, and the reverse; otherwise the input */
    size_t distinct; /* it takes only rows that were made distinct in this column, or in none */
    size_t offset;   /* of the state in a group */
} tn_accumulator;

/* Every group's first row gives a first value, wherever the row comes from. */
static inline bool tn_accumulator_takes(const tn_accumulator *accumulator, size_t distinct) {
    return accumulator->distinct == distinct || accumulator->fold == TN_FOLD_FIRST;
}

size_t tn_state_size(const tn_accumulator *accumulator);
tn_type tn_partial_type(const tn_accumulator *accumulator);

/* What merges this accumulator's partial results, when they are in column `input`. */
tn_accumulator tn_merger_of(const tn_accumulator *accumulator, size_t input);

/* The rows [first, end) of a batch, and where they go. */
typedef struct {
    const tn_column *columns;
    size_t first, end;
    bool is_one_group;
    char *groups[TN_BATCH_ROWS]; /* by row */
    tn_selection founders;       /* the rows that began a group */
    tn_selection winners;
} tn_group_slice;

/* Text that a state keeps is copied to `texts`. */
TN_CHECKED tn_status tn_accumulate(const tn_accumulator *accumulator, tn_group_slice *slice,
                                   tn_pile *texts);

/* Fills a column with the partial results of `count` groups. Text stays where it is. */
void tn_export_states(const tn_accumulator *accumulator, char *const *groups, size_t count,
                      tn_vectors *vectors, size_t column);

#endif
