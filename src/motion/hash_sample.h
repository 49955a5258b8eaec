/* hash_sample.h: an even sample of the keys that pass, in which the frequent ones show. */
#ifndef TN_MOTION_HASH_SAMPLE_H
#define TN_MOTION_HASH_SAMPLE_H

#include "motion/router.h"

/* A sink for one worker. */
typedef struct {
    tn_sink sink;
    tn_router *router;
    uint64_t *hashes;
    size_t count;
    uint64_t seen;
    uint64_t stop_at; /* it ends a pipeline once it has seen so many rows */
    uint64_t random;
} tn_hash_sample;

/* Lasts as the query does. */
TN_CHECKED tn_status tn_hash_sample_init(tn_hash_sample *sample, tn_router *router);

/* Brings equal hashes together. */
void tn_hash_sample_sort(tn_hash_sample *sample);

#endif
