#include "join/merge/key_sorter.h"

#include "exec/sort/lazy_sorter.h"
#include "exec/sort/position.h"

#define KEY_OVERHEAD 6 /* bytes, roughly: the marks in a normalised key, and its size */

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_numbering numbering;
    tn_normal_keys normal;
} sorting_worker;

struct tn_key_sorter {
    tn_sink sink;
    const tn_sweep *sweep;
    tn_key_sorting how;
    tn_key_form form;
    tn_row_layout layout;
    tn_lazy_sorter lazy;
    uint64_t morsels;
    sorting_worker *workers;
    tn_arena arena; /* which it lies in */
};

static void begin(tn_sink *sink, unsigned worker) {
    tn_key_sorter *self = (tn_key_sorter *)sink;
    tn_numbering_begin(&self->workers[worker].numbering, self->morsels++);
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    tn_key_sorter *self = (tn_key_sorter *)sink;
    sorting_worker *own = &self->workers[worker];
    const tn_sweep *sweep = self->sweep;
    const tn_column *tail = self->how.tail == TN_NO_COLUMN ? NULL : &batch->columns[self->how.tail];
    TN_TRY(tn_keys_normalise(sweep->ctx, &own->normal, &self->form,
                             batch->columns + self->layout.schema.count, tail, batch->count));
    tn_selection *rows = &own->normal.matchable;
    if (self->how.side == sweep->outer)
        tn_select_all(rows, batch->count);
    else if (!tail && tn_one_row_per_key_matters(sweep->rules, self->how.side))
        tn_keys_drop_repeats(batch->keys, batch->positions, rows);

    tn_keys keys;
    keys.bytes = own->normal.keys;
    tn_batch keyed = {batch->count, batch->columns, &keys, .positions = batch->positions};
    if (!keyed.positions) {
        if (!tn_number_rows(&own->numbering, batch->count))
            return tn_fail(sweep->ctx, "too many rows to sort");
        keyed.positions = own->numbering.positions;
    }
    return tn_lazy_sorter_add(&self->lazy, worker, &keyed, rows);
}

static tn_sort_settings settings_for(const tn_key_sorter *self) {
    const tn_sweep_join *join = self->sweep->join;
    const tn_operator *input = join->spec.inputs[self->how.side];
    const size_t tail = self->how.tail;
    return (tn_sort_settings){
        .layout = &self->layout,
        .memory = self->how.memory / 4 * 3,
        .drain_memory = self->how.memory,
        .rows = input->estimate.rows,
        .width = tn_schema_width(input->schema) + KEY_OVERHEAD +
                 (tail == TN_NO_COLUMN ? 0 : input->schema.fields[tail].width),
        .extras = TN_DECODE_KEYS | TN_DECODE_POSITIONS,
        .stats = &join->stats->sorts[self->how.side],
    };
}

tn_status tn_key_sorter_new(const tn_sweep *sweep, tn_key_sorting how, tn_key_sorter **sorter) {
    tn_context *ctx = sweep->ctx;
    const tn_join_spec *spec = &sweep->join->spec;
    tn_arena arena = {0};
    sorting_worker *workers = TN_NEW(ctx, &arena, sorting_worker, ctx->limits.threads);
    tn_key_sorter *self = *sorter = workers ? TN_NEW(ctx, &arena, tn_key_sorter, 1) : NULL;
    if (!self) {
        tn_arena_free(ctx, &arena);
        return TN_FAILED;
    }
    *self = (tn_key_sorter){
        .sink = {.begin = begin, .push = push},
        .sweep = sweep,
        .how = how,
        .form = tn_key_form_of(sweep->join, how.side),
        .layout = tn_row_layout_of(tn_join_payload(spec, how.side), true),
        .workers = workers,
        .arena = arena,
    };
    self->lazy = tn_lazy_sorter_of(ctx, settings_for(self));
    return TN_OK;
}

static void free_keys(tn_key_sorter *sorter) {
    tn_context *ctx = sorter->sweep->ctx;
    for (unsigned i = 0; i < ctx->limits.threads; i++)
        tn_buffer_free(ctx, &sorter->workers[i].normal.bytes);
}

void tn_key_sorter_free(tn_key_sorter *sorter) {
    if (!sorter) return;
    free_keys(sorter);
    tn_lazy_sorter_destroy(&sorter->lazy);
    tn_arena_free(sorter->sweep->ctx, &sorter->arena);
}

tn_sink *tn_key_sorter_sink(tn_key_sorter *sorter) { return &sorter->sink; }

tn_status tn_key_sorter_drain(tn_key_sorter *sorter, tn_sink *sink) {
    free_keys(sorter);
    return tn_lazy_sorter_drain(&sorter->lazy, sorter->how.memory, sink);
}

tn_status tn_sort_by_key(const tn_sweep *sweep, tn_key_sorting how, tn_sink *sink) {
    const tn_operator *input = sweep->inputs[how.side];
    tn_key_sorter *sorter;
    TN_TRY(tn_key_sorter_new(sweep, how, &sorter));
    tn_status status = input->run(input, &sorter->sink);
    if (status == TN_OK) status = tn_key_sorter_drain(sorter, sink);
    tn_key_sorter_free(sorter);
    return status;
}
