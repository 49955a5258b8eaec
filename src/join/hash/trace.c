#include "join/hash/trace.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>

#define HOTTEST 5

static const char *const side_names[] = {"left", "right"};

static TN_PRINTF(3, 4) void say(const tn_context *ctx, unsigned indent, const char *format, ...) {
    if (!ctx->trace) return;
    va_list arguments;
    va_start(arguments, format);
    fprintf(ctx->trace, "%*s", (int)(2 * indent), "");
    vfprintf(ctx->trace, format, arguments);
    fputc('\n', ctx->trace);
    va_end(arguments);
}

void tn_trace_start(const tn_round *first, const tn_join_spec *spec) {
    const tn_context *ctx = first->ctx;
    const tn_round_settings *settings = &first->settings;
    tn_store_shape shape = first->layout.shape;
    size_t buffers = shape.partitions * ctx->limits.threads;
    say(ctx, 0, "Hash join, hashing the %s input, on %u thread%s", side_names[settings->build_side],
        ctx->limits.threads, tn_plural(ctx->limits.threads));
    say(ctx, 0, "Memory");
    say(ctx, 1, "for the join: %zu bytes", spec->memory);
    say(ctx, 1, "set aside for restoring row order: %zu bytes", spec->memory - settings->memory);
    say(ctx, 1, "filter size, if anything spills: %zu bytes", first->bloom.bytes);
    say(ctx, 1, "for rows, buffers and buckets: %zu bytes", first->layout.limit);
    say(ctx, 1, "partitions: %zu", shape.partitions);
    say(ctx, 1, "block size: %zu bytes", shape.block_size);
    say(ctx, 1, "buffers: %zu blocks at most, of which %zu are being filled",
        first->layout.limit / shape.block_size, buffers);
    say(ctx, 1, "estimated build size: %.0f rows, %.0f bytes%s", settings->load.rows,
        settings->load.bytes, settings->load.is_guess ? " (a guess: the input is a stream)" : "");
    say(ctx, 1, "estimated row length: %.0f bytes, and up to %d more in the table",
        tn_join_row_size(spec, settings->build_side), TN_TABLE_ROW_OVERHEAD);
}

static void list_partitions(const tn_round *round, unsigned indent) {
    const tn_row_store *build = &round->stores[round->settings.build_side];
    const tn_row_store *probe = &round->stores[tn_other(round->settings.build_side)];
    say(round->ctx, indent,
        "partition        rows         bytes  blocks written  buffers held  "
        "in memory  probe rows spilled");
    for (size_t i = 0; round->ctx->trace && i < build->settings.partition_count; i++) {
        const tn_partition *one = &build->partitions[i];
        say(round->ctx, indent,
            "%9zu %11" PRIu64 " %13" PRIu64 " %15" PRIu64 " %13" PRIu64 " %10s %19" PRIu64, i,
            one->rows, one->bytes, one->blocks_written, one->blocks_held,
            one->spilled ? "no" : "yes", one->spilled ? probe->partitions[i].rows : 0);
    }
}

void tn_trace_partitions(const tn_round *round) {
    say(round->ctx, 0, "Partitions");
    list_partitions(round, 1);
    if (tn_round_has_spilled(round)) say(round->ctx, 0, "Spilled pairs");
}

void tn_trace_repartition(const tn_round *round) {
    say(round->ctx, round->settings.depth + 1,
        "partitioned again with a new seed, in blocks of %zu bytes:",
        round->layout.shape.block_size);
    list_partitions(round, round->settings.depth + 1);
}

void tn_trace_bundles(const tn_round *parent, size_t partition, size_t keys, tn_load rest) {
    say(parent->ctx, 1,
        "pair %zu: the right rows of %zu hot key%s are set aside until the result is in order, "
        "which leaves %.0f rows, %.0f bytes",
        partition, keys, tn_plural(keys), rest.rows, rest.bytes);
}

