/* chunk_scan.h: reads a list of chunks, each as one morsel. */
#ifndef TN_CHUNK_SCAN_H
#define TN_CHUNK_SCAN_H

#include "exec/table/chunk_list.h"

/* The list does not change until the source is closed. */
TN_CHECKED tn_status tn_chunk_scan_open(const tn_chunk_home *home, const tn_chunk_list *list,
                                        const tn_scan_spec *spec, tn_source **source);

/* Fills the vectors with `count` rows of a chunk, whose bytes are `bytes`, from its row `first`. A
 * row's offset is its number in the list, and its size is 1. */
void tn_chunk_scan_rows(const tn_chunk *chunk, const char *bytes, const tn_scan_column *columns,
                        size_t first, size_t count, tn_vectors *vectors);

#endif
