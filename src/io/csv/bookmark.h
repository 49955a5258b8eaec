/* bookmark.h: what it takes to come back to a file's first row once it has been closed. */
#ifndef TN_CSV_BOOKMARK_H
#define TN_CSV_BOOKMARK_H

#include "io/csv/block.h"

typedef struct {
    const char *path;
    tn_edition edition;
    uint64_t start, line; /* of the rows; the first counts bytes after decoding */
    uint64_t size;        /* if not 0, the rows end after so many bytes of a plain file */
    tn_csv_fingerprint header;
    uint32_t column_count, named_count;
    char delimiter;
    bool is_stream;
} tn_csv_bookmark;

tn_csv_bookmark tn_csv_bookmark_of(const tn_csv_file *file);

/* Opens `*file`, which is to be read as `like` is. Its input is closed by the caller in any case.
 */
TN_CHECKED tn_status tn_csv_reopen(const tn_csv_file *like, const tn_csv_bookmark *bookmark,
                                   tn_csv_file *file);

#endif
