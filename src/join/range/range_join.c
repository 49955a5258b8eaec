/* range_join.c: joins on bounds, with or without keys, and as-of joins.
 * The inner input is sorted. An outer row's candidates are found by a search for the last row that
 * its ceiling allows, and a descent from there that skips the rows which end below its floor. */
#include "join/range/probes.h"

#define TAKEN_SHARE 32 /* of the memory */

static void note_memory(const tn_sweep *sweep, size_t bytes) {
    tn_sweep_stats *stats = sweep->join->stats;
    stats->peak_memory = tn_max(stats->peak_memory, bytes);
}

static tn_status probe(tn_sweep *sweep, tn_range_columns columns, const tn_sorted_run *run) {
    const size_t held = tn_sorted_run_footprint(run) + sweep->emitter->taken.bits.capacity;
    const size_t memory = sweep->memory - tn_min(held, sweep->memory / 2);
    tn_directory directory;
    bool fits;
    tn_status status = tn_directory_build(&directory, sweep, columns, run, memory, &fits);
    note_memory(sweep, held + (fits ? directory.bytes : 0));
    if (status == TN_OK && fits)
        status = tn_probe_resident(sweep, &directory, memory - directory.bytes);
    tn_directory_free(sweep->ctx, &directory);
    if (status != TN_OK || fits) return status;

    status = tn_probe_spilled(sweep, columns, run, memory / 8 * 7); /* the rest is the readers' */
    note_memory(sweep, held + sweep->join->stats->sorts[sweep->outer].peak_memory);
    return status;
}

/* The inner input, looked over for unreadable bounds on its way to the sort. */
typedef struct {
    tn_operator op;
    const tn_operator *input;
    tn_range_columns columns;
    atomic_bool *has_unreadable_rows;
} watched_input;

typedef struct {
    tn_stage stage;
    const watched_input *input;
} watching;

static tn_status watch(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    const watching *self = (watching *)sink;
    if (tn_any_unreadable(batch, self->input->columns.tail, self->input->columns.reach))
        *self->input->has_unreadable_rows = true;
    return self->stage.next->push(self->stage.next, worker, batch);
}

static tn_status run_watched(const tn_operator *op, tn_sink *sink) {
    watching self = {tn_stage_of(watch, sink), (const watched_input *)op};
    return self.input->input->run(self.input->input, &self.stage.sink);
}

static tn_status sort_inner(const tn_sweep *sweep, tn_range_columns *columns, tn_sorted_run **run) {
    const tn_operator *input = sweep->inputs[tn_other(sweep->outer)];
    atomic_bool has_unreadable_rows = false;
    watched_input watched = {*input, input, *columns, &has_unreadable_rows};
    watched.op.run = run_watched;
    tn_sweep sorting = *sweep;
    sorting.inputs[tn_other(sweep->outer)] = &watched.op;
    tn_run_settings settings = {
        .tail = columns->tail, .sort_memory = sweep->memory / 2, .memory = sweep->memory / 2};
    TN_TRY(tn_sorted_run_new(&sorting, settings, run));
    columns->has_unreadable_rows = has_unreadable_rows;
    return TN_OK;
}

tn_status tn_sweep_range(tn_sweep *sweep) {
    tn_range_columns columns = tn_range_columns_of(sweep);
    tn_sorted_run *run;
    TN_TRY(sort_inner(sweep, &columns, &run));
    tn_status status = tn_sweep_note_taken_rows(sweep, sweep->memory / TAKEN_SHARE);
    if (status == TN_OK) status = probe(sweep, columns, run);
    tn_sorted_run_free(run);
    return status;
}
