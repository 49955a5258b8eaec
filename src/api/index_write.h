/* index_write.h: the index file that `tenon index` makes. */
#ifndef TN_API_INDEX_WRITE_H
#define TN_API_INDEX_WRITE_H

#include "io/index/index_file.h"

/* Writes an index, whole or not at all, in place of any with the same first column. `stamp` was
 * taken, and its tick awaited, before the file was opened. */
TN_CHECKED tn_status tn_index_write(const tn_indexed_file *file, tn_stamp stamp,
                                    tn_index_columns columns, tn_tree *tree);

#endif
