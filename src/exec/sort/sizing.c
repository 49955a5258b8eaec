#include "exec/sort/sizing.h"

#include "base/estimated_size.h"
#include "exec/sort/radix.h"

#include <math.h>

#define HEADROOM 2 /* bounds from a sample make partitions uneven */

tn_store_shape tn_sort_shape_for(const tn_context *ctx, tn_sort_size size) {
    double bytes = size.rows * size.row_size, to_sort = bytes + size.rows * TN_ENTRY_BYTES;
    double share = (double)size.drain_memory / (double)tn_sorting_workers(ctx);
    tn_store_wishes wishes = {
        .needed = tn_min(tn_estimated_size(HEADROOM * to_sort / share) + 2, size.most_partitions),
        .wanted = tn_min(tn_estimated_size(to_sort) / TN_CACHED_SORT, size.most_partitions),
        .bytes = bytes,
        .row_size = size.row_size,
    };
    return tn_store_shape_for(ctx, size.memory / 4 * 3, wishes);
}

/* The forecast takes the sorter's own steps, with partitions of likely sizes. */

/* The share of the rows whose partitions exceed `limit`, in mean sizes, and the mean size of those.
 * `spread` is the sizes' standard deviation. A logistic curve stands in for the normal one. */
static double share_above(double limit, double spread, double *size) {
    const double typical = 1 + spread * spread; /* a row is more likely in a large partition */
    const double scale = 0.59 * spread, distance = fmin((typical - limit) / scale, 30);
    const double share = 1 / (1 + exp(-distance));
    *size = distance < 30 && share > 0 ? limit + scale * log1p(exp(distance)) / share : typical;
    return share;
}

static double trips_of(const tn_context *ctx, tn_sort_size size, double samples, unsigned depth) {
    size.most_partitions = (size_t)fmin(fmax(samples, 2), TN_MAX_PARTITIONS);
    const tn_store_shape shape = tn_sort_shape_for(ctx, size);
    const tn_block_use use = tn_block_use_of(shape.block_size, size.row_size);
    const double partitions = (double)shape.partitions, workers = (double)tn_sorting_workers(ctx);
    const double bytes = size.rows * size.row_size, blocks = bytes / use.rows_share,
                 entries = size.rows * TN_ENTRY_BYTES;
    const double open = partitions * (double)(shape.block_size * ctx->limits.threads);
    const double spread = sqrt((partitions - 1) / (fmax(samples, partitions) + 1));

    /* Whole partitions are spilled, and all if what is then free is too little to sort one in. */
    const double limit = (double)size.memory -
                         (double)tn_block_pool_excess(tn_estimated_size(blocks), size.memory) / 2,
                 held = fmin(blocks + open / 2, limit);
    const double spilled =
        blocks + open / 2 <= limit
            ? 0
            : fmin(ceil((1 - (limit - open) / blocks) * partitions) / partitions, 1);
    const double largest = (1 + spread) * (entries + (spilled > 0 ? bytes : 0)) / partitions;
    if (largest <= ((double)size.drain_memory - held) / workers) return spilled * use.traffic;

    /* Each worker's last block of a partition is about half full. */
    const double trips =
        use.traffic + 0.25 * fmin(open, partitions * ctx->limits.threads * TN_PAGE) / bytes;
    double part;
    const double room = fmax((double)size.drain_memory / workers, (double)shape.block_size);
    const double split = share_above(room * partitions / (bytes + entries), spread, &part);
    if (split < 0.01 || depth == 0) return trips;
    size.rows *= fmin(part / partitions, 0.75);
    samples = fmin((double)size.drain_memory / 4 / (size.row_size + sizeof(tn_whole_key)),
                   size.rows * size.row_size / (double)shape.block_size / use.rows_share + 1);
    return trips + split * trips_of(ctx, size, samples, depth - 1);
}

double tn_expected_trips(const tn_context *ctx, double rows, double row_size, size_t memory) {
    if (rows < 1) return 0;
    const tn_sort_size size = {rows, row_size, memory / 4 * 3, memory, 0};
    const double samples = (double)size.memory / 4 / (row_size + sizeof(tn_whole_key));
    return trips_of(ctx, size, fmin(samples, 8192), 24);
}
