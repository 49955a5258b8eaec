/* layout.h: a motion file, in which one process leaves rows for others, sorted into buckets.
 *
 *     chunk ... | the chunk list of each bucket | an entry for each bucket, the last first
 *
 * A chunk is stored rows of one bucket, which keep their order. So a sender makes one file however
 * many receivers there are, and each of those reads only its own part. The files last for one run,
 * among processes of one build. */
#ifndef TN_MOTION_LAYOUT_H
#define TN_MOTION_LAYOUT_H

#include "data/row.h"

typedef struct {
    uint64_t offset;
    uint32_t size, rows;
} tn_motion_chunk;

typedef struct {
    uint64_t list_offset, rows;
    uint64_t signature;
} tn_motion_entry;

/* Tells a receiver that the rows have the fields which it expects. */
static inline uint64_t tn_motion_signature(tn_schema schema) {
    uint64_t sum = schema.count;
    for (size_t i = 0; i < schema.count; i++)
        sum = sum * 0x100000001b3 + (schema.fields[i].cells << 8 | schema.fields[i].type);
    return sum;
}

#endif
