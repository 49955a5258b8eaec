#include "join/offers.h"
#include "join/range/earliest.h"
#include "join/range/probes.h"

#define LOOKAHEAD 12 /* rows */
#define FEW 8        /* candidates, which are sorted by counting */

/* Among so few candidates, a first match is found quickest by sorting them. */
#define FEW_FOR_FIRST 16
/* Counting so many candidates costs about as much as one step of a walk. */
#define TAKES_FOR_A_STEP 16

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_offers offers;
    tn_stretch stretches[TN_BATCH_ROWS + LOOKAHEAD]; /* by row: where its candidates may be */
    tn_bound floors[TN_BATCH_ROWS];
    tn_buffer crowd; /* entries for the many candidates of one row, and room for as many more */
} probing_worker;

typedef struct {
    tn_stage stage;
    const tn_sweep *sweep;
    const tn_directory *directory;
    bool sorts;           /* each row's candidates, by position */
    size_t crowd_room;    /* the most that are sorted at once */
    tn_earliest earliest; /* if a row takes its first match */
    probing_worker *workers;
} probing;

static void find_limits(const probing *self, probing_worker *own, const tn_batch *batch) {
    const tn_directory *directory = self->directory;
    const tn_range_columns columns = directory->columns;
    const tn_text *ceilings = tn_bounds_in(batch, columns.ceiling);
    const tn_text *floors = tn_bounds_in(batch, columns.floor);
    const size_t count = batch->count;
    tn_directory_find(directory, self->sweep->join->spec.key_count ? batch->keys : NULL, ceilings,
                      count, own->stretches);
    const tn_text prefix = directory->reach_prefix;
    for (size_t row = 0; floors && row < count; row++)
        own->floors[row] = tn_bound_of(floors[row], prefix);
    if ((ceilings && batch->columns[columns.ceiling].validity) ||
        (floors && batch->columns[columns.floor].validity))
        for (size_t row = 0; row < count; row++)
            if (tn_has_null_limit(columns, batch, row)) own->stretches[row] = (tn_stretch){0};
}

static tn_status give_downwards(const probing *self, probing_worker *own, size_t count) {
    const tn_directory directory = *self->directory;
    tn_offers *offers = &own->offers;
    for (size_t row = 0; row < count; row++) {
        tn_directory_prefetch(&directory, own->stretches[row + LOOKAHEAD]);
        tn_offers_turn_to(offers, row);
        for (tn_stretch rest = own->stretches[row]; tn_offers_are_wanted(offers);) {
            tn_row *stored = tn_directory_take(&directory, &rest, &own->floors[row]);
            if (!stored) break;
            TN_TRY(tn_offer(offers, stored));
        }
    }
    return TN_OK;
}

/* Lists in the crowd, in order, the row's first candidates from the position `*from` on. Moves that
 * past them, or sets it to UINT64_MAX if they are the last. */
static tn_status gather_crowd(const probing *self, probing_worker *own, size_t row, uint64_t *from,
                              size_t *count) {
    const tn_row_layout *layout = self->directory->layout;
    tn_sort_entry *entries = (tn_sort_entry *)own->crowd.data;
    uint64_t end = UINT64_MAX;
    size_t found = 0;
    tn_stretch rest = own->stretches[row];
    for (tn_row *stored; (stored = tn_directory_take(self->directory, &rest, &own->floors[row]));) {
        if (found == self->crowd_room) {
            tn_radix_sort(layout, entries, entries + found, found);
            end = tn_row_position(entries[found /= 2].row);
        } else if ((found + 1) * TN_ENTRY_BYTES > own->crowd.capacity) {
            TN_TRY(
                tn_buffer_grow(self->sweep->ctx, &own->crowd,
                               tn_min(2 * found + TN_BATCH_ROWS, self->crowd_room) * TN_ENTRY_BYTES,
                               found * sizeof *entries));
            entries = (tn_sort_entry *)own->crowd.data;
        }
        const uint64_t position = tn_row_position(stored);
        entries[found] = (tn_sort_entry){position, stored};
        found += position >= *from && position < end;
    }
    tn_radix_sort(layout, entries, entries + found, found);
    *from = end;
    *count = found;
    return TN_OK;
}

