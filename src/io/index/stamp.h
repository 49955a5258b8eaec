/* stamp.h: what tells that a file is the same as it was. */
#ifndef TN_INDEX_STAMP_H
#define TN_INDEX_STAMP_H

#include "base/common.h"

#include <sys/stat.h>

typedef struct {
    uint64_t device, inode, size;
    uint64_t modified, changed; /* nanoseconds since 1970 */
} tn_stamp;

tn_stamp tn_stamp_of(const struct stat *about);

static inline bool tn_stamps_equal(tn_stamp a, tn_stamp b) { return memcmp(&a, &b, sizeof a) == 0; }

/* Waits until any further change of the file would give it another stamp. A change within the tick
 * of the file system's clock in which the last one fell would not. */
void tn_stamp_await_tick(tn_stamp stamp);

#endif
