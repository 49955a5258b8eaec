/* limits.h: how a memory budget is divided. */
#ifndef TN_LIMITS_H
#define TN_LIMITS_H

#include "base/common.h"

#define TN_MIN_MEMORY (16 * TN_MIB)
#define TN_MIN_WORK_MEM (64 * TN_KIB)
#define TN_MAX_RECORD (256 * TN_MIB)
#define TN_MAX_THREADS 256

/* What the user asked for; zero and NULL leave the choice open. */
typedef struct {
    size_t memory, work_mem, threads, chunk_size;
    const char *temp_dir;
} tn_resources;

typedef struct {
    size_t memory;         /* the process's peak resident memory */
    size_t allocations;    /* the part of it that is not code and stacks */
    size_t reserved;       /* the part of that for workers' buffers and a long record */
    size_t decoding;       /* the part of that for reading Parquet, once a file is open */
    size_t work_mem;       /* the most for one operator's hash tables, sorts and spill buffers */
    bool work_mem_is_set;  /* the user's --work-mem is the bound, not --memory */
    size_t record_size;    /* the longest record that is accepted */
    size_t chunk_size;     /* bytes of input that a worker takes at a time */
    size_t output_size;    /* bytes in an output buffer */
    size_t output_buffers; /* how many a worker may fill before its turn to write has come */
    unsigned threads;
    const char *temp_dir;
    tn_resources asked;
} tn_limits;

tn_limits tn_limits_from(tn_resources asked);

#define TN_LEAST_SPARE (256 * TN_KIB)

/* What the workers' buffers leave for operators, plans and stored tables. However many codecs take
 * their share, a little is left, out of the room for a long record. */
static inline size_t tn_spare_memory(const tn_limits *limits) {
    return tn_max(limits->allocations, limits->reserved + TN_LEAST_SPARE) - limits->reserved;
}

/* A --memory above the present one that would have `bytes` to spare. */
size_t tn_memory_to_spare(const tn_limits *limits, size_t bytes);

/* Every worker may hold a record of this size at once. Longer ones take turns. */
static inline size_t tn_ordinary_record_size(const tn_limits *limits) {
    return tn_max(2 * limits->output_size, limits->record_size / limits->threads / 2);
}

/* The same request with a little more memory for operators: --work-mem if that is set, and --memory
 * if that is the bound. */
tn_resources tn_resources_raised(tn_resources asked);

#endif
