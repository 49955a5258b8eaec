/* requote.h: the fast way to give a row's cells another dialect, for rows whose odd bytes all lie
 * in well-formed quoted fields. Such a row differs only by some quotes that it no longer needs. */
#ifndef TN_CSV_REQUOTE_H
#define TN_CSV_REQUOTE_H

#include "io/csv/index.h"

/* Offsets in a block, rising, and then one that is past the row. */
typedef struct {
    size_t count;
    uint32_t offsets[256];
} tn_csv_needless_quotes;

/* For the row in [start, end). False if it is no such row, or has too many. */
bool tn_csv_find_needless_quotes(const char *bytes, const tn_csv_marks *marks, size_t start,
                                 size_t end, char output_delimiter, tn_csv_needless_quotes *found);

/* Copies some of that row's `cells`, which lie in `bytes`, without them. Returns the copy's end. */
static inline char *tn_csv_copy_requoted(char *to, const char *bytes, tn_text cells,
                                         const tn_csv_needless_quotes *quotes) {
    size_t from = (size_t)(cells.data - bytes), end = from + cells.size;
    const uint32_t *quote = quotes->offsets;
    while (*quote < from) quote++;
    for (; *quote < end; from = *quote++ + 1)
        to = tn_copy(to, (tn_text){bytes + from, *quote - from});
    return tn_copy(to, (tn_text){bytes + from, end - from});
}

#endif
