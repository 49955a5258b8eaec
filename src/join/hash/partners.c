#include "join/hash/partners.h"

#include "join/hash/few_texts.h"
#include "value/units.h"

#define PLACES_PER_ROW 8
#define PROBES_PER_PLACE 2
#define ROWS_PER_WORKER (128 * TN_KIB) /* with fewer, workers pass cache lines to and fro */
#define READ_AHEAD 1024
#define PART_PLACES 4096
/* Each array costs a probe a cache miss, and a stored row only one. So there are few, or small. */
#define FEW_BYTES 48 /* for each place */
#define CACHED_BYTES TN_MIB

/* A value takes 32 bits, unless one is a misfit: a large number, a decimal of another scale, or one
 * text too many for codes. With codes, later stages hash and look up each text once. */
typedef struct {
    tn_buffer values;
    bool *is_valid;
    bool is_narrow;
    int32_t scale;
    tn_few_texts *texts;
    atomic_bool has_misfit, has_nulls;
} array;

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_row_decoder decoder;
} partner_worker;

/* There is a place for each key from the least to the most, and a last one for all others. */
struct tn_partners {
    tn_round *round;
    tn_arena arena;
    tn_schema schema;
    uint64_t least;
    size_t places, present;
    tn_buffer rows; /* by place, until the arrays are filled */
    bool pads;
    tn_row *filler; /* stands in where there is no row */
    uint8_t *is_present;
    array *arrays;
    partner_worker *workers;
    atomic_size_t next; /* task */
};

void tn_key_range_widen(tn_key_range *range, const tn_keys *keys, size_t count) {
    int64_t least = INT64_MAX, most = INT64_MIN;
    if (!keys->integers || memchr(keys->classes, TN_KEY_NULL_EQUAL, count))
        least = INT64_MIN, most = INT64_MAX;
    else
        tn_keys_widen_range(keys, 0, count, &least, &most);
    for (int64_t old = range->least;
         least < old && !atomic_compare_exchange_weak(&range->least, &old, least);)
        continue;
    for (int64_t old = range->most;
         most > old && !atomic_compare_exchange_weak(&range->most, &old, most);)
        continue;
}

/* Rows with one key take each other's place. */
static tn_status place_rows(void *argument, unsigned worker) {
    (void)worker;
    tn_partners *self = argument;
    const tn_row_store *store = tn_round_build_store(self->round);
    const size_t lanes = store->ctx->limits.threads;
    tn_row **rows = (tn_row **)self->rows.data;
    for (size_t i; (i = self->next++) < store->settings.partition_count * lanes;)
        for (const tn_block *block = tn_store_lane(store, (unsigned)(i % lanes), i / lanes)->first;
             block; block = block->next)
            for (tn_row *row = tn_block_first_row(block), *end = tn_block_end(block); row < end;
                 row = tn_row_after(row)) {
                __builtin_prefetch((const void *)((uintptr_t)row + READ_AHEAD));
                __atomic_store_n(&rows[tn_short_key_of(store->ctx, row->hash) - self->least], row,
                                 __ATOMIC_RELAXED);
            }
    return TN_OK;
}

static TN_VECTORISED size_t flag_rows(tn_row *const *restrict rows, size_t count,
                                      uint8_t *restrict flags) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++) total += flags[i] = rows[i] != NULL;
    return total;
}

static TN_VECTORISED bool narrow(int32_t *restrict to, const int64_t *restrict from, size_t count) {
    uint64_t beyond = 0;
    for (size_t i = 0; i < count; i++) {
        to[i] = (int32_t)from[i];
        beyond |= (uint64_t)from[i] - (uint64_t)INT32_MIN;
    }
    return beyond <= UINT32_MAX;
}

static bool narrow_decimals(int32_t *to, tn_column from, size_t count, int32_t scale) {
    tn_decimal scaled[TN_BATCH_ROWS];
    int64_t units[TN_BATCH_ROWS];
    memcpy(scaled, from.values, count * sizeof *scaled);
    for (size_t i = 0; from.validity && i < count; i++)
        if (tn_is_null(&from, i)) scaled[i].scale = scale;
    return tn_units_of(scaled, count, scale, units) && narrow(to, units, count);
}

