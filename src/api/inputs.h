/* inputs.h: opens a request's two inputs, and finds the key in their headers. */
#ifndef TN_INPUTS_H
#define TN_INPUTS_H

#include "api/names.h"
#include "api/request.h"
#include "io/csv/reader.h"

typedef struct {
    tn_table *tables[2];
    tn_csv_findings findings[2];
    tn_names names[2];
    size_t key_count;
    size_t *keys[2];
    bool *key_has_one_name; /* so it is one column of the result */
    size_t as_of[2];        /* the columns of --asof */
} tn_inputs;

/* `inputs` is zeroed, and safe to close whether or not this fails. */
TN_CHECKED tn_status tn_inputs_open(tn_context *ctx, const tn_request *request, tn_inputs *inputs);
void tn_inputs_close(tn_inputs *inputs);

/* Finds a column of one input, or fails as a wrong call. */
TN_CHECKED tn_status tn_inputs_find(tn_context *ctx, const tn_inputs *inputs, tn_side side,
                                    const char *name, size_t *column);

#endif
