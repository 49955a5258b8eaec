/* range_join.c: joins on bounds, with or without keys, and as-of joins.
 * The inner input is sorted. An outer row's candidates are found by a search for the last row that
 * its ceiling allows, and a descent from there that skips the rows which end below its floor. */
#include "join/range/probes.h"

static void note_memory(const tn_sweep *sweep, size_t bytes) {
    tn_sweep_stats *stats = sweep->join->stats;
    stats->peak_memory = tn_max(stats->peak_memory, bytes);
}

static tn_status probe(tn_sweep *sweep, const tn_sorted_run *run) {
    const size_t held = tn_sorted_run_footprint(run);
    const size_t memory = sweep->memory - tn_min(held, sweep->memory / 2);
    tn_directory directory;
    bool fits;
    tn_status status = tn_directory_build(&directory, sweep, run, memory, &fits);
    note_memory(sweep, held + (fits ? directory.bytes : 0));
    if (status == TN_OK && fits)
        status = tn_probe_resident(sweep, &directory, memory - directory.bytes);
    tn_directory_free(sweep->ctx, &directory);
    if (status != TN_OK || fits) return status;

    status = tn_probe_spilled(sweep, run, memory / 8 * 7); /* the rest is the readers' */
    note_memory(sweep, held + sweep->join->stats->sorts[sweep->outer].peak_memory);
    return status;
}

tn_status tn_sweep_range(tn_sweep *sweep) {
    tn_run_settings settings = {.tail = tn_range_columns_of(sweep).tail,
                                .sort_memory = sweep->memory / 2,
                                .memory = sweep->memory / 2};
    tn_sorted_run *run;
    TN_TRY(tn_sorted_run_new(sweep, settings, &run));
    tn_status status = probe(sweep, run);
    tn_sorted_run_free(run);
    return status;
}
