/* input.h: an Arrow C stream as an input.
 * One that is in memory anyway, or proves short, is held whole: its size is then known, it can be
 * scanned again, and its columns are gathered late. Any other is read once, as a pipe is. */
#ifndef TN_ARROW_INPUT_H
#define TN_ARROW_INPUT_H

#include "data/table.h"
#include "tenon_arrow.h"

typedef struct tn_arrow_input tn_arrow_input;

/* Takes the stream over, also on failure. Copies `name`. */
TN_CHECKED tn_status tn_arrow_input_new(tn_context *ctx, const char *name,
                                        struct ArrowArrayStream *stream, bool in_memory,
                                        tn_arrow_input **input);
void tn_arrow_input_free(tn_arrow_input *input); /* accepts NULL */

/* The table lies in the context's arena, and the input outlives it. */
TN_CHECKED tn_status tn_arrow_input_open(tn_arrow_input *input, tn_table **table);

/* Infinite unless the input is held. */
double tn_arrow_input_rows(const tn_arrow_input *input);

/* About the bytes of a row. */
double tn_arrow_input_width(const tn_arrow_input *input);

#endif
