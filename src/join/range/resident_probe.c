#include "exec/sort/radix.h"
#include "join/range/offers.h"
#include "join/range/probes.h"

#define LOOKAHEAD 12 /* rows */

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_offers offers;
    tn_normal_keys heads;
    tn_row_group groups[TN_BATCH_ROWS + LOOKAHEAD]; /* by row: where its candidates may be */
    tn_bound floors[TN_BATCH_ROWS];
    tn_buffer unsorted; /* an array of tn_sort_entry, and room for as many more */
} probing_worker;

typedef struct {
    tn_stage stage;
    const tn_sweep *sweep;
    const tn_directory *directory;
    tn_range_columns columns;
    bool sorts; /* each row's candidates, by position */
    probing_worker *workers;
} probing;

static tn_status find_limits(const probing *self, probing_worker *own, const tn_batch *batch) {
    const tn_directory *directory = self->directory;
    const tn_text *ceilings = tn_bounds_in(batch, self->columns.ceiling);
    const tn_text *floors = tn_bounds_in(batch, self->columns.floor);
    const tn_sweep *sweep = self->sweep;
    const tn_join_spec *spec = &sweep->join->spec;
    if (spec->key_count) {
        tn_key_form form = {tn_join_keys(spec, sweep->outer), .nulls_equal = spec->nulls_equal};
        const tn_column *keys = batch->columns + tn_join_payload(spec, sweep->outer).count;
        TN_TRY(tn_keys_normalise(sweep->ctx, &own->heads, &form, keys, NULL, batch->count));
        tn_directory_find_groups(directory, own->heads.keys, batch->count, own->groups);
    } else {
        tn_row_group all = directory->count ? *directory->groups : (tn_row_group){0};
        for (size_t row = 0; row < batch->count; row++) own->groups[row] = all;
    }
    if (ceilings) tn_directory_cut_groups(directory, ceilings, batch->count, own->groups);
    for (size_t row = 0; row < batch->count; row++) {
        if (floors) own->floors[row] = tn_bound_of(floors[row], directory->reach_prefix);
        if (tn_has_null_limit(self->columns, batch, row)) own->groups[row] = (tn_row_group){0};
    }
    return TN_OK;
}

static tn_status give_downwards(const probing *self, probing_worker *own, size_t count) {
    tn_offers *offers = &own->offers;
    for (size_t row = 0; row < count; row++) {
        tn_directory_prefetch(self->directory, &own->groups[row + LOOKAHEAD]);
        tn_offers_turn_to(offers, row);
        while (tn_offers_are_wanted(offers)) {
            tn_row *stored =
                tn_directory_take(self->directory, &own->groups[row], own->floors[row]);
            if (!stored) break;
            TN_TRY(tn_offer(offers, stored));
        }
    }
    return TN_OK;
}

/* Adds a row's candidates to the `*count` that are unsorted. */
static TN_ALWAYS_INLINE tn_status collect(const probing *self, probing_worker *own, size_t row,
                                          size_t *count) {
    tn_row_group group = own->groups[row];
    tn_directory_prefetch(self->directory, &own->groups[row + LOOKAHEAD]);
    for (tn_row *stored; (stored = tn_directory_take(self->directory, &group, own->floors[row]));) {
        if (TN_UNLIKELY((*count + 1) * TN_ENTRY_BYTES > own->unsorted.capacity))
            TN_TRY(tn_buffer_grow(self->sweep->ctx, &own->unsorted,
                                  2 * (*count + 1) * TN_ENTRY_BYTES,
                                  *count * sizeof(tn_sort_entry)));
        tn_row_prefetch(stored);
        ((tn_sort_entry *)own->unsorted.data)[(*count)++].row = stored;
    }
    return TN_OK;
}

/* They came downwards, and bounds often rise with positions: reversed, they may be in order. */
static void sort_by_position(const tn_row_layout *layout, tn_sort_entry *entries, size_t count,
                             tn_sort_entry *spare) {
    for (size_t i = 0, j = count - 1; 2 * i < count; i++, j--) {
        tn_row *low = entries[j].row, *high = entries[i].row;
        entries[i] = (tn_sort_entry){tn_row_position(low), low};
        entries[j] = (tn_sort_entry){tn_row_position(high), high};
    }
    tn_radix_sort(layout, entries, spare, count);
}

/* Collects for several rows before it sorts for any, so that the positions are in the cache. */
static tn_status give_by_position(const probing *self, probing_worker *own, size_t count) {
    for (size_t row = 0, end = 0; row < count;) {
        size_t ends[TN_BATCH_ROWS], collected = 0;
        for (; end < count && collected < TN_BATCH_ROWS / 2; ends[end++] = collected)
            TN_TRY(collect(self, own, end, &collected));
        tn_sort_entry *entries = (tn_sort_entry *)own->unsorted.data;
        for (size_t next = 0; row < end; row++) {
            if (ends[row] - next > 1)
                sort_by_position(self->directory->layout, entries + next, ends[row] - next,
                                 entries + collected);
            tn_offers_turn_to(&own->offers, row);
            for (; next < ends[row]; next++) TN_TRY(tn_offer(&own->offers, entries[next].row));
        }
    }
    return TN_OK;
}

static tn_status probe(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    const probing *self = (probing *)sink;
    probing_worker *own = &self->workers[worker];
    TN_TRY(find_limits(self, own, batch));
    tn_offers_begin(&own->offers, self->sweep, self->columns, worker, batch);
    TN_TRY(self->sorts ? give_by_position(self, own, batch->count)
                       : give_downwards(self, own, batch->count));
    return tn_offers_end(&own->offers);
}

/* The most that sorting can take, with buffers that grow by doubling. */
static size_t room_to_sort(const tn_context *ctx, const tn_directory *directory) {
    return 3 * (directory->largest_group + TN_BATCH_ROWS / 2) * TN_ENTRY_BYTES *
           ctx->limits.threads;
}

tn_status tn_probe_resident(tn_sweep *sweep, const tn_directory *directory, size_t memory) {
    tn_context *ctx = sweep->ctx;
    const bool order_matters = sweep->join->spec.ordered && !tn_one_match_settles(sweep);
    const bool sorts = order_matters && room_to_sort(ctx, directory) <= memory;
    TN_TRY(tn_sweep_start_emitting(sweep, sorts || !order_matters));
    tn_arena arena = {0};
    probing self = {tn_order_stage(&sweep->emitter->order, probe),
                    sweep,
                    directory,
                    directory->columns,
                    sorts,
                    TN_NEW(ctx, &arena, probing_worker, ctx->limits.threads)};
    if (!self.workers) return TN_FAILED;
    const tn_operator *outer = sweep->inputs[sweep->outer];
    tn_status status = outer->run(outer, &self.stage.sink);
    for (unsigned i = 0; i < ctx->limits.threads; i++) {
        tn_buffer_free(ctx, &self.workers[i].heads.bytes);
        tn_buffer_free(ctx, &self.workers[i].unsorted);
    }
    tn_arena_free(ctx, &arena);
    return status;
}
