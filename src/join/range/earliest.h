/* earliest.h: finds which of some neighbouring rows of a directory came first in its input, in time
 * that grows with the logarithm of their number. Each level has the earliest of every few entries
 * of the level below, and the lowest is the directory's own. */
#ifndef TN_RANGE_EARLIEST_H
#define TN_RANGE_EARLIEST_H

#include "join/range/directory.h"

#define TN_EARLIEST_LEVELS 8

/* Zeroed, there is none, and its buffer can be freed. */
typedef struct {
    const tn_sort_entry *levels[TN_EARLIEST_LEVELS]; /* above the lowest, keys are positions */
    tn_buffer buffer;
} tn_earliest;

/* For a directory without intervals. Takes about a byte for each row. */
TN_CHECKED tn_status tn_earliest_build(tn_context *ctx, tn_earliest *earliest,
                                       const tn_directory *directory);

/* The earliest of the stretch's rows that reach the floor; NULL if none does. */
tn_row *tn_earliest_find(const tn_earliest *earliest, const tn_directory *directory,
                         tn_stretch rows, const tn_bound *floor);

#endif
