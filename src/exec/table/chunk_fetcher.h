/* chunk_fetcher.h: reads the rows of a list of chunks by their numbers. */
#ifndef TN_CHUNK_FETCHER_H
#define TN_CHUNK_FETCHER_H

#include "exec/table/chunk_list.h"

/* The list does not change until the fetcher is closed. */
TN_CHECKED tn_status tn_chunk_fetcher_open(const tn_chunk_home *home, const tn_chunk_list *list,
                                           const tn_scan_spec *spec, tn_fetcher **fetcher);

#endif
