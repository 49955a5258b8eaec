/* range_join.c: joins on bounds, with or without keys, and as-of joins.
 * The inner input is sorted. An outer row's candidates are found by a search for the last row that
 * its ceiling allows, and a descent from there that skips the rows which end below its floor. */
#include "join/range/probes.h"
#include "join/range/sizing.h"
#include "join/range/timeline.h"

/* Shares of the memory. */
#define TAKEN_SHARE 32
/* What resident rows leave for their keys' groups, and for sorting matches. */
#define SPARE_SHARE 16

/* The inner input, looked over for unreadable bounds. */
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

typedef struct {
    tn_sweep *sweep;
    tn_sweep reading; /* the same, but for where the inner rows come from */
    tn_range_columns columns;
    atomic_bool has_unreadable_rows;
    tn_inner_rows rows;
    tn_block_cursor cursor; /* these two read them again if they did not fit */
    tn_store_reader reader;
    size_t taken_memory;
} range_join;

/* Once the inner input has been run. */
static tn_status prepare_to_probe(range_join *self) {
    self->columns.has_unreadable_rows = self->has_unreadable_rows;
    return tn_sweep_note_taken_rows(self->sweep, self->taken_memory);
}

/* The schema has only a guess at the size of a bound. */
static double inner_row_size(const range_join *self) {
    const tn_sweep_join *join = self->sweep->join;
    const tn_side inner = tn_other(self->sweep->outer);
    const double columns = self->columns.tail == self->columns.reach ? 1 : 2,
                 guess = join->spec.inputs[inner]->schema.fields[self->columns.tail].width;
    return tn_join_row_size(&join->spec, inner) + columns * (join->bound_sizes[inner] - guess);
}

static size_t block_size(const range_join *self) {
    const tn_sweep *sweep = self->sweep;
    if (!sweep->join->seems_sorted[sweep->outer])
        return tn_run_block_size(sweep->ctx, sweep->memory / TN_RUN_SHARE, SIZE_MAX);
    return tn_streamed_block_size(sweep->ctx, sweep->memory,
                                  sweep->inputs[tn_other(sweep->outer)]->estimate.rows,
                                  inner_row_size(self));
}

static tn_status join_on_disk(range_join *self) {
    tn_sweep *sweep = self->sweep;
    const size_t kept = sweep->memory / TN_RUN_SHARE;
    tn_run_settings settings = {
        .tail = self->columns.tail,
        .sort_memory = sweep->memory / 8 * 7 - kept, /* the rest is the readers' */
        .directory_memory = kept,
        .block_size = block_size(self),
        .may_be_sorted = sweep->join->seems_sorted[tn_other(sweep->outer)],
    };
    tn_sorted_run *run;
    TN_TRY(tn_sorted_run_new(&self->reading, settings, &run));
    tn_inner_rows_free(&self->rows);
    const size_t held = tn_sorted_run_footprint(run) + self->taken_memory;
    const size_t memory = sweep->memory - tn_min(held, sweep->memory / 2);
    tn_status status = prepare_to_probe(self);
    if (status == TN_OK) status = tn_probe_spilled(sweep, self->columns, run, memory / 8 * 7);
    tn_sweep_note_memory(sweep, held + sweep->join->stats->sorts[sweep->outer].peak_memory);
    tn_sorted_run_free(run);
    return status;
}

/* Left rows that stream past resident ones stay in order, which frees the memory for restoring it.
 */
static size_t memory_if_resident(const range_join *self) {
    const tn_sweep *sweep = self->sweep;
    const bool keeps_order = sweep->outer == TN_LEFT && !sweep->is_second;
    return sweep->memory - self->taken_memory +
           (keeps_order ? tn_sweep_order_memory(&sweep->join->spec) : 0);
}

static tn_status join_in_memory(range_join *self, bool *fits) {
    tn_sweep *sweep = self->sweep;
    const size_t memory = memory_if_resident(self);
    TN_TRY(tn_inner_rows_store(&self->rows, &self->reading, memory - memory / SPARE_SHARE,
                               TN_DIRECTORY_ROW_BYTES));
    const tn_row_store *store = &self->rows.store;
    const size_t stored = tn_store_footprint(store), spare = memory - tn_min(stored, memory);
    self->columns.has_unreadable_rows = self->has_unreadable_rows;
    tn_directory directory;
    tn_status status = tn_directory_build(&directory, &self->rows, self->columns, spare, fits);
    const size_t peak = stored + directory.groups.buffer.capacity;
    const size_t held =
        stored - store->resident_rows * TN_DIRECTORY_ROW_BYTES + tn_directory_footprint(&directory);
    tn_sweep_note_memory(sweep, peak);
    if (status == TN_OK && *fits) {
        tn_sort_stats *sort = &sweep->join->stats->sorts[tn_other(sweep->outer)];
        sort->rows += directory.count;
        sort->peak_memory = tn_max(sort->peak_memory, peak);
        status = prepare_to_probe(self);
        if (status == TN_OK)
            status = tn_probe_resident(sweep, &directory, memory - tn_min(held, memory));
    }
    tn_directory_free(sweep->ctx, &directory);
    return status;
}

static tn_status join(range_join *self) {
    const tn_join_spec *spec = &self->sweep->join->spec;
    const tn_side inner = tn_other(self->sweep->outer);
    const tn_estimate estimate = spec->inputs[inner]->estimate;
    const double bytes = estimate.rows * (inner_row_size(self) + TN_DIRECTORY_ROW_BYTES);
    if (!estimate.is_guess && bytes > TN_HOPELESS * (double)memory_if_resident(self))
        return join_on_disk(self);
    bool fits;
    TN_TRY(join_in_memory(self, &fits));
    if (fits) return TN_OK;
    TN_TRY(tn_inner_rows_spill(&self->rows, &self->cursor));
    self->reader = tn_store_reader_of(&self->cursor, self->sweep->memory / 8);
    self->reading.inputs[inner] = &self->reader.op;
    return join_on_disk(self);
}

tn_status tn_sweep_range(tn_sweep *sweep) {
    bool is_done;
    TN_TRY(tn_sweep_timeline(sweep, &is_done));
    if (is_done) return TN_OK;
    const tn_side inner = tn_other(sweep->outer);
    range_join self = {sweep, *sweep, tn_range_columns_of(sweep),
                       .taken_memory = tn_keeps_untaken_rows(&sweep->join->spec)
                                           ? sweep->memory / TAKEN_SHARE
                                           : 0};
    watched_input watched = {*sweep->inputs[inner], sweep->inputs[inner], self.columns,
                             &self.has_unreadable_rows};
    watched.op.run = run_watched;
    self.reading.inputs[inner] = &watched.op;
    tn_status status = join(&self);
    tn_inner_rows_free(&self.rows);
    return status;
}
