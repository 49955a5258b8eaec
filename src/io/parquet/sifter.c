#include "io/parquet/sifter.h"

/* A row that is picked costs as much to read as this many in bulk. */
#define ROWS_PER_PICK 16

/* Once so many more rows have been tested in vain than were spared, the sifter rests. */
#define TRIAL_ROWS (32 << 10)
#define RESTING_ROWS (32 * TRIAL_ROWS)

struct tn_sifter {
    tn_group_cursor *cursor;
    const tn_sieve **sieves;
    size_t *places; /* of their columns among the cursor's */
    size_t count;
    int64_t credit;
    uint64_t resting; /* rows still to be let through untested */
    tn_arrow_decoder decoder;
    tn_key_encoder encoder;
    uint16_t picks[TN_STRETCH_ROWS / ROWS_PER_PICK];
};

tn_status tn_sifter_judge(tn_sifter *self, const tn_row_group *group, bool *may_pass) {
    *may_pass = true;
    for (size_t i = 0; i < self->count; i++) {
        int64_t least, most;
        TN_TRY(tn_group_cursor_bounds(self->cursor, group, self->places[i], &least, &most));
        if (least < self->sieves[i]->least) least = self->sieves[i]->least;
        *may_pass &= least <= most && least <= self->sieves[i]->most;
    }
    return TN_OK;
}

static tn_status apply(tn_sifter *self, size_t index, size_t count, bool *passes) {
    const tn_sieve *sieve = self->sieves[index];
    const tn_column *column = &self->decoder.vectors.columns[index];
    const tn_schema schema = {1, &self->decoder.vectors.schema.fields[index]};
    if (sieve->test) {
        TN_TRY(tn_keys_encode(self->decoder.ctx, &self->encoder, schema, column, count, false));
        sieve->test(sieve, &self->encoder.keys, count, passes);
    } else {
        const int64_t *values = column->values, least = sieve->least, most = sieve->most;
        for (size_t row = 0; row < count; row++)
            passes[row] &= (values[row] >= least) & (values[row] <= most);
    }
    return TN_OK;
}

/* Gives up, with `*found` as `rows`, if too many pass. */
static tn_status find_passing(tn_sifter *self, size_t rows, size_t *found) {
    tn_context *ctx = self->decoder.ctx;
    *found = 0;
    for (size_t done = 0; done < rows; done += ctx->batch_rows) {
        const size_t count = tn_min(rows - done, ctx->batch_rows);
        bool passes[TN_BATCH_ROWS];
        memset(passes, true, count);
        for (size_t i = 0; i < self->count; i++) {
            TN_TRY(tn_group_cursor_decode(self->cursor, self->places[i], done, count,
                                          &self->decoder, i));
            TN_TRY(apply(self, i, count, passes));
        }
        tn_arena_reset(ctx, &self->decoder.copies);
        for (const bool *at = passes; (at = memchr(at, true, (size_t)(passes + count - at)));
             at++) {
            if (*found == rows / ROWS_PER_PICK) return *found = rows, TN_OK;
            self->picks[(*found)++] = (uint16_t)(done + (size_t)(at - passes));
        }
    }
    return TN_OK;
}

static void keep_account(tn_sifter *self, int64_t spared) {
    self->credit += spared;
    if (self->credit > RESTING_ROWS / 4) self->credit = RESTING_ROWS / 4;
    if (self->credit > -TRIAL_ROWS) return;
    self->credit = 0;
    self->resting = RESTING_ROWS;
}

tn_status tn_sifter_pick(tn_sifter *self, size_t *rows, tn_parquet_picks *picks) {
    const size_t all = *rows;
    if (self->resting) return self->resting -= tn_min(all, self->resting), TN_OK;
    tn_arrow_decoder_forget(&self->decoder);
    for (size_t i = 0; i < self->count; i++)
        TN_TRY(tn_group_cursor_read(self->cursor, self->places[i], (tn_parquet_picks){0}));
    TN_TRY(find_passing(self, all, rows));
    keep_account(self, *rows < all ? (int64_t)all : -(int64_t)all);
    if (*rows < all) *picks = (tn_parquet_picks){self->picks, *rows};
    return TN_OK;
}

/* The number of columns, if it is not one of them. */
static size_t place_of(const tn_group_cursor *cursor, size_t column) {
    size_t place = 0;
    while (place < cursor->type->child_count && cursor->columns[place] != column) place++;
    return place;
}

static bool is_of_use(const tn_sieve *sieve, const tn_group_cursor *cursor) {
    return sieve->is_ready && place_of(cursor, sieve->column) < cursor->type->child_count;
}

tn_status tn_sifter_open(tn_arena *arena, const tn_table *table, const tn_sieve *sieves,
                         tn_group_cursor *cursor, tn_sifter **sifter) {
    tn_context *ctx = cursor->files->ctx;
    size_t count = 0;
    for (const tn_sieve *sieve = sieves; sieve; sieve = sieve->next)
        count += is_of_use(sieve, cursor);
    if (!count) return TN_OK;
    tn_sifter *self = TN_NEW(ctx, arena, tn_sifter, 1);
    tn_field *fields = TN_NEW(ctx, arena, tn_field, count);
    if (!self || !fields || !(self->sieves = TN_NEW(ctx, arena, const tn_sieve *, count)) ||
        !(self->places = TN_NEW(ctx, arena, size_t, count)))
        return TN_FAILED;
    for (const tn_sieve *sieve = sieves; sieve; sieve = sieve->next) {
        if (!is_of_use(sieve, cursor)) continue;
        fields[self->count].type = table->columns[sieve->column].type;
        self->places[self->count] = place_of(cursor, sieve->column);
        self->sieves[self->count++] = sieve;
    }
    self->cursor = cursor;
    if (cursor->type->child_count == 1) self->resting = UINT64_MAX; /* there is nothing to spare */
    TN_TRY(
        tn_arrow_decoder_init(ctx, arena, &self->decoder, table->name, (tn_schema){count, fields}));
    *sifter = self;
    return TN_OK;
}

void tn_sifter_close(tn_sifter *self) {
    if (!self) return;
    tn_key_encoder_free(self->decoder.ctx, &self->encoder);
    tn_arrow_decoder_free(&self->decoder);
}
