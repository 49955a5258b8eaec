#include "join/hash/sizing.h"

#include "base/estimated_size.h"
#include "join/bloom.h"
#include "join/hash/table.h"

#define CACHED_ROWS 16384         /* a partition whose buckets a worker builds in its cache */
#define MAX_CACHED_PARTITIONS 256 /* more would cost more to write to than they save */
#define ROWS_WORTH_A_WORKER 4096
#define CACHED_PARTITION (4 * TN_MIB) /* a spilled partition that is joined in the shared cache */
#define PARTITIONS_IF_GUESSING 64
#define GUESSED_KEYS ((size_t)1 << 27)

double tn_load_footprint(tn_load load) { return load.bytes + load.rows * TN_TABLE_ROW_OVERHEAD; }

static bool fits(const tn_context *ctx, tn_load load, tn_round_layout layout) {
    double block = (double)layout.shape.block_size, row = tn_load_row_size(load);
    /* A block's tail is unused where the next row did not fit, and so is part of each open block.
     */
    double waste = row < block / 2 ? (row + 2 * TN_SLACK) / block : 0.5;
    double blocks =
        load.bytes * (1 + waste) + block * (double)(layout.shape.partitions * ctx->limits.threads);
    double excess = (double)tn_block_pool_excess(tn_estimated_size(blocks), layout.limit);
    return blocks + excess + load.rows * TN_TABLE_ROW_OVERHEAD <= (double)layout.limit;
}

tn_round_layout tn_round_layout_for(const tn_context *ctx, size_t memory, tn_load build,
                                    bool is_first) {
    tn_round_layout layout = {0};
    if (is_first)
        layout.filter_bytes = tn_bloom_size_for(
            build.is_guess ? (double)tn_min(memory / 16, GUESSED_KEYS) : build.rows, memory);
    layout.limit = memory - (is_first ? layout.filter_bytes : memory / 16);

    size_t rows = tn_estimated_size(build.rows), threads = ctx->limits.threads;
    double footprint = tn_load_footprint(build), limit = (double)layout.limit;
    tn_store_wishes wishes = {
        /* Near the limit, spilling a few partitions should be enough. */
        .needed =
            tn_max(footprint > limit / 4 ? 8 : 1, tn_min(rows / ROWS_WORTH_A_WORKER, 4 * threads)),
        .wanted = build.is_guess ? PARTITIONS_IF_GUESSING
                                 : tn_min(rows / CACHED_ROWS, MAX_CACHED_PARTITIONS),
        .bytes = build.bytes,
        .row_size = tn_load_row_size(build),
    };
    layout.shape = tn_store_shape_for(ctx, layout.limit / 8, wishes);
    layout.fits = fits(ctx, build, layout);
    if (layout.fits && !build.is_guess) return layout;

    /* The more that will be spilled anyway, the more memory goes to writing it in large blocks. */
    wishes.needed = tn_max(wishes.needed, tn_estimated_size(1.6 * footprint / limit));
    wishes.wanted =
        tn_max(wishes.wanted / 4,
               tn_min(tn_estimated_size(footprint) / CACHED_PARTITION, MAX_CACHED_PARTITIONS));
    size_t buffers = footprint > 4 * limit ? layout.limit / 4 * 3 : layout.limit / 4;
    /* A stream may well be short, and should not spill because of half-empty blocks. */
    if (build.is_guess) buffers = tn_min(buffers, layout.limit / 3);
    layout.shape = tn_store_shape_for(ctx, buffers, wishes);
    return layout;
}

/* Nothing is sorted while the build side fits, so the sort gets much only if that is hopeless. */
size_t tn_hash_memory(size_t memory, tn_load build, bool ordered) {
    if (!ordered) return memory;
    bool hopeless = !build.is_guess && tn_load_footprint(build) > 2.0 * (double)memory;
    return memory / 8 * (hopeless ? 5 : 7);
}

static tn_load with_margin(tn_load load, double margin) {
    return (tn_load){load.rows * margin, load.bytes * margin, false};
}

static bool would_do(const tn_context *trial, size_t memory, const tn_hindsight *seen,
                     bool one_pass) {
    memory = tn_hash_memory(memory, seen->expected, seen->ordered);
    tn_round_layout first = tn_round_layout_for(trial, memory, seen->expected, true);
    if (fits(trial, with_margin(seen->build, 1.1), first)) return true;
    double partitions = (double)first.shape.partitions;
    tn_load pair = {seen->hot.rows + seen->smaller.rows / partitions,
                    seen->hot.bytes + seen->smaller.bytes / partitions, false};
    return one_pass && tn_round_layout_for(trial, memory, with_margin(pair, 1.25), false).fits;
}

/* More memory may allow more threads, which take some of it, so each setting is tried in full. */
tn_resources tn_resources_for(const tn_context *ctx, const tn_hindsight *seen, bool one_pass) {
    double share = (double)seen->memory / (double)ctx->limits.work_mem;
    tn_resources asked = ctx->limits.asked;
    for (tn_context trial = {0};;) {
        asked = tn_resources_raised(asked);
        trial.limits = tn_limits_from(asked);
        size_t memory = (size_t)(share * (double)trial.limits.work_mem);
        if (memory > seen->memory + seen->memory / 8 && would_do(&trial, memory, seen, one_pass))
            return asked;
    }
}
