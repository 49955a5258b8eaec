/* input.h: the bytes of a file, a pipe or standard input. */
#ifndef TN_INPUT_H
#define TN_INPUT_H

#include "base/context.h"
#include "io/edition.h"

typedef struct tn_decoder tn_decoder;

typedef struct {
    const char *name; /* for messages */
    int fd;
    tn_decoder *decoder; /* instead of `fd`, until its end: makes the input a stream */
    bool seekable, is_directory;
    uint64_t origin; /* where in the file, or in what is decoded, the input starts */
    uint64_t size;   /* when it was opened; of a stream, 0 until it is known */
    tn_buffer head;  /* the first bytes, from peeking */
    size_t head_size;
    size_t head_used; /* of a stream: how much of the head has been read again */
    bool head_is_all;
    tn_edition edition; /* of a regular file: every read fails once that has changed */
} tn_input;

/* `path` outlives the input. It is safe to close the input whether or not this fails. */
TN_CHECKED tn_status tn_input_open(tn_context *ctx, tn_input *input, const char *path);
void tn_input_close(tn_context *ctx, tn_input *input);

/* The same for a file that was open before, and so counts towards the progress already. */
TN_CHECKED tn_status tn_input_reopen(tn_context *ctx, tn_input *input, const char *path);

/* The edition of the file that the input is, or is decoded from. */
tn_edition tn_input_edition(const tn_input *input);

/* Has an input that was just reopened be the file as it was before, or fails if that is gone. */
TN_CHECKED tn_status tn_input_resume(tn_context *ctx, tn_input *input, const tn_edition *earlier);

/* Its size, which is estimated if it is being decoded; 0 if there is no telling. */
double tn_input_expected_size(const tn_input *input);

/* Has an input that was only peeked at read as a stream, from its start. */
void tn_input_make_stream(tn_context *ctx, tn_input *input);

/* Extends the head to `size` bytes, or to all there are. */
TN_CHECKED tn_status tn_input_peek(tn_context *ctx, tn_input *input, size_t size);

/* Has the input start after the head's first `size` bytes, as if they had never been. */
void tn_input_drop(tn_input *input, size_t size);

/* Ends peeking: a stream will next be read at `offset`, which is within the head. */
void tn_input_start_at(tn_context *ctx, tn_input *input, size_t offset);

/* For a stream. `*got` is below `size` only at its end. */
TN_CHECKED tn_status tn_input_read(tn_context *ctx, tn_input *input, char *to, size_t size,
                                   size_t *got);

/* From any worker, for a seekable input, or a stream that is all in its head and not yet read. The
 * bytes lie within its size. */
TN_CHECKED tn_status tn_input_read_at(tn_context *ctx, const tn_input *input, char *to, size_t size,
                                      uint64_t offset);

/* The same in two steps, for many small reads: their bytes may be used only after the check. */
TN_CHECKED tn_status tn_input_read_unchecked(tn_context *ctx, const tn_input *input, char *to,
                                             size_t size, uint64_t offset);
TN_CHECKED tn_status tn_input_check(tn_context *ctx, const tn_input *input);

#endif
