/* recipe.h: how a grouping's calls are computed: the key, the accumulators that the calls share,
 * and the way from partial results to final ones. */
#ifndef TN_RECIPE_H
#define TN_RECIPE_H

#include "exec/aggregate/accumulator.h"

/* The accumulators that a call's result is made of. */
typedef struct {
    size_t value;
    size_t count; /* of an average */
    bool is_key;  /* instead, it is read back from the key, and `value` is that part */
} tn_ingredients;

typedef struct {
    tn_schema key;
    size_t *key_columns;
    tn_accumulator *accumulators; /* for input rows */
    tn_accumulator *mergers;      /* for partial rows */
    tn_schema partial;            /* a column for each accumulator */
    size_t group_size;
    const tn_aggregate_call *calls;
    tn_ingredients *ingredients; /* by call */
    tn_schema result;
    size_t computed_size; /* of a row's results that are not partial results as they stand */
} tn_recipe;

/* The key is the input's first `key_count` columns, and then `extra_key` unless it is TN_NO_INPUT.
 * The recipe lasts as the query does. */
TN_CHECKED tn_status tn_recipe_init(tn_context *ctx, tn_recipe *recipe, tn_schema input,
                                    size_t key_count, size_t extra_key,
                                    const tn_aggregate_call *calls, size_t call_count);

/* Makes the results of whole groups. Those that have to be computed go to `room`, which has
 * `computed_size` bytes for each row. */
TN_CHECKED tn_status tn_recipe_finish(tn_context *ctx, const tn_recipe *recipe,
                                      const tn_batch *partial, tn_column *results, char *room);

#endif
