/* seekers.h: a worker's readers of a run, one for each key as far as there is room.
 * Where outer rows rise within each key, as trades of many symbols do in order of time, every key's
 * reader only moves on. Any reader serves any key, so sharing one costs only time. */
#ifndef TN_SEEKERS_H
#define TN_SEEKERS_H

#include "join/merge/sorted_run.h"

typedef struct {
    uint64_t hash; /* of the key */
    tn_run_reader reader;
} tn_seeker_slot;

/* Zeroed, they can be freed. */
typedef struct {
    const tn_sorted_run *run;
    tn_seeker_slot *slots;
    size_t count;
} tn_seekers;

/* There is at least one, and as many more as fit in `memory` with a block each. */
TN_CHECKED tn_status tn_seekers_init(tn_context *ctx, tn_arena *arena, tn_seekers *seekers,
                                     const tn_sorted_run *run, size_t memory);
void tn_seekers_free(tn_seekers *seekers);

tn_run_reader *tn_seeker_for(tn_seekers *seekers, uint64_t hash);

#endif
