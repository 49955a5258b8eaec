/* matches.h: what a join algorithm finds: for each row of a batch, the stored rows that match it.
 */
#ifndef TN_MATCHES_H
#define TN_MATCHES_H

#include "data/row.h"

/* Rows with one key, in their input's order. */
typedef struct {
    size_t count;
    tn_row *rows[];
} tn_row_list;

/* 0 for no row, the address of a row, or that of a list plus one. */
typedef uintptr_t tn_match;

static inline bool tn_match_is_list(tn_match match) { return match & 1; }
static inline tn_row_list *tn_match_list(tn_match match) { return (tn_row_list *)(match - 1); }

static inline tn_row *tn_match_first(tn_match match) {
    return tn_match_is_list(match) ? tn_match_list(match)->rows[0] : (tn_row *)match;
}

typedef struct {
    tn_selection tried;            /* the rows whose fate is settled here */
    tn_selection matched;          /* those of them that have a match */
    tn_match found[TN_BATCH_ROWS]; /* by row, for those tried */
} tn_matches;

#endif