void tn_trace_pair(const tn_round *parent, size_t partition, tn_side hashed, const char *decision) {
    tn_load left = tn_round_load(parent, TN_LEFT, partition, partition + 1);
    tn_load right = tn_round_load(parent, TN_RIGHT, partition, partition + 1);
    say(parent->ctx, parent->settings.depth + 1,
        "pair %zu: left %.0f rows, %.0f bytes; right %.0f rows, %.0f bytes; hashing the %s, roles "
        "%s; %s",
        partition, left.rows, left.bytes, right.rows, right.bytes, side_names[hashed],
        hashed == parent->settings.build_side ? "kept" : "swapped", decision);
}

void tn_trace_pass(const tn_round *piece, size_t pass, double rows_left, double rows_taken) {
    say(piece->ctx, piece->settings.depth + 1,
        "pass %zu over the %s side: %.0f rows left, %.0f taken, %.0f remaining", pass,
        side_names[piece->settings.build_side], rows_left, rows_taken, rows_left - rows_taken);
}

static void list_buckets(const tn_context *ctx, const tn_bucket_histogram *histogram) {
    say(ctx, 0, "Rows per bucket, over all tables");
    for (size_t bin = 0; bin < TN_COUNT(histogram->buckets); bin++) {
        uint64_t buckets = histogram->buckets[bin];
        if (bin <= TN_BUCKET_SLOTS) {
            say(ctx, 1, "%zu row%s: %" PRIu64 " buckets", bin, tn_plural(bin), buckets);
        } else if (buckets) {
            uint64_t most = (uint64_t)TN_BUCKET_SLOTS << (bin - TN_BUCKET_SLOTS);
            say(ctx, 1, "%" PRIu64 " to %" PRIu64 " rows: %" PRIu64 " buckets", most / 2 + 1, most,
                buckets);
        }
    }
    say(ctx, 1,
        "total %" PRIu64 " buckets, %" PRIu64 " empty, largest %" PRIu64 " rows, mean %.2f rows",
        histogram->total, histogram->buckets[0], histogram->largest,
        (double)histogram->rows / (double)tn_max(histogram->total, 1));
}

static void list_hottest(const tn_context *ctx, tn_side side, tn_hot_keys *hot) {
    tn_hot_keys_rank(hot);
    if (hot->slots->rows < 2) say(ctx, 1, "%s: no key stands out", side_names[side]);
    for (const tn_hot_key *key = hot->slots; key < hot->slots + HOTTEST && key->rows > 1; key++)
        say(ctx, 1, "%s: \"%s\", at least %" PRIu64 " rows", side_names[side],
            tn_excerpt((tn_text){key->spelling, key->size}).text, key->rows);
}

void tn_trace_end(const tn_context *ctx, const tn_hash_stats *stats,
                  const tn_bucket_histogram *histogram, tn_hot_keys *const hot_keys[2]) {
    if (!ctx->trace) return;
    list_buckets(ctx, histogram);
    say(ctx, 0, "Hottest keys");
    list_hottest(ctx, TN_LEFT, hot_keys[TN_LEFT]);
    list_hottest(ctx, TN_RIGHT, hot_keys[TN_RIGHT]);
    say(ctx, 0, "Outcome");
    say(ctx, 1, "mode: %s", tn_hash_mode_name(stats->mode));
    say(ctx, 1, "temporary files: %" PRIu64 " bytes written, %" PRIu64 " read",
        (uint64_t)stats->traffic.written, (uint64_t)stats->traffic.read);
    say(ctx, 1,
        "filter: %" PRIu64 " probe rows tested, %" PRIu64 " dropped, %" PRIu64
        " let through while it was switched off",
        stats->filter_tested, stats->filter_rejected, stats->filter_untested);
    say(ctx, 1, "row order: %" PRIu64 " rows sorted, %" PRIu64 " bytes written", stats->sort.rows,
        (uint64_t)stats->sort.traffic.written);
}