static tn_status give_crowd(const probing *self, probing_worker *own, size_t row, uint64_t from) {
    tn_candidates *candidates = &own->offers.candidates;
    while (from != UINT64_MAX) {
        size_t count;
        TN_TRY(gather_crowd(self, own, row, &from, &count));
        for (size_t i = 0; i < count; i++)
            if (tn_candidates_add(candidates, row, ((tn_sort_entry *)own->crowd.data)[i].row))
                TN_TRY(tn_candidates_flush(candidates));
    }
    return tn_candidates_flush(candidates);
}

/* Takes up to `most` candidates, and says whether that was all. */
static bool runs_out(const tn_directory *directory, tn_stretch *rest, const tn_bound *floor,
                     size_t most) {
    while (most && tn_directory_take(directory, rest, floor)) most--;
    return most > 0;
}

/* Walks the row's stretch in the input's order until it has a match. In turns with that, it counts
 * the candidates, and once they prove fewer than a walk is worth, sorts them instead. */
static tn_status give_until_first(const probing *self, probing_worker *own, size_t row) {
    tn_candidates *candidates = &own->offers.candidates;
    tn_stretch uncounted = own->stretches[row];
    tn_early_walk walk = {&self->earliest, &own->floors[row], .count = 0};
    uint64_t from = 0;
    for (size_t steps = 1; 2 * steps <= self->crowd_room; steps *= 2) {
        TN_TRY(tn_buffer_grow(self->sweep->ctx, &own->crowd, 2 * steps * sizeof *walk.heap,
                              walk.count * sizeof *walk.heap));
        walk.heap = (tn_early_stretch *)own->crowd.data;
        if (steps == 1) tn_early_walk_begin(&walk, uncounted);
        for (size_t i = 0; i < steps && walk.count; i++) {
            from = walk.heap->earliest.position + 1;
            tn_row *stored = tn_early_walk_step(&walk);
            if (stored && tn_candidates_add(candidates, row, stored))
                TN_TRY(tn_candidates_flush(candidates));
        }
        TN_TRY(tn_candidates_flush(candidates));
        if (!walk.count || tn_emission_is_settled(&candidates->emission, row)) return TN_OK;
        if (runs_out(self->directory, &uncounted, walk.floor, TAKES_FOR_A_STEP * steps)) break;
    }
    return give_crowd(self, own, row, from);
}

static void sort_by_position(const tn_row_layout *layout, tn_row **rows, size_t count) {
    if (count == 2) {
        const bool swaps = tn_row_position(rows[0]) > tn_row_position(rows[1]);
        tn_row *first = rows[swaps], *second = rows[!swaps];
        rows[0] = first;
        rows[1] = second;
        return;
    }
    tn_sort_entry entries[2 * TN_BATCH_ROWS];
    /* They came downwards, and bounds often rise with positions: reversed, they may be in order. */
    for (size_t i = 0; i < count; i++)
        entries[count - 1 - i] = (tn_sort_entry){tn_row_position(rows[i]), rows[i]};
    if (count > FEW) {
        tn_radix_sort(layout, entries, entries + count, count);
        for (size_t i = 0; i < count; i++) rows[i] = entries[i].row;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        size_t rank = 0;
        for (size_t k = 0; k < count; k++) rank += entries[k].key < entries[i].key;
        rows[rank] = entries[i].row;
    }
}

/* Collects for many rows before it sorts for any, so that the positions are in the cache. */
static tn_status give_by_position(const probing *self, probing_worker *own, size_t count) {
    const tn_directory directory = *self->directory;
    tn_candidates *candidates = &own->offers.candidates;
    tn_pairs *pairs = &candidates->pairs;
    const bool takes_first = self->earliest.directory;
    const size_t most = takes_first ? FEW_FOR_FIRST : TN_BATCH_ROWS;
    for (size_t row = 0; row < count;) {
        tn_stretch unsorted[TN_BATCH_ROWS + 1];
        size_t found = 0, unsorted_count = 0;
        for (; row < count; row++) {
            tn_stretch rest = own->stretches[row];
            tn_directory_prefetch(&directory, own->stretches[row + LOOKAHEAD]);
            const size_t room = tn_min(found + most, candidates->emission.room);
            size_t end = found;
            tn_row *stored;
            while ((stored = tn_directory_take(&directory, &rest, &own->floors[row])) &&
                   end < room) {
                tn_row_prefetch(pairs->stored[end] = stored);
                pairs->rows[end++] = (uint16_t)row;
            }
            if (stored) break; /* no room is left for all of this row's */
            unsorted[unsorted_count] = (tn_stretch){(uint32_t)found, (uint32_t)end};
            unsorted_count += end - found > 1;
            found = end;
        }
        for (const tn_stretch *one = unsorted; one < unsorted + unsorted_count; one++)
            sort_by_position(directory.layout, pairs->stored + one->first, one->end - one->first);
        pairs->count = found;
        TN_TRY(found || row == count ? tn_candidates_flush(candidates)
               : takes_first         ? give_until_first(self, own, row++)
                                     : give_crowd(self, own, row++, 0));
    }
    return TN_OK;
}

