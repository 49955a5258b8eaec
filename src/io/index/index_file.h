/* index_file.h: the indexes that lie beside a text file.
 * One is named after the file and its first column, so finding none takes one failed open for each
 * key, however large the directory is. */
#ifndef TN_INDEX_FILE_H
#define TN_INDEX_FILE_H

#include "btree/offer.h"
#include "data/table.h"
#include "io/index/header.h"

typedef struct {
    tn_context *ctx;
    tn_table *table; /* its name is the file's path */
    int fd;
    tn_index_reading reading;
    struct tn_index_file *looked_at;
} tn_indexed_file;

/* As a table's open_index. */
TN_CHECKED tn_status tn_indexed_file_open(tn_indexed_file *file, const tn_index_key *keys,
                                          size_t count, tn_index **index);
void tn_indexed_file_close(tn_indexed_file *file);

/* Where the index that starts with this column is. Lasts as the query does; NULL if memory ran out.
 */
const char *tn_index_path(const tn_indexed_file *file, size_t column);

#endif
