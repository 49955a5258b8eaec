/* pages.h: mapped memory, and the mappings that the process keeps between queries.
 * Having the system clear fresh pages takes as long as all the rest of a join in memory. So those
 * of a query and its result may be kept for the next, as the allocators of data frame libraries do.
 * None of this is charged to a budget. Any thread may call, and sizes are whole pages. */
#ifndef TN_PAGES_H
#define TN_PAGES_H

#include "base/common.h"

#define TN_HUGE_PAGE (2 * TN_MIB)

/* Kept pages or fresh ones, huge if there are enough. NULL if the system has none. */
char *tn_pages_take(size_t size);

/* Keeps or unmaps them. To keep them, it unmaps older ones until the process has `most_kept`. */
void tn_pages_give(char *pages, size_t size, size_t most_kept);

/* Under a tight budget, only about as much as a reader hands back between two arrays. */
static inline size_t tn_pages_worth_keeping(size_t memory) {
    return memory / (memory > 1024 * TN_MIB ? 4 : 32);
}

#endif
