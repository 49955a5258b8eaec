/* seekable.h: a scan with its filter and projection, read at any place by one worker.
 * A row's place is the offset and size that a scan gives with TN_AS_OFFSET and TN_AS_SIZE. Offsets
 * rise with the rows. */
#ifndef TN_SEEKABLE_H
#define TN_SEEKABLE_H

#include "exec/scan.h"
#include "expr/expr.h"

typedef struct {
    const tn_scan *scan;   /* of a table that has open_fetcher */
    tn_exprs layout;       /* the scan's columns */
    const tn_expr *filter; /* may be NULL */
    tn_exprs columns;      /* what it gives */
    tn_schema schema;      /* of those */
} tn_seekable;

/* An operator that gives all the rows, with only the columns from `first` on, and then each row's
 * offset and size. Lasts as the query does. NULL if memory ran out. */
const tn_operator *tn_seekable_places(const tn_seekable *seekable, size_t first);

typedef struct tn_seeker tn_seeker;

/* From any worker. `*seeker` is NULL on failure. */
TN_CHECKED tn_status tn_seeker_open(const tn_seekable *seekable, tn_seeker **seeker);
void tn_seeker_close(tn_seeker *seeker); /* accepts NULL */

/* These say what is read next: the rows from the one at the offset `from` to before the one at
 * `to`, which is UINT64_MAX for the table's end; or rows by their places, which outlive the
 * reading. */
void tn_seeker_seek_range(tn_seeker *seeker, uint64_t from, uint64_t to);
void tn_seeker_seek_rows(tn_seeker *seeker, const int64_t *offsets, const int64_t *sizes,
                         size_t count);

/* The next rows that pass the filter, in the order asked for, with their offsets as positions. The
 * batch is empty at the end, and lasts until the next call. */
TN_CHECKED tn_status tn_seeker_next(tn_seeker *seeker, tn_batch *batch);

#endif
