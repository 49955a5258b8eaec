/* output.h: where a result goes.
 * A regular file is written without a name and appears whole on commit, so it may be one of the
 * inputs. Standard output, a device or a pipe is written in place. */
#ifndef TN_OUTPUT_H
#define TN_OUTPUT_H

#include "base/context.h"
#include "base/file.h"

typedef struct {
    tn_context *ctx;
    const char *name; /* for messages */
    tn_new_file file; /* only its descriptor, if written in place */
    char *path;       /* to be replaced on commit, with links followed; NULL if in place */
    char *folder;
    bool is_terminal;
} tn_output;

/* A `path` of NULL or "-" is standard output. It is safe to close whether or not this fails. */
TN_CHECKED tn_status tn_output_open(tn_context *ctx, tn_output *output, const char *path);
TN_CHECKED tn_status tn_output_open_standard_error(tn_context *ctx, tn_output *output);

/* Whether the commit of one of two open outputs would do away with the other. */
bool tn_outputs_collide(const tn_output *a, const tn_output *b);

/* TN_STOP if the reader of a pipe has gone. A terminal gets control characters escaped. */
TN_CHECKED tn_status tn_output_write(tn_output *output, tn_text bytes);

TN_CHECKED tn_status tn_output_commit(tn_output *output);
void tn_output_close(tn_output *output);

#endif