static void copy_column(const tn_context *ctx, array *to, size_t first, tn_type type,
                        tn_column from, size_t count) {
    int32_t *numbers = (int32_t *)to->values.data + first;
    if (!to->is_narrow)
        memcpy(to->values.data + first * tn_value_size(type), from.values,
               count * tn_value_size(type));
    else if (!to->has_misfit &&
             !(to->texts ? tn_few_texts_encode(ctx, to->texts, from, count, (uint32_t *)numbers)
               : type == TN_INT64 ? narrow(numbers, from.values, count)
                                  : narrow_decimals(numbers, from, count, to->scale)))
        to->has_misfit = true;
    memset(to->is_valid + first, true, count);
    if (!from.validity) return;
    to->has_nulls = true;
    for (size_t i = 0; i < count; i++) to->is_valid[first + i] = !tn_is_null(&from, i);
}

static void fill_places(tn_partners *self, unsigned worker, size_t first, size_t count) {
    tn_row *const *placed = (tn_row *const *)self->rows.data + first;
    tn_row *rows[TN_BATCH_ROWS];
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(rows[i] = placed[i] ? placed[i] : self->filler);
    const tn_batch batch = tn_rows_decode(&self->workers[worker].decoder, rows, count, 0);
    for (size_t i = 0; i < self->schema.count; i++)
        copy_column(self->round->ctx, &self->arrays[i], first, self->schema.fields[i].type,
                    batch.columns[i], count);
}

static tn_status fill_parts(void *argument, unsigned worker) {
    tn_partners *self = argument;
    const size_t step = self->round->ctx->batch_rows;
    for (size_t at; (at = atomic_fetch_add(&self->next, PART_PLACES)) < self->places;)
        for (const size_t end = tn_min(at + PART_PLACES, self->places); at < end; at += step)
            fill_places(self, worker, at, tn_min(step, end - at));
    return TN_OK;
}

/* Once more, if there turn out to be misfits. */
static tn_status fill(tn_partners *self) {
    tn_context *ctx = self->round->ctx;
    for (size_t i = 0; i < self->schema.count; i++) {
        array *one = &self->arrays[i];
        const size_t size =
            one->is_narrow ? sizeof(int32_t) : tn_value_size(self->schema.fields[i].type);
        TN_TRY(tn_buffer_reserve(ctx, &one->values, self->places * size));
    }
    self->next = 0;
    TN_TRY(tn_parallel(ctx, 1 + self->places / PART_PLACES / 2, fill_parts, self));
    bool is_done = true;
    for (array *one = self->arrays; one < self->arrays + self->schema.count; one++)
        if (one->is_narrow && one->has_misfit) is_done = one->is_narrow = false;
    return is_done ? TN_OK : fill(self);
}

static tn_status prepare(tn_partners *self, const tn_row_layout *layout) {
    tn_context *ctx = self->round->ctx;
    self->workers = TN_NEW(ctx, &self->arena, partner_worker, ctx->limits.threads);
    self->arrays = TN_NEW(ctx, &self->arena, array, self->schema.count);
    if (!self->workers || !self->arrays) return TN_FAILED;
    for (unsigned i = 0; i < ctx->limits.threads; i++) {
        TN_TRY(tn_row_decoder_init(ctx, &self->arena, &self->workers[i].decoder, layout));
        TN_TRY(tn_vectors_keep_codings(ctx, &self->arena, &self->workers[i].decoder.vectors));
    }
    tn_row **placed = (tn_row **)self->rows.data;
    while (!*placed) placed++; /* the least key may have been sifted out */
    tn_row *first = *placed;
    self->filler = self->pads ? self->round->settings.emitter->missing_right : first;
    const tn_batch sample = tn_rows_decode(&self->workers->decoder, &first, 1, 0);
    for (size_t i = 0; i < self->schema.count; i++) {
        array *one = &self->arrays[i];
        const tn_type type = self->schema.fields[i].type;
        one->is_narrow = type != TN_DOUBLE && type != TN_RAW;
        if (type == TN_TEXT && !(one->texts = tn_few_texts_new(ctx, &self->arena)))
            return TN_FAILED;
        if (type == TN_DECIMAL) one->scale = ((const tn_decimal *)sample.columns[i].values)->scale;
        if (!(one->is_valid = TN_NEW(ctx, &self->arena, bool, self->places))) return TN_FAILED;
    }
    return TN_OK;
}

