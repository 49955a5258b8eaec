/* The counting is a grouping's. Its input has the keys, then a column for each side that is NULL in
 * the other's rows, and then the parts that are shown. The first side's column holds its places. */
#include "check/census/findings.h"
#include "exec/aggregate/grouping.h"
#include "expr/inspect.h"
#include "expr/program.h"
#include "join/bloom.h"
#include "plan/logical/columns.h"

/* A filter of a small side's keys spares counting most rows of a large side that match nothing. */
#define MOST_FILTERED_KEYS 1e6
#define FILTERED_SIDE_RATIO 4

typedef struct {
    tn_finder finder;
    tn_bloom_trial trial;
    tn_program *programs[2];
    tn_column *values, *grouped;
    tn_vectors kept;
    tn_key_encoder encoder;
    tn_place places[TN_BATCH_ROWS];
} counting_worker;

typedef struct tn_counting {
    tn_sink sink; /* for the groups */
    tn_census *census;
    tn_context *ctx;
    tn_exprs values[2], layouts[2]; /* by side: its keys, then what is shown unless that is they */
    size_t key_count, shown_count;
    tn_schema input;
    tn_recipe recipe;

    tn_arena arena;
    counting_worker *workers;
    tn_grouping grouping;
    tn_aggregate_stats stats;
    tn_bloom filter;
    const tn_census_side *filling, *filtered;
    atomic_bool has_failed;
} counting;

static bool has_side(const tn_census *census, size_t side) {
    return census->settings.sides[side].rows != NULL;
}

static size_t side_of(const tn_census_side *side) { return (size_t)(side - side->census->sides); }

static tn_table *table_of(const tn_census *census, size_t side) {
    return census->settings.sides[side].rows->table;
}

bool tn_census_is_full(const tn_census *census) {
    return !census->is_resting && census->sides[0].tap.has_finished &&
           (!has_side(census, 1) || census->sides[1].tap.has_finished);
}

static bool counts_keys(const tn_census *census) {
    return !census->settings.only_totals && !census->is_resting;
}

void tn_census_begin_anew(tn_census *census) {
    for (tn_census_side *side = census->sides; side < census->sides + 2; side++) {
        side->rows = side->empty_keys = side->tap.morsels_seen = 0;
        side->tap.has_started = side->tap.has_finished = false;
    }
}

static tn_status start_worker(counting *self, counting_worker *own) {
    for (size_t side = 0; side < 2 && has_side(self->census, side); side++)
        TN_TRY(tn_program_new(self->ctx, self->values[side], self->layouts[side],
                              &own->programs[side]));
    own->values = TN_NEW(self->ctx, &self->arena, tn_column, self->input.count);
    own->grouped = TN_NEW(self->ctx, &self->arena, tn_column, self->input.count);
    if (!own->values || !own->grouped) return TN_FAILED;
    return tn_vectors_init(self->ctx, &self->arena, &own->kept, self->input);
}

/* A first side that is placed is wanted whole. */
static size_t plan_filter(counting *self, const tn_census_side *first) {
    const tn_census *census = self->census;
    const size_t side = side_of(first);
    if (!has_side(census, !side) || !self->key_count || (census->settings.is_placed && side))
        return 0;
    const double rows = census->settings.sides[side].rows->rows;
    if (rows > MOST_FILTERED_KEYS ||
        rows * FILTERED_SIDE_RATIO > census->settings.sides[!side].rows->rows)
        return 0;
    const size_t size = tn_bloom_size_for(rows, census->memory);
    if (size) tn_bloom_init(self->ctx, &self->filter, size, 1), self->filling = first;
    return size;
}

