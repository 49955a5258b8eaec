/* rejects.h: the bad rows that a command sets aside.
 * Each input's rows wait in a temporary file. When the command has succeeded they are written out,
 * input after input, so the result does not depend on which was read first, or how often. */
#ifndef TN_REJECTS_H
#define TN_REJECTS_H

#include "base/context.h"
#include "base/spill_file.h"

/* A place in an input that may be several files. */
typedef struct {
    size_t file;
    uint64_t offset;
} tn_reject_mark;

/* One input's. Those who add to it take turns, in the order of the rows. */
typedef struct tn_reject_list {
    struct tn_reject_list *next;
    const struct tn_reject_file *destination;
    const char *input;
    uint64_t reading;    /* a hash of how the input is read */
    tn_reject_mark mark; /* all bad rows before this are in the list */
    tn_spill_file rows;
    _Atomic uint64_t count;
    bool is_begun, is_complete; /* a scan has read some of the input; all of it */
    char first_place[TN_MESSAGE_SIZE / 2];
} tn_reject_list;

/* A command's. Zeroed, it is empty. */
typedef struct {
    tn_arena arena;
    struct tn_reject_file *files;
    tn_reject_list *lists;
    struct tn_spared_path *spared;
    bool is_published;
} tn_rejects;

/* Writes the files, unless that is done. It comes before the result is committed, which may replace
 * the only other copy of the bad rows. */
TN_CHECKED tn_status tn_rejects_publish(tn_context *ctx, tn_rejects *rejects);

/* Keeps rejects from replacing the file at `path`, which outlives them. */
TN_CHECKED tn_status tn_rejects_spare(tn_context *ctx, tn_rejects *rejects, const char *path);

/* Fails if rejects that are written to `path` would replace the file at `other`. */
TN_CHECKED tn_status tn_rejects_check(tn_context *ctx, const char *path, const char *other);

/* The list for an input whose rejects go to `path`: the same each time that it is opened. */
TN_CHECKED tn_status tn_rejects_list(tn_context *ctx, tn_rejects *rejects, const char *path,
                                     const char *input, uint64_t reading, tn_reject_list **list);

/* Writes the files, and remarks how many rows each input had. If no input was read, as for a plan
 * alone, nothing is replaced. */
TN_CHECKED tn_status tn_rejects_commit(tn_context *ctx, tn_rejects *rejects);
void tn_rejects_free(tn_context *ctx, tn_rejects *rejects);

#endif