bool tn_partners_suit(const tn_round_settings *settings) {
    const tn_join_spec *spec = settings->emitter->order.spec;
    const tn_join_rules rules = settings->rules;
    return !settings->depth && !settings->is_piece && !settings->histogram &&
           !tn_hits_are_wanted(settings->stats->listener) &&
           (!spec->ordered || settings->build_side == TN_RIGHT) && rules.pairs && !spec->residual &&
           !spec->gives_weight && !spec->gives_sides && rules.alone[TN_RIGHT] == TN_NONE_ALONE &&
           rules.alone[settings->build_side] == TN_NONE_ALONE && spec->key_count == 1 &&
           tn_join_keys(spec, TN_LEFT).fields->type == TN_INT64;
}

static bool pay(tn_round *round, tn_schema schema, uint64_t keys) {
    const tn_row_store *store = tn_round_build_store(round);
    const tn_operator *probe =
        round->settings.emitter->order.spec->inputs[tn_other(round->settings.build_side)];
    size_t width = 1;
    for (size_t i = 0; i < schema.count; i++) width += tn_value_size(schema.fields[i].type) + 1;
    const size_t fixed =
        schema.count * (sizeof(tn_few_texts) +
                        round->ctx->limits.threads * round->ctx->batch_rows * sizeof(tn_decimal));
    return !store->spilled_count && keys && keys >= store->resident_rows && keys < UINT32_MAX &&
           keys <= PLACES_PER_ROW * store->resident_rows &&
           (double)(keys * PROBES_PER_PLACE + TN_BATCH_ROWS) <= probe->estimate.rows &&
           (width <= FEW_BYTES || keys * width <= CACHED_BYTES) &&
           tn_round_memory(round) + fixed + keys * (width + sizeof(tn_row *)) <=
               store->settings.limit / 4 * 3;
}

static tn_status build(tn_partners *self, const tn_row_layout *layout) {
    tn_context *ctx = self->round->ctx;
    const size_t rows = tn_round_build_store(self->round)->resident_rows;
    TN_TRY(tn_buffer_reserve(ctx, &self->rows, self->places * sizeof(tn_row *)));
    memset(self->rows.data, 0, self->places * sizeof(tn_row *));
    TN_TRY(tn_parallel(ctx, 1 + rows / ROWS_PER_WORKER, place_rows, self));
    if (!(self->is_present = TN_NEW(ctx, &self->arena, uint8_t, self->places))) return TN_FAILED;
    self->present = flag_rows((tn_row *const *)self->rows.data, self->places, self->is_present);
    if (self->present < rows) return TN_OK; /* a key is repeated */
    TN_TRY(prepare(self, layout));
    TN_TRY(fill(self));
    tn_buffer_free(ctx, &self->rows);
    return TN_OK;
}

tn_status tn_partners_make(tn_round *round, const tn_key_range *range) {
    const tn_row_layout *layout = &round->settings.emitter->shown[round->settings.build_side];
    const uint64_t least = (uint64_t)range->least, keys = (uint64_t)range->most - least + 1;
    if (!pay(round, layout->schema, keys)) return TN_OK;
    tn_arena arena = {0};
    tn_partners *self = round->partners = TN_NEW(round->ctx, &arena, tn_partners, 1);
    if (!self) return TN_FAILED;
    *self = (tn_partners){
        round, arena,    layout->schema,
        least, keys + 1, .pads = round->settings.rules.alone[TN_LEFT] == TN_UNMATCHED_ALONE};
    TN_TRY(build(self, layout));
    if (self->present < tn_round_build_store(round)->resident_rows)
        tn_partners_free(self), round->partners = NULL;
    return TN_OK;
}

size_t tn_partners_places(const tn_partners *partners) { return partners->places - 1; }

size_t tn_partners_bytes(const tn_partners *partners) {
    size_t bytes = partners->places * (1 + partners->schema.count);
    for (size_t i = 0; i < partners->schema.count; i++)
        bytes += partners->arrays[i].values.capacity;
    return bytes;
}