static tn_status start(tn_tap *tap) {
    const tn_census_side *side = (tn_census_side *)tap;
    const tn_census *census = side->census;
    counting *self = census->counting;
    tn_context *ctx = self->ctx;
    if (self->filling && self->filling->tap.has_finished && self->filter.exists)
        self->filtered = side;
    if (self->workers || !counts_keys(census)) return TN_OK;
    if (!(self->workers = TN_NEW(ctx, &self->arena, counting_worker, ctx->limits.threads)))
        return TN_FAILED;
    for (unsigned i = 0; i < ctx->limits.threads; i++)
        TN_TRY(start_worker(self, &self->workers[i]));
    const size_t memory = census->memory - plan_filter(self, side);
    const tn_estimate input = {.rows = census->settings.sides[side_of(side)].rows->rows};
    return tn_grouping_init(ctx, &self->grouping, &self->recipe, memory, input, input.rows,
                            &self->stats);
}

/* Clears `passes` for the rows that are NULL in any of the columns, and returns their number. */
static size_t strike_nulls(const tn_column *columns, size_t column_count, size_t count,
                           bool *passes) {
    size_t struck = 0;
    for (size_t i = 0; i < column_count; i++)
        for (size_t row = 0; columns[i].validity && row < count; row++) {
            struck += passes[row] && tn_is_null(&columns[i], row);
            passes[row] &= !tn_is_null(&columns[i], row);
        }
    return struck;
}

static tn_status use_filter(counting *self, counting_worker *own, const tn_census_side *side,
                            size_t count, bool *passes) {
    static const uint16_t partitions[TN_BATCH_ROWS];
    if (side != self->filling && (side != self->filtered || tn_bloom_is_paused(&own->trial, count)))
        return TN_OK;
    TN_TRY(tn_keys_encode(self->ctx, &own->encoder, self->recipe.key, own->values, count, true));
    if (side == self->filling) return tn_bloom_add_keys(&self->filter, &own->encoder.keys, count);
    tn_selection all;
    tn_select_all(&all, count);
    tn_bloom_filter(&self->filter, &own->trial, &own->encoder.keys, partitions, &all, passes);
    return TN_OK;
}

static void lay_out(const counting *self, counting_worker *own, size_t side) {
    static const tn_text nothing[TN_BATCH_ROWS];
    static const uint8_t all_null[TN_BATCH_ROWS / 8];
    const size_t keys = self->key_count;
    for (size_t i = 0; i < self->input.count; i++)
        own->grouped[i] = (tn_column){nothing, all_null, NULL};
    for (size_t i = 0; i < self->values[side].count; i++)
        own->grouped[i < keys ? i : i + 2] = own->values[i];
    own->grouped[keys + side] = (tn_column){.values = own->places};
}

static size_t keep_passing(const counting *self, counting_worker *own, const bool *passes,
                           size_t count) {
    if (!memchr(passes, false, count)) return count;
    uint16_t rows[TN_BATCH_ROWS];
    size_t kept = 0;
    for (size_t row = 0; row < count; row++) {
        rows[kept] = (uint16_t)row;
        kept += passes[row];
    }
    for (size_t i = 0; i < self->input.count; i++) {
        tn_vectors_gather(&own->kept, i, &own->grouped[i], rows, kept);
        own->grouped[i] = own->kept.columns[i];
    }
    return kept;
}

static tn_status count_rows(counting *self, const tn_census_side *side, unsigned worker,
                            size_t morsel, const tn_batch *batch) {
    tn_census *census = self->census;
    counting_worker *own = &self->workers[worker];
    const bool is_placed = census->settings.is_placed && side == census->sides;
    bool passes[TN_BATCH_ROWS];
    memset(passes, true, batch->count);
    TN_TRY(tn_program_evaluate(own->programs[side_of(side)], batch, own->values));
    TN_TRY(use_filter(self, own, side, batch->count, passes));
    /* A placed row with an empty key stays, to be found unmatched. */
    if (!census->settings.nulls_equal && !(is_placed && has_side(census, 1)))
        strike_nulls(own->values, self->key_count, batch->count, passes);
    if (is_placed) TN_TRY(tn_find_places(self->ctx, &census->files, morsel, batch, own->places));
    lay_out(self, own, side_of(side));
    const tn_batch kept = {keep_passing(self, own, passes, batch->count), .columns = own->grouped};
    return kept.count ? tn_grouping_push(&self->grouping, worker, &kept, TN_NO_INPUT) : TN_OK;
}