static tn_status give_earliest(const probing *self, probing_worker *own, size_t count) {
    tn_candidates *candidates = &own->offers.candidates;
    for (size_t row = 0; row < count; row++) {
        tn_row *stored = tn_earliest_find(&self->earliest, own->stretches[row], &own->floors[row]);
        if (stored && tn_candidates_add(candidates, row, stored))
            TN_TRY(tn_candidates_flush(candidates));
    }
    return TN_OK;
}

/* An as-of join with no other condition: each row's match is the last of its stretch. */
static bool takes_last(const probing *self, const tn_batch *batch) {
    const tn_sweep *sweep = self->sweep;
    const tn_range_columns columns = self->directory->columns;
    return sweep->join->spec.as_of && sweep->outer == TN_LEFT && !sweep->join->spec.beyond_bounds &&
           !sweep->emitter->taken.ctx && columns.floor == TN_NO_COLUMN &&
           tn_bounds_hold(columns, batch);
}

static tn_status give_last(const probing *self, unsigned worker, const tn_batch *batch) {
    const tn_stretch *stretches = self->workers[worker].stretches;
    const tn_sort_entry *entries = self->directory->entries;
    tn_matches matches;
    tn_select_all(&matches.tried, batch->count);
    for (size_t row = 0; row < batch->count; row++) {
        const tn_stretch rows = stretches[row];
        const tn_row *last = rows.end > rows.first ? entries[rows.end - 1].row : NULL;
        tn_row_prefetch(last);
        matches.found[row] = (tn_match)last;
    }
    tn_select_matched(&matches);
    return tn_emit_true_matches(self->sweep->emitter, worker, self->sweep->rules, TN_LEFT, batch,
                                &matches);
}

static tn_status probe(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    const probing *self = (probing *)sink;
    probing_worker *own = &self->workers[worker];
    find_limits(self, own, batch);
    if (takes_last(self, batch)) return give_last(self, worker, batch);
    tn_offers_begin(&own->offers, self->sweep, worker, batch,
                    tn_bounds_hold(self->directory->columns, batch));
    if (self->earliest.directory && !self->directory->reaches &&
        own->offers.candidates.emission.bounds_hold && !self->sweep->join->spec.beyond_bounds)
        TN_TRY(give_earliest(self, own, batch->count));
    else if (self->sorts)
        TN_TRY(give_by_position(self, own, batch->count));
    else
        TN_TRY(give_downwards(self, own, batch->count));
    return tn_offers_end(&own->offers);
}

tn_status tn_probe_resident(tn_sweep *sweep, const tn_directory *directory, size_t memory) {
    tn_context *ctx = sweep->ctx;
    TN_TRY(tn_sweep_start_emitting(sweep, true));
    tn_arena arena = {0};
    probing self = {
        tn_order_stage(&sweep->emitter->order, probe),
        sweep,
        directory,
        .sorts = sweep->join->spec.ordered && sweep->emitter->order.direct &&
                 !tn_one_match_settles(sweep),
        /* A buffer that grows is there twice for a moment. */
        .crowd_room = tn_max(memory / ctx->limits.threads / 2 / TN_ENTRY_BYTES, TN_BATCH_ROWS),
        .workers = TN_NEW(ctx, &arena, probing_worker, ctx->limits.threads),
    };
    if (!self.workers) return TN_FAILED;
    const tn_operator *outer = sweep->inputs[sweep->outer];
    tn_status status = TN_OK;
    if (sweep->rules.takes_first) status = tn_earliest_build(ctx, &self.earliest, directory);
    if (status == TN_OK) status = outer->run(outer, &self.stage.sink);
    tn_buffer_free(ctx, &self.earliest.buffer);
    for (unsigned i = 0; i < ctx->limits.threads; i++) tn_buffer_free(ctx, &self.workers[i].crowd);
    tn_arena_free(ctx, &arena);
    return status;
}
