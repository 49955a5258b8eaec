/* inputs.h: opens a join's inputs, and names them. */
#ifndef TN_INPUTS_H
#define TN_INPUTS_H

#include "api/names.h"
#include "api/request.h"
#include "io/csv/reader.h"

typedef struct {
    tn_table *table;
    tn_csv_findings findings;
    tn_names names;
    const char *alias;  /* qualifies its columns: l and r, or among more inputs the file's stem */
    const char *suffix; /* for a column whose name an earlier input has taken */
    tn_key_names on;    /* of the step that joins it to the inputs before it */
} tn_join_input;

typedef struct {
    size_t count;
    tn_join_input *items;
    size_t column_count; /* of them all */
} tn_inputs;

/* `inputs` is zeroed, and safe to close whether or not this fails. */
TN_CHECKED tn_status tn_inputs_open(tn_context *ctx, const tn_request *request, tn_inputs *inputs);
void tn_inputs_close(tn_inputs *inputs);

/* Finds a column of one input, or fails as a wrong call. */
TN_CHECKED tn_status tn_inputs_find(tn_context *ctx, const tn_inputs *inputs, size_t input,
                                    const char *name, size_t *column);

#endif