static tn_status see(tn_tap *tap, unsigned worker, size_t morsel, const tn_batch *batch) {
    tn_census_side *side = (tn_census_side *)tap;
    const tn_census_settings *settings = &side->census->settings;
    counting *self = side->census->counting;
    bool passes[TN_BATCH_ROWS];
    memset(passes, true, batch->count);
    side->rows += batch->count;
    const size_t empty = strike_nulls(batch->columns, tap->count, batch->count, passes);
    if (empty) side->empty_keys += empty;
    if (!counts_keys(side->census) || self->has_failed) return TN_OK;

    if (!settings->is_incidental) return count_rows(self, side, worker, morsel, batch);
    tn_error unheard;
    unheard.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    atomic_init(&unheard.raised, false);
    tn_error *before = tn_divert_errors(&unheard);
    if (count_rows(self, side, worker, morsel, batch) != TN_OK) self->has_failed = true;
    tn_divert_errors(before);
    return TN_OK;
}

static tn_status finish(tn_tap *tap) {
    const tn_census *census = ((tn_census_side *)tap)->census;
    return census->on_full && tn_census_is_full(census) ? census->on_full(census->listener) : TN_OK;
}

static tn_status take_groups(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    counting *self = (counting *)sink;
    const tn_column *column = batch->columns;
    tn_counted_keys keys = {batch->count, .rows = {column++->values}};
    if (has_side(self->census, 1)) keys.rows[1] = column++->values;
    if (self->census->settings.is_placed)
        keys.first = column++->values, keys.last = column++->values;
    keys.shown = column;
    keys.ranks_by_place =
        keys.first && (!self->shown_count || self->values->count > self->key_count);
    keys.shown_schema =
        (tn_schema){self->shown_count, self->recipe.result.fields + (column - batch->columns)};
    tn_finder_take(&self->workers[worker].finder, &keys);
    return TN_OK;
}

static void free_memory(counting *self) {
    for (unsigned i = 0; self->workers && i < self->ctx->limits.threads; i++) {
        tn_program_free(self->workers[i].programs[0]);
        tn_program_free(self->workers[i].programs[1]);
        tn_key_encoder_free(self->ctx, &self->workers[i].encoder);
    }
    self->workers = NULL;
    tn_grouping_destroy(&self->grouping);
    tn_bloom_destroy(&self->filter);
    tn_arena_free(self->ctx, &self->arena);
}

tn_status tn_census_conclude(tn_census *census) {
    counting *self = census->counting;
    if (!self->grouping.workers || !tn_census_is_full(census) || self->has_failed) return TN_OK;
    tn_status status = tn_grouping_emit(&self->grouping, &self->sink);
    for (unsigned i = 1; i < self->ctx->limits.threads; i++)
        tn_finder_merge(&self->workers->finder, &self->workers[i].finder);
    census->findings = self->workers->finder.findings;
    census->has_findings = status == TN_OK;
    free_memory(self);
    return status;
}

void tn_census_close(tn_census *census) {
    if (!census) return;
    free_memory(census->counting);
    tn_place_files_free(census->counting->ctx, &census->files);
}

bool tn_census_can_read(const tn_census *census) {
    for (size_t side = 0; side < 2 && has_side(census, side); side++)
        if (!table_of(census, side) || !table_of(census, side)->seekable) return false;
    return true;
}

tn_status tn_census_read(tn_census *census) {
    const bool second_first = has_side(census, 1) && census->settings.sides[1].rows->rows <
                                                         census->settings.sides[0].rows->rows;
    for (size_t i = 0; i < 2; i++) {
        const size_t side = i ^ second_first;
        tn_table *table = has_side(census, side) ? table_of(census, side) : NULL;
        if (table && (table->seekable || !census->sides[side].tap.has_started))
            TN_TRY(tn_tap_read(census->counting->ctx, table, &census->sides[side].tap));
    }
    return TN_OK;
}

