/* spill_file.h: a temporary file that any worker appends to and reads from.
 * It is private to the user, has no name, and is created by the first append. */
#ifndef TN_SPILL_FILE_H
#define TN_SPILL_FILE_H

#include "base/file.h"
#include "base/memory.h"

#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    tn_new_file file;
    tn_buffer gathered;
    size_t gathered_size;
} tn_spill_file;

#define TN_SPILL_FILE_INIT                                                                         \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER, .file = {.fd = -1 }                                     \
    }

TN_CHECKED tn_status tn_spill_append(tn_context *ctx, tn_spill_file *spill, const void *from,
                                     size_t size, uint64_t *offset);

/* The same for small pieces. They are gathered, and written in aligned stretches of `stretch`
 * bytes, which the system caches at far less cost.
 * Flush before reading; after a failure, free `gathered`. */
TN_CHECKED tn_status tn_spill_gather(tn_context *ctx, tn_spill_file *spill, tn_text piece,
                                     size_t stretch, uint64_t *offset);
TN_CHECKED tn_status tn_spill_flush(tn_context *ctx, tn_spill_file *spill);

/* Replaces bytes that were appended. */
TN_CHECKED tn_status tn_spill_overwrite(tn_context *ctx, const tn_spill_file *spill,
                                        const void *from, size_t size, uint64_t offset);
TN_CHECKED tn_status tn_spill_read(tn_context *ctx, const tn_spill_file *spill, void *to,
                                   size_t size, uint64_t offset);
void tn_spill_close(tn_spill_file *spill);

#endif
