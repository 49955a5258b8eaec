/* Each worker checks its own morsel, and in its turn that this follows the one before. */
#include "join/merge/in_order.h"

#include "exec/turns.h"
#include "join/merge/key_order.h"

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_normal_keys normal;
    tn_kept_key first, last; /* of the morsel */
} checking_worker;

typedef struct {
    tn_sink sink;
    tn_context *ctx;
    tn_sink *next;
    tn_key_form form;
    size_t first_key, tail; /* columns */
    tn_turns turns;
    tn_kept_key last; /* of the morsels that have had their turn */
    atomic_bool is_out_of_order;
    checking_worker *workers;
} checking;

static bool falls(tn_text from, tn_text to) { return tn_compare_bytes(from, to) > 0; }

static tn_status stop(checking *self) {
    self->is_out_of_order = true;
    return TN_STOP;
}

static void begin(tn_sink *sink, unsigned worker) {
    checking *self = (checking *)sink;
    self->workers[worker].first.key = self->workers[worker].last.key = (tn_text){0};
    tn_turn_take(&self->turns, worker);
    tn_sink_begin(self->next, worker);
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    checking *self = (checking *)sink;
    checking_worker *own = &self->workers[worker];
    TN_TRY(tn_keys_normalise(self->ctx, &own->normal, &self->form, batch->columns + self->first_key,
                             self->tail == TN_NO_COLUMN ? NULL : &batch->columns[self->tail],
                             batch->count));
    const tn_selection *rows = &own->normal.matchable;
    if (!rows->count) return TN_OK;
    tn_text last = own->last.key;
    for (size_t i = 0; i < rows->count; last = own->normal.keys[rows->rows[i++]])
        if (falls(last, own->normal.keys[rows->rows[i]])) return stop(self);
    if (!own->first.key.data)
        TN_TRY(tn_key_keep(self->ctx, &own->first, own->normal.keys[*rows->rows]));
    TN_TRY(tn_key_keep(self->ctx, &own->last, last));

    tn_keys keys = {.bytes = own->normal.keys};
    memset(keys.classes, TN_KEY_LONG, batch->count);
    const tn_batch keyed = {batch->count, batch->columns, &keys, .positions = batch->positions};
    return self->next->push(self->next, worker, &keyed);
}

static tn_status end(tn_sink *sink, unsigned worker) {
    checking *self = (checking *)sink;
    const checking_worker *own = &self->workers[worker];
    tn_status status = tn_sink_end(self->next, worker);
    tn_turn_await(&self->turns, worker);
    if (status == TN_OK && own->last.key.data)
        status = falls(self->last.key, own->first.key)
                     ? stop(self)
                     : tn_key_keep(self->ctx, &self->last, own->last.key);
    tn_turn_end(&self->turns, worker);
    return status;
}

tn_status tn_pass_in_order(const tn_sweep *sweep, tn_key_sorting how, tn_sink *sink,
                           bool *is_in_order) {
    tn_context *ctx = sweep->ctx;
    const tn_operator *input = sweep->inputs[how.side];
    tn_arena arena = {0};
    checking self = {{begin, push, end},
                     ctx,
                     sink,
                     tn_key_form_of(sweep->join, how.side),
                     input->schema.count,
                     how.tail,
                     .workers = TN_NEW(ctx, &arena, checking_worker, ctx->limits.threads)};
    if (!self.workers) return TN_FAILED;
    const tn_status status = input->run(input, &self.sink);
    for (checking_worker *own = self.workers; own < self.workers + ctx->limits.threads; own++) {
        tn_buffer_free(ctx, &own->normal.bytes);
        tn_buffer_free(ctx, &own->first.bytes);
        tn_buffer_free(ctx, &own->last.bytes);
    }
    tn_buffer_free(ctx, &self.last.bytes);
    tn_arena_free(ctx, &arena);
    *is_in_order = !self.is_out_of_order;
    return status == TN_FAILED ? TN_FAILED : TN_OK;
}