static tn_field field_of(const tn_expr *value) {
    return (tn_field){.type = tn_storage_of(value->type), .cells = 1, .width = sizeof(int64_t)};
}

static tn_aggregate_call call_of(tn_aggregate_function function, size_t value, size_t order,
                                 const tn_field *fields) {
    return (tn_aggregate_call){function, value, order, TN_NO_INPUT, fields[value].type};
}

/* The calls give what take_groups takes. */
static tn_status make_recipe(counting *self) {
    tn_context *ctx = self->ctx;
    const tn_exprs values = self->values[0];
    const size_t keys = self->key_count;
    tn_field *fields = TN_NEW(ctx, &ctx->arena, tn_field, values.count + 2);
    tn_aggregate_call *calls = TN_NEW(ctx, &ctx->arena, tn_aggregate_call, 4 + self->shown_count);
    if (!fields || !calls) return TN_FAILED;
    for (size_t i = 0; i < values.count; i++)
        fields[i < keys ? i : i + 2] = field_of(values.items[i]);
    fields[keys] = fields[keys + 1] = (tn_field){.type = TN_INT64, .cells = 1};
    self->input = (tn_schema){values.count + 2, fields};

    const bool is_placed = self->census->settings.is_placed;
    size_t count = 0;
    for (size_t side = 0; side < 2 && has_side(self->census, side); side++)
        calls[count++] = call_of(TN_COUNT_VALUES, keys + side, keys + side, fields);
    if (is_placed) calls[count++] = call_of(TN_MINIMUM, keys, keys, fields);
    if (is_placed) calls[count++] = call_of(TN_MAXIMUM, keys, keys, fields);
    for (size_t i = 0; i < self->shown_count; i++)
        calls[count++] = values.count == keys ? call_of(TN_ANY_VALUE, i, i, fields)
                                              : call_of(is_placed ? TN_MINIMUM : TN_ANY_VALUE,
                                                        keys + 2 + i, keys, fields);
    return tn_recipe_init(ctx, &self->recipe, self->input, keys, TN_NO_INPUT, calls, count);
}

bool tn_shows_its_keys(const tn_keyed_rows *rows) {
    for (size_t i = 0; i < rows->shown.count; i++)
        if (i >= rows->keys.count || !tn_expr_same(rows->shown.items[i], rows->keys.items[i]))
            return false;
    return true;
}

static tn_status add_side(counting *self, size_t side, bool shows_more) {
    tn_census *census = self->census;
    const tn_keyed_rows *rows = &census->settings.sides[side];
    tn_exprs *values = &self->values[side];
    TN_TRY(tn_exprs_add_all(self->ctx, values, rows->keys));
    if (shows_more) TN_TRY(tn_exprs_add_all(self->ctx, values, rows->shown));
    tn_column_list used = {.ctx = self->ctx};
    TN_TRY(tn_list_columns_of_all(&used, *values));
    self->layouts[side] = used.columns;
    census->sides[side].census = census;
    census->sides[side].tap = (tn_tap){.start = start, .see = see, .finish = finish};
    return tn_relation_tap(self->ctx, rows->rows, used.columns, &census->sides[side].tap);
}

tn_census *tn_census_new(tn_context *ctx, const tn_census_settings *settings) {
    tn_census *census = TN_NEW(ctx, &ctx->arena, tn_census, 1);
    counting *self = TN_NEW(ctx, &ctx->arena, counting, 1);
    if (!census || !self) return NULL;
    *census = (tn_census){.settings = *settings, .files = TN_PLACE_FILES_INIT, .counting = self};
    *self = (counting){.sink = {.push = take_groups},
                       .census = census,
                       .ctx = ctx,
                       .key_count = settings->sides->keys.count,
                       .shown_count = settings->sides->shown.count};
    const bool shows_more = !tn_shows_its_keys(settings->sides);
    if (add_side(self, 0, shows_more) != TN_OK ||
        (has_side(census, 1) && add_side(self, 1, shows_more && !settings->is_placed) != TN_OK))
        return NULL;
    return make_recipe(self) == TN_OK ? census : NULL;
}
