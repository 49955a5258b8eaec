/* steps.h: a join as steps, each of which joins one more input to the result so far.
 * A step's key is looked up among that result's columns, by the names that they have by then. */
#ifndef TN_STEPS_H
#define TN_STEPS_H

#include "api/join/columns.h"

typedef struct {
    tn_column_source left;
    size_t right;      /* a column of the step's input */
    bool has_one_name; /* so it is one column of the result */
} tn_key_pair;

typedef struct {
    size_t key_count;
    tn_key_pair *keys;
} tn_step;

typedef struct {
    size_t count;
    tn_step *items;            /* step i joins input i + 1 */
    size_t as_of[2];           /* the columns of --asof */
    tn_result_columns columns; /* of the result, before --select */
} tn_steps;

/* They last as the query does. */
TN_CHECKED tn_status tn_find_steps(tn_context *ctx, const tn_request *request,
                                   const tn_inputs *inputs, tn_steps *steps);

#endif
