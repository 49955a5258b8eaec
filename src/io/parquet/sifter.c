#include "io/parquet/sifter.h"

#include "io/arrow/decode.h"

/* The sieves' columns are read twice where rows pass. Once that has happened for so many more rows
 * than were spared, the sifter rests. */
#define TRIAL_ROWS (32 << 10)
#define RESTING_ROWS (32 * TRIAL_ROWS)

struct tn_sifter {
    tn_group_cursor cursor;
    const tn_sieve **sieves;
    size_t *places; /* of their columns in the cursor's arrays */
    size_t count;
    const tn_row_group *judged; /* by its statistics, */
    bool may_pass;              /* with this result */
    int64_t credit;
    uint64_t resting; /* rows still to be let through unread */
    tn_arrow_decoder decoder;
    tn_key_encoder encoder;
};

static tn_status judge(tn_sifter *self, const tn_row_group *group) {
    self->judged = group;
    self->may_pass = true;
    for (size_t i = 0; i < self->count; i++) {
        int64_t least, most;
        TN_TRY(tn_group_cursor_bounds(&self->cursor, group, self->places[i], &least, &most));
        if (least < self->sieves[i]->least) least = self->sieves[i]->least;
        self->may_pass &= least <= most && least <= self->sieves[i]->most;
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

static tn_status find_passing(tn_sifter *self, const struct ArrowArray *chunk, bool *has_any) {
    tn_context *ctx = self->decoder.ctx;
    *has_any = false;
    for (size_t done = 0; !*has_any && done < (size_t)chunk->length; done += ctx->batch_rows) {
        const size_t count = tn_min((size_t)chunk->length - done, ctx->batch_rows);
        bool passes[TN_BATCH_ROWS];
        memset(passes, true, count);
        for (size_t i = 0; i < self->count; i++) {
            const size_t place = self->places[i];
            TN_TRY(tn_arrow_decode(&self->decoder, i, &self->cursor.type->children[place],
                                   chunk->children[place], (size_t)chunk->offset + done, count));
            TN_TRY(apply(self, i, count, passes));
        }
        *has_any = memchr(passes, true, count);
        tn_arena_reset(ctx, &self->decoder.copies);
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

tn_status tn_sifter_narrow(tn_sifter *self, const tn_row_group *group, uint64_t *first,
                           uint64_t *end) {
    if (self->judged != group) TN_TRY(judge(self, group));
    if (!self->may_pass) *first = *end;
    if (self->resting) {
        *end = *first + tn_min(*end - *first, self->resting);
        self->resting -= *end - *first;
        return TN_OK;
    }
    while (*first < *end) {
        struct ArrowArray chunk;
        bool has_any;
        TN_TRY(tn_group_cursor_read(&self->cursor, group, *first, *end, &chunk));
        const int64_t rows = chunk.length;
        tn_status status = find_passing(self, &chunk, &has_any);
        tn_arrow_decoder_forget(&self->decoder);
        tn_arrow_release(&chunk);
        TN_TRY(status);
        keep_account(self, has_any ? -rows : rows);
        if (has_any) return *end = *first + (uint64_t)rows, TN_OK;
        *first += (uint64_t)rows;
    }
    return TN_OK;
}

static double width_of(const tn_table *table, const tn_group_cursor *cursor) {
    double width = 0;
    for (size_t i = 0; i < cursor->type->child_count; i++)
        width += table->columns[cursor->columns[i]].width;
    return width;
}

tn_status tn_sifter_open(tn_arena *arena, const tn_parquet_table *table, const tn_sieve *sieves,
                         const tn_group_cursor *wanted, tn_sifter **sifter) {
    tn_context *ctx = table->files.ctx;
    size_t count = 0;
    for (const tn_sieve *sieve = sieves; sieve; sieve = sieve->next) count += sieve->is_ready;
    if (!count) return TN_OK;
    tn_sifter *self = TN_NEW(ctx, arena, tn_sifter, 1);
    tn_field *fields = TN_NEW(ctx, arena, tn_field, count);
    if (!self || !fields || !(self->sieves = TN_NEW(ctx, arena, const tn_sieve *, count)) ||
        !(self->places = TN_NEW(ctx, arena, size_t, count)))
        return TN_FAILED;
    for (const tn_sieve *sieve = sieves; sieve; sieve = sieve->next) {
        if (!sieve->is_ready) continue;
        fields[self->count].type = table->table.columns[sieve->column].type;
        self->places[self->count] = sieve->column;
        self->sieves[self->count++] = sieve;
    }
    self->cursor.files = wanted->files;
    TN_TRY(tn_group_cursor_choose(&self->cursor, arena, &table->type, self->places, count));
    if (!table->can_skip ||
        2 * width_of(&table->table, &self->cursor) > width_of(&table->table, wanted))
        self->resting = UINT64_MAX;
    TN_TRY(tn_arrow_decoder_init(ctx, arena, &self->decoder, table->table.name,
                                 (tn_schema){count, fields}));
    *sifter = self;
    return TN_OK;
}

void tn_sifter_close(tn_sifter *self) {
    if (!self) return;
    tn_group_cursor_close(&self->cursor);
    tn_key_encoder_free(self->decoder.ctx, &self->encoder);
    tn_arrow_decoder_free(&self->decoder);
}
