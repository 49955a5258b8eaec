/* output.h: where a result goes.
 * A regular file is written without a name and appears whole on commit, so it may be one of the
 * inputs. Standard output, a device or a pipe is written in place. */
#ifndef TN_OUTPUT_H
#define TN_OUTPUT_H

#include "base/file.h"
#include "io/compressor.h"

typedef struct {
    tn_context *ctx;
    const char *name; /* for messages */
    tn_new_file file; /* only its descriptor, if written in place */
    char *path;       /* to be replaced on commit, with links followed; NULL if in place */
    char *folder;
    bool is_terminal;
    tn_compressor *compressor; /* may be NULL */
    struct {
        bool is_wanted;
        size_t passed;     /* bytes, until they prove enough to start */
        tn_buffer bytes;   /* there once it has started */
        size_t size, room; /* of the file's last block: what is held, and what it will take */
    } tail;
} tn_output;

/* A `path` of NULL or "-" is standard output. It is safe to close whether or not this fails. */
TN_CHECKED tn_status tn_output_open(tn_context *ctx, tn_output *output, const char *path);
TN_CHECKED tn_status tn_output_open_standard_error(tn_context *ctx, tn_output *output);

/* Whether the commit of one of two open outputs would do away with the other. */
bool tn_outputs_collide(const tn_output *a, const tn_output *b);

/* Whether two open outputs are written in place to one pipe or file. */
bool tn_outputs_mingle(const tn_output *a, const tn_output *b);

/* TN_STOP if the reader of a pipe has gone. A terminal gets control characters escaped. */
TN_CHECKED tn_status tn_output_write(tn_output *output, tn_text bytes);

/* The same for text whose only control characters are meant for the terminal. */
TN_CHECKED tn_status tn_output_write_verbatim(tn_output *output, tn_text bytes);

/* What is written between these two is one compressed stream. It is completed if `status` is TN_OK.
 */
TN_CHECKED tn_status tn_output_begin_compressing(tn_output *output,
                                                 tn_output_compression compression);
TN_CHECKED tn_status tn_output_end_compressing(tn_output *output, tn_status status);

/* Between these two, a large new file is written in whole blocks, and the rest is held back. The
 * system then caches it in large pages, which takes a quarter less time. Not so an output that is
 * written in place, where another writer's bytes would land inside a row. Ending may be repeated.
 */
static inline void tn_output_begin_aligning(tn_output *output) {
    output->tail.is_wanted = output->path != NULL;
}
tn_status tn_output_end_aligning(tn_output *output);

/* From any worker that has a moment: does some of the compressing. False if there was none. */
static inline bool tn_output_assist(tn_output *output) {
    return output->compressor && tn_compressor_assist(output->compressor);
}

TN_CHECKED tn_status tn_output_commit(tn_output *output);
void tn_output_close(tn_output *output);

#endif
