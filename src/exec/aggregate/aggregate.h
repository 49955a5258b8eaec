/* aggregate.h: the operator that groups rows by hashing, within its memory. */
#ifndef TN_AGGREGATE_H
#define TN_AGGREGATE_H

#include "exec/operator.h"
#include "exec/store/row_store.h"

typedef enum {
    TN_COUNT_ROWS, /* its value, if it has one, is how many rows each stands for */
    TN_COUNT_VALUES,
    TN_SUM,
    TN_AVERAGE,
    TN_MINIMUM,
    TN_MAXIMUM,
    TN_ANY_VALUE, /* that of one of the group's rows, NULL or not */
} tn_aggregate_function;

#define TN_NO_INPUT SIZE_MAX

#define TN_TOO_MANY_TO_COUNT "too many rows to count: 2^63 or more"

/* The numbers are columns of the input. */
typedef struct {
    tn_aggregate_function function;
    size_t value;
    /* What a minimum or maximum goes by: the value itself, or text whose bytes rank it. */
    size_t order;
    /* An integer or text; of rows in which it is equal, one counts. Or TN_NO_INPUT. */
    size_t distinct;
    tn_type result; /* a sum of integers is an integer or a decimal; their average is a decimal */
} tn_aggregate_call;

typedef struct {
    size_t batches, peak_memory;
    tn_spill_traffic traffic;
} tn_aggregate_stats;

/* The input's first `key_count` columns, integers or text, are the key, and NULLs are equal in it.
 * The output has a column for each call, and a row for each group; one row always if there is no
 * key. */
typedef struct {
    tn_operator op;
    const tn_operator *input;
    size_t key_count;
    const tn_aggregate_call *calls;
    size_t memory;
    tn_aggregate_stats *stats;
} tn_aggregate;

/* The caller sets `memory` before it runs. Lasts as the query does, as must `calls`. NULL if memory
 * ran out. */
tn_aggregate *tn_aggregate_new(const tn_operator *input, size_t key_count,
                               const tn_aggregate_call *calls, size_t call_count,
                               double expected_groups);

#endif
