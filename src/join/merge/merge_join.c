/* merge_join.c: the sort-merge join.
 * - Inputs that seem sorted stream, once the inner's order has been checked.
 * - Otherwise the inner is sorted into a run, and the outer's sorted morsels are merged with it.
 * - An inner that seemed sorted and is not leaves the join to hashing, unless a merge is a must.
 * - An outer that proves to be far from sorted starts the first way and finishes the second. */
#include "join/merge/file_merge.h"
#include "join/merge/run_merge.h"

#define LARGEST_DIRECTORY (4 * TN_MIB)

static tn_status sort_inner(const tn_sweep *sweep, size_t memory, tn_sorted_run **run) {
    tn_run_settings settings = {TN_NO_COLUMN, .sort_memory = memory / 2, .memory = memory / 2};
    return tn_sorted_run_new(sweep, settings, run);
}

static tn_status new_outer_sorter(const tn_sweep *sweep, size_t memory, tn_key_sorter **sorter) {
    return tn_key_sorter_new(sweep, (tn_key_sorting){sweep->outer, TN_NO_COLUMN, memory}, sorter);
}

static tn_status merge_sorted(tn_sweep *sweep, tn_key_sorter *outer, const tn_sorted_run *run) {
    tn_sweep_stats *stats = sweep->join->stats;
    tn_status status = tn_merge_with_run(sweep, outer, run);
    stats->peak_memory = tn_max(stats->peak_memory, stats->sorts[sweep->outer].peak_memory +
                                                        tn_sorted_run_footprint(run));
    return status;
}

static tn_status sort_and_merge(tn_sweep *sweep) {
    const tn_operator *input = sweep->inputs[sweep->outer];
    tn_sorted_run *run;
    TN_TRY(sort_inner(sweep, sweep->memory, &run));
    /* A sixteenth is for the readers. */
    size_t held = tn_min(tn_sorted_run_footprint(run), sweep->memory / 2) + sweep->memory / 16;
    tn_key_sorter *outer;
    tn_status status = new_outer_sorter(sweep, sweep->memory - held, &outer);
    if (status == TN_OK) status = input->run(input, tn_key_sorter_sink(outer));
    if (status == TN_OK) status = merge_sorted(sweep, outer, run);
    tn_key_sorter_free(outer);
    tn_sorted_run_free(run);
    return status;
}

static tn_status finish_by_sorting(tn_sweep *sweep, tn_key_sorter *outer) {
    sweep->join->stats->fell_back = true;
    tn_sorted_run *run;
    TN_TRY(sort_inner(sweep, sweep->memory / 2, &run));
    tn_status status = merge_sorted(sweep, outer, run);
    tn_sorted_run_free(run);
    return status;
}

/* Frees the directory as soon as it has served. */
static tn_status stream(tn_sweep *sweep, tn_key_directory *directory) {
    tn_key_sorter *rest;
    TN_TRY(new_outer_sorter(sweep, sweep->memory / 2, &rest));
    bool has_rest = false;
    tn_status status = tn_merge_with_file(sweep, directory, sweep->memory / 4,
                                          tn_key_sorter_sink(rest), &has_rest);
    tn_key_directory_free(sweep->ctx, directory);
    if (status == TN_OK && has_rest) status = finish_by_sorting(sweep, rest);
    tn_key_sorter_free(rest);
    return status;
}

static tn_status check_order(const tn_sweep *sweep, tn_side side, tn_key_directory *directory) {
    size_t memory = tn_min(sweep->memory / 4, LARGEST_DIRECTORY);
    TN_TRY(tn_key_directory_make(sweep, side, memory, directory));
    sweep->join->stats->fell_back |= !directory->is_in_order;
    return TN_OK;
}

/* Output that must be sorted needs an outer that is proved to be. A NULL key may lie anywhere, as
 * only rows that give nothing have one. */
static tn_status may_stream(const tn_sweep *sweep, bool *may) {
    const tn_sweep_join *join = sweep->join;
    *may = join->presorted != TN_UNSORTED && join->seekable[tn_other(sweep->outer)];
    if (!*may || !join->sorts_output) return TN_OK;
    assert(join->presorted == TN_BY_BYTES && join->seekable[sweep->outer]);
    tn_key_directory outer;
    tn_status status = check_order(sweep, sweep->outer, &outer);
    *may = outer.is_in_order;
    tn_key_directory_free(sweep->ctx, &outer);
    return status;
}

tn_status tn_sweep_merge(tn_sweep *sweep) {
    bool may;
    TN_TRY(may_stream(sweep, &may));
    if (!may) return sort_and_merge(sweep);
    tn_key_directory inner;
    tn_status status = check_order(sweep, tn_other(sweep->outer), &inner);
    if (status == TN_OK && inner.is_in_order) status = stream(sweep, &inner);
    tn_key_directory_free(sweep->ctx, &inner);
    if (status != TN_OK || inner.is_in_order || tn_sweep_give_way(sweep)) return status;
    return sort_and_merge(sweep);
}
