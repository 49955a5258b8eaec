/* earliest.h: finds which of some neighbouring rows of a directory came first in its input, in time
 * that grows with the logarithm of their number. Each level has the earliest of every few entries
 * of the level below, and the lowest is the directory's own. */
#ifndef TN_RANGE_EARLIEST_H
#define TN_RANGE_EARLIEST_H

#include "join/range/directory.h"

#define TN_EARLIEST_LEVELS 8

typedef struct {
    uint64_t position; /* UINT64_MAX for no row */
    uint32_t entry;
} tn_early_row;

/* Zeroed, there is none, and its buffer can be freed. */
typedef struct {
    const tn_directory *directory;
    const tn_early_row *levels[TN_EARLIEST_LEVELS]; /* but for the lowest */
    tn_buffer buffer;
} tn_earliest;

/* Takes about a byte for each row. */
TN_CHECKED tn_status tn_earliest_build(tn_context *ctx, tn_earliest *earliest,
                                       const tn_directory *directory);

/* For a directory without intervals: the earliest of the stretch's rows that reach the floor; NULL
 * if none does. */
tn_row *tn_earliest_find(const tn_earliest *earliest, tn_stretch rows, const tn_bound *floor);

typedef struct {
    tn_early_row earliest;
    tn_stretch rows;
} tn_early_stretch;

/* Goes over a stretch's rows in the order of their input. What is left of it is a heap of
 * stretches, for which the caller gives room: one, and one more for each step. */
typedef struct {
    const tn_earliest *earliest;
    const tn_bound *floor;
    tn_early_stretch *heap;
    size_t count;
} tn_early_walk;

void tn_early_walk_begin(tn_early_walk *walk, tn_stretch rows);

/* While `count` is not 0, takes the next row. NULL if that does not reach the floor. */
tn_row *tn_early_walk_step(tn_early_walk *walk);

#endif
