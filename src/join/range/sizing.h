/* sizing.h: how a range join divides its memory, which the planner must foresee. */
#ifndef TN_RANGE_SIZING_H
#define TN_RANGE_SIZING_H

#include "join/merge/run_directory.h"

/* Rows that are expected to take so many times the memory go straight to disk. */
#define TN_HOPELESS 1.05

/* Shares of a sweep's memory. */
#define TN_RUN_SHARE 8    /* for the directory of a run on disk */
#define TN_SEEKER_SHARE 4 /* for a block of each key, while outer rows stream past that run */

/* Such blocks are small: a worker's memory has 4,096. But each has some rows, and their directory
 * fits. */
static inline size_t tn_streamed_block_size(const tn_context *ctx, size_t memory, double rows,
                                            double row_size) {
    const size_t entries = memory / TN_RUN_SHARE / sizeof(tn_run_entry) / 2 + 1;
    const double size = row_size * (rows > 32.0 * (double)entries ? rows / (double)entries : 32);
    const size_t wish =
        tn_max(memory / ctx->limits.threads / 4096, size < (double)memory ? (size_t)size : memory);
    return tn_run_block_size(ctx, memory / TN_RUN_SHARE, wish);
}

#endif
