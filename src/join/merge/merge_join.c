/* merge_join.c: the sort-merge join.
 * - Inputs that seem sorted stream, once the inner's order has been checked.
 * - Otherwise the inner is made into a run, with no sort if it is in order. An outer that seems
 *   sorted streams past that, and any other is sorted.
 * - An inner that seemed sorted and is not leaves the join to hashing, unless a merge is a must.
 * - An outer that proves to be far from sorted has its remaining rows sorted. */
#include "join/merge/file_merge.h"
#include "join/merge/run_merge.h"

#define LARGEST_DIRECTORY (4 * TN_MIB)

static tn_status make_run(const tn_sweep *sweep, size_t memory, bool may_be_sorted,
                          tn_sorted_run **run) {
    const tn_run_settings settings = {TN_NO_COLUMN,
                                      .sort_memory = memory / 2,
                                      .block_memory = memory / 16 * 7,
                                      .directory_memory = memory / 16,
                                      .block_size =
                                          tn_run_block_size(sweep->ctx, memory / 2, SIZE_MAX),
                                      .may_be_sorted = may_be_sorted};
    return tn_sorted_run_new(sweep, settings, run);
}

static tn_status new_outer_sorter(const tn_sweep *sweep, size_t memory, tn_key_sorter **sorter) {
    return tn_key_sorter_new(sweep, (tn_key_sorting){sweep->outer, TN_NO_COLUMN, memory}, sorter);
}

static tn_status merge_by_run(tn_sweep *sweep, bool streams, bool inner_may_be_sorted) {
    const tn_operator *input = sweep->inputs[sweep->outer];
    tn_sorted_run *run;
    TN_TRY(make_run(sweep, sweep->memory, inner_may_be_sorted, &run));
    /* A sixteenth is for the readers. */
    size_t held = tn_min(tn_sorted_run_footprint(run), sweep->memory / 2) + sweep->memory / 16;
    tn_key_sorter *outer;
    tn_status status = new_outer_sorter(sweep, sweep->memory - held, &outer);
    if (status == TN_OK && !streams) status = input->run(input, tn_key_sorter_sink(outer));
    if (status == TN_OK) status = tn_merge_with_run(sweep, outer, run, streams);
    tn_key_sorter_free(outer);
    tn_sorted_run_free(run);
    return status;
}

static tn_status finish_by_sorting(tn_sweep *sweep, tn_key_sorter *outer) {
    tn_sorted_run *run;
    TN_TRY(make_run(sweep, sweep->memory / 2, true, &run));
    tn_status status = tn_merge_with_run(sweep, outer, run, false);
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
    *may = join->seems_sorted[sweep->outer];
    if (!*may || !join->sorts_output) return TN_OK;
    assert(!join->parts_by_size && join->seekable[sweep->outer]);
    tn_key_directory outer;
    tn_status status = check_order(sweep, sweep->outer, &outer);
    *may = outer.is_in_order;
    tn_key_directory_free(sweep->ctx, &outer);
    return status;
}

tn_status tn_sweep_merge(tn_sweep *sweep) {
    bool may;
    TN_TRY(may_stream(sweep, &may));
    const tn_side side = tn_other(sweep->outer);
    if (!may || !sweep->join->seems_sorted[side] || !sweep->join->seekable[side])
        return merge_by_run(sweep, may, sweep->join->seems_sorted[side]);
    tn_key_directory inner;
    tn_status status = check_order(sweep, side, &inner);
    if (status == TN_OK && inner.is_in_order) status = stream(sweep, &inner);
    tn_key_directory_free(sweep->ctx, &inner);
    if (status != TN_OK || inner.is_in_order || tn_sweep_give_way(sweep)) return status;
    return merge_by_run(sweep, true, false);
}
