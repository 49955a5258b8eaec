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

/* Fills in `matched`, once all of a batch's rows have been tried. */
void tn_select_matched(tn_matches *matches);

/* The other rows that were tried. */
void tn_select_unmatched(const tn_matches *matches, tn_selection *unmatched);

typedef struct {
    size_t count;
    uint16_t rows[TN_BATCH_ROWS]; /* of the batch */
    tn_row *stored[TN_BATCH_ROWS];
} tn_pairs;

/* Goes over the pairs of the selected rows and what they found, in order. */
typedef struct {
    const tn_selection *selection;
    const tn_match *found;
    tn_match missing; /* stands in for a row that found nothing */
    size_t next;      /* in the selection */
    tn_row *const *list;
    size_t left; /* of the list of the row before `next` */
} tn_pair_cursor;

/* Takes up to `room` pairs, and has their rows fetched into the cache. False if there are no more.
 */
static inline bool tn_next_pairs(tn_pair_cursor *cursor, tn_pairs *pairs, size_t room) {
    tn_pair_cursor at = *cursor;
    size_t count = 0;
    while (count < room && (at.left || at.next < at.selection->count)) {
        uint16_t row = at.selection->rows[at.left ? at.next - 1 : at.next++];
        tn_match match = at.found[row] ? at.found[row] : at.missing;
        if (!tn_match_is_list(match)) {
            pairs->rows[count] = row;
            pairs->stored[count++] = (tn_row *)match;
            continue;
        }
        if (!at.left) at.list = tn_match_list(match)->rows, at.left = tn_match_list(match)->count;
        const size_t taken = tn_min(at.left, room - count);
#pragma GCC unroll 4
        for (size_t i = 0; i < taken; i++) {
            pairs->rows[count + i] = row;
            tn_row_prefetch(pairs->stored[count + i] = at.list[i]);
        }
        count += taken, at.list += taken, at.left -= taken;
    }
    *cursor = at;
    pairs->count = count;
    return count > 0;
}

#endif