void tn_partners_free(tn_partners *partners) {
    if (!partners) return;
    for (size_t i = 0; partners->arrays && i < partners->schema.count; i++)
        tn_buffer_free(partners->round->ctx, &partners->arrays[i].values);
    tn_buffer_free(partners->round->ctx, &partners->rows);
    tn_arena_free(partners->round->ctx, &partners->arena);
}

static TN_ALWAYS_INLINE void gather(char *restrict to, const char *from, const uint32_t *places,
                                    size_t count, size_t size) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) memcpy(to + i * size, from + places[i] * size, size);
}

static void gather_narrow(int64_t *restrict to, const int32_t *from, const uint32_t *places,
                          size_t count) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) to[i] = from[places[i]];
}

static void gather_column(const array *from, const uint32_t *places, size_t count,
                          tn_vectors *vectors, size_t column) {
    const tn_type type = vectors->schema.fields[column].type;
    const char *values = from->values.data;
    void *to = tn_vectors_fill(vectors, column);
    int64_t units[TN_BATCH_ROWS];
    if (from->is_narrow && from->texts) {
        tn_coding *coding = vectors->codings[column];
        gather((char *)(coding + 1), values, places, count, sizeof(uint32_t));
        *coding = tn_few_texts_decode(from->texts, (uint32_t *)(coding + 1), count, to);
        vectors->columns[column].coding = coding;
    } else if (from->is_narrow) {
        gather_narrow(type == TN_DECIMAL ? units : to, (const int32_t *)values, places, count);
        if (type == TN_DECIMAL) tn_decimals_of(units, count, from->scale, to);
    } else if (tn_is_text(type)) {
        gather(to, values, places, count, sizeof(tn_text));
    } else if (type == TN_DECIMAL) {
        gather(to, values, places, count, sizeof(tn_decimal));
    } else {
        gather(to, values, places, count, sizeof(int64_t));
    }
    if (!from->has_nulls) return;
    bool is_valid[TN_BATCH_ROWS + 8];
    gather((char *)is_valid, (const char *)from->is_valid, places, count, sizeof(bool));
    memset(is_valid + count, true, 8);
    tn_vectors_set_validity(vectors, column, is_valid, count);
}

static TN_VECTORISED void find_places(const tn_partners *self, const tn_keys *restrict keys,
                                      size_t count, uint32_t *restrict places) {
    const uint64_t least = self->least, none = self->places - 1;
    const int64_t *integers = keys->integers;
    for (size_t row = 0; row < count; row++) {
        const uint64_t is_null = -(uint64_t)(keys->classes[row] != sizeof *integers);
        places[row] = (uint32_t)tn_min(((uint64_t)integers[row] - least) | is_null, none);
    }
}

/* Flags the rows that have a partner, and tells whether all do. */
static TN_VECTORISED bool flag_present(const tn_partners *self, const uint32_t *restrict places,
                                       size_t count, uint8_t *restrict flags) {
    const uint32_t none = (uint32_t)self->places - 1;
    if (self->present < none)
        gather((char *)flags, (const char *)self->is_present, places, count, 1);
    else
        for (size_t row = 0; row < count; row++) flags[row] = places[row] != none;
    return !memchr(flags, 0, count);
}

tn_status tn_partners_join(const tn_partners *partners, unsigned worker, const tn_batch *batch) {
    const tn_round *round = partners->round;
    tn_vectors *vectors = &partners->workers[worker].decoder.vectors;
    tn_batch found = {.count = batch->count, .columns = vectors->columns};
    uint32_t places[TN_BATCH_ROWS];
    uint8_t flags[TN_BATCH_ROWS];
    uint16_t rows[TN_BATCH_ROWS];
    find_places(partners, batch->keys, batch->count, places);
    const bool keeps_all = partners->pads || flag_present(partners, places, batch->count, flags);
    if (!keeps_all) {
        found.count = tn_list_flagged(flags, batch->count, rows);
        for (size_t i = 0; i < found.count; i++) places[i] = places[rows[i]];
    }
    for (size_t i = 0; i < partners->schema.count; i++)
        gather_column(&partners->arrays[i], places, found.count, vectors, i);
    return tn_emit_with_partners(round->settings.emitter, worker,
                                 tn_other(round->settings.build_side), batch,
                                 keeps_all ? NULL : rows, &found);
}
