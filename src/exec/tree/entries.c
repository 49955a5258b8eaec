#include "exec/tree/entries.h"

#include "btree/tree_key.h"
#include "value/cell.h"

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_buffer bytes;
} encoding_worker;

typedef struct {
    tn_stage stage;
    tn_entries *entries;
    encoding_worker *workers;
} encoding;

static tn_status check_spelling(tn_entries *entries, size_t column, const tn_batch *batch,
                                tn_buffer *room) {
    const tn_text *cells = batch->columns[column].values;
    const uint32_t bit = UINT32_C(1) << column;
    if (entries->respelled & bit || tn_are_plain_integers(cells, NULL, batch->count)) return TN_OK;
    for (const tn_text *cell = cells; cell < cells + batch->count; cell++) {
        TN_TRY(tn_buffer_reserve(entries->op.ctx, room, tn_canonical_room(cell->size)));
        if (tn_same_text(*cell, tn_canonical_number(*cell, true, room->data)) &&
            tn_same_text(*cell, tn_canonical_time(*cell, room->data)))
            continue;
        entries->respelled |= bit;
        break;
    }
    return TN_OK;
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    encoding *self = (encoding *)sink;
    tn_entries *entries = self->entries;
    const tn_schema schema = entries->places->schema;
    tn_buffer *bytes = &self->workers[worker].bytes;
    size_t room = 0;
    for (size_t column = 0; column < entries->key_count; column++) {
        const bool is_text = tn_is_text(schema.fields[column].type);
        const tn_text *texts = batch->columns[column].values;
        if (is_text) TN_TRY(check_spelling(entries, column, batch, bytes));
        for (size_t row = 0; row < batch->count; row++)
            room += tn_tree_part_room(is_text ? texts[row].size : 0);
    }
    TN_TRY(tn_buffer_reserve(entries->op.ctx, bytes, tn_max(room, 1)));

    tn_text keys[TN_BATCH_ROWS];
    char *to = bytes->data;
    for (size_t row = 0; row < batch->count; row++) {
        const char *start = to;
        for (size_t column = 0; column < entries->key_count; column++)
            to = tn_tree_put_part(to, schema.fields[column].type, &batch->columns[column], row);
        keys[row] = (tn_text){start, (size_t)(to - start)};
    }
    const tn_column *place = batch->columns + schema.count - 2;
    const tn_column columns[] = {{.values = keys}, place[0], place[1], {.values = keys}};
    tn_sink *next = self->stage.next;
    return next->push(next, worker, &(tn_batch){.count = batch->count, .columns = columns});
}

static tn_status run(const tn_operator *op, tn_sink *sink) {
    tn_context *ctx = op->ctx;
    tn_arena arena = {0};
    encoding self = {tn_stage_of(push, sink), (tn_entries *)op,
                     TN_NEW(ctx, &arena, encoding_worker, ctx->limits.threads)};
    if (!self.workers) return TN_FAILED;
    tn_status status = self.entries->places->run(self.entries->places, &self.stage.sink);
    for (unsigned i = 0; i < ctx->limits.threads; i++) tn_buffer_free(ctx, &self.workers[i].bytes);
    tn_arena_free(ctx, &arena);
    return status;
}

tn_entries *tn_entries_new(const tn_operator *places) {
    tn_context *ctx = places->ctx;
    tn_entries *self = TN_NEW(ctx, &ctx->arena, tn_entries, 1);
    if (!self) return NULL;
    self->op = (tn_operator){run, ctx, {TN_ENTRY_COLUMNS, self->fields}, places->estimate, false};
    self->places = places;
    self->key_count = tn_min(places->schema.count - 2, TN_TREE_COLUMNS);
    double width = 0;
    for (size_t i = 0; i < self->key_count; i++)
        width += 3 + (double)tn_min((size_t)places->schema.fields[i].width, TN_WHOLE_TEXT);
    /* A stored row does not repeat a sort key that lies in its raw first column. */
    self->fields[TN_ENTRY_KEY] = (tn_field){.type = TN_RAW, .cells = 1, .width = width};
    self->fields[TN_ENTRY_SORT_KEY] = (tn_field){.type = TN_TEXT, .cells = 1};
    self->fields[TN_ENTRY_OFFSET] = self->fields[TN_ENTRY_SIZE] =
        (tn_field){.type = TN_INT64, .cells = 1, .width = sizeof(int64_t)};
    return self;
}
