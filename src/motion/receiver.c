#include "motion/receiver.h"

#include "io/input.h"
#include "motion/layout.h"

#include <linux/limits.h>
#include <stdlib.h>

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_buffer chunk;
    size_t skipped, wanted; /* of its rows */
    tn_row_decoder decoder;
    tn_column *columns;
} lane;

/* A morsel is a chunk. The files are gone through once, and in each all the pieces. */
typedef struct {
    tn_source source;
    tn_context *ctx;
    tn_arena arena;
    const tn_delivery *delivery;
    tn_row_layout layout;
    size_t width, *places; /* of the batches' columns, in the rows */
    uint64_t *passed;      /* by piece: the rows of its bucket so far */
    size_t next_file, next_piece;
    tn_input file;
    char path[PATH_MAX];
    tn_motion_entry left; /* of the present piece's bucket in the present file */
    lane lanes[];
} receiver;

static tn_status read_at(receiver *self, void *to, size_t size, uint64_t offset) {
    if (offset > self->file.size || size > self->file.size - offset)
        return tn_fail(self->ctx, "%s: this scratch file is cut short", self->path);
    return tn_input_read_at(self->ctx, &self->file, to, size, offset);
}

static tn_status open_next_file(receiver *self) {
    tn_input_close(self->ctx, &self->file);
    snprintf(self->path, sizeof self->path, "%s/%zu", self->delivery->folder, self->next_file++);
    self->next_piece = 0;
    return tn_input_reopen(self->ctx, &self->file, self->path);
}

static tn_status begin_next_piece(receiver *self) {
    const tn_motion_piece *piece = &self->delivery->pieces[self->next_piece];
    uint64_t *passed = &self->passed[self->next_piece++];
    if (*passed >= piece->to) return TN_OK;
    TN_TRY(read_at(self, &self->left, sizeof self->left,
                   self->file.size - (piece->bucket + 1) * sizeof self->left));
    if (self->left.signature != tn_motion_signature(self->layout.schema))
        return tn_fail(self->ctx,
                       "%s: this scratch file has other columns than were expected; do all "
                       "workers have the same tenon?",
                       self->path);
    if (*passed + self->left.rows > piece->from) return TN_OK;
    *passed += self->left.rows;
    self->left.rows = 0;
    return TN_OK;
}

/* Leaves `own->wanted` at 0 if the chunk is another segment's. */
static tn_status take_next_chunk(receiver *self, lane *own) {
    const tn_motion_piece *piece = &self->delivery->pieces[self->next_piece - 1];
    uint64_t *passed = &self->passed[self->next_piece - 1];
    tn_motion_chunk chunk;
    TN_TRY(read_at(self, &chunk, sizeof chunk, self->left.list_offset));
    const uint64_t from = tn_max(piece->from, *passed),
                   to = tn_min(piece->to, *passed + chunk.rows);
    own->skipped = from - *passed;
    own->wanted = to - tn_min(from, to);
    *passed += chunk.rows;
    self->left.list_offset += sizeof chunk;
    self->left.rows = *passed < piece->to ? self->left.rows - chunk.rows : 0;
    if (!own->wanted) return TN_OK;
    TN_TRY(tn_buffer_reserve(self->ctx, &own->chunk, chunk.size));
    return read_at(self, own->chunk.data, chunk.size, chunk.offset);
}

static tn_status check_all_came(const receiver *self) {
    for (size_t i = 0; i < self->delivery->piece_count; i++)
        if (self->passed[i] < self->delivery->pieces[i].to)
            return tn_fail(self->ctx, "%s: rows are missing from these scratch files",
                           self->delivery->folder);
    return TN_OK;
}

static tn_status claim(tn_source *source, unsigned worker, bool *claimed) {
    receiver *self = (receiver *)source;
    lane *own = &self->lanes[worker];
    *claimed = false;
    for (own->wanted = 0; !own->wanted;) {
        if (self->left.rows)
            TN_TRY(take_next_chunk(self, own));
        else if (self->next_piece < self->delivery->piece_count)
            TN_TRY(begin_next_piece(self));
        else if (self->next_file < self->delivery->file_count && self->delivery->piece_count)
            TN_TRY(open_next_file(self));
        else
            return check_all_came(self);
    }
    *claimed = true;
    return TN_OK;
}

static tn_status produce(tn_source *source, unsigned worker, tn_sink *sink) {
    receiver *self = (receiver *)source;
    lane *own = &self->lanes[worker];
    tn_row *rows[TN_BATCH_ROWS], *row = (tn_row *)own->chunk.data;
    for (size_t i = 0; i < own->skipped; i++) row = tn_row_after(row);
    for (size_t left = own->wanted, count; left; left -= count) {
        count = tn_min(left, self->ctx->batch_rows);
        for (size_t i = 0; i < count; i++, row = tn_row_after(row)) rows[i] = row;
        const tn_batch stored = tn_rows_decode(&own->decoder, rows, count, 0);
        for (size_t i = 0; i < self->width; i++) own->columns[i] = stored.columns[self->places[i]];
        TN_TRY(sink->push(sink, worker, &(tn_batch){count, .columns = own->columns}));
    }
    if (own->chunk.capacity > 2 * self->ctx->limits.output_size)
        tn_buffer_free(self->ctx, &own->chunk);
    return TN_OK;
}

static void close_receiver(tn_source *source) {
    receiver *self = (receiver *)source;
    for (size_t i = 0; i < source->workers; i++) tn_buffer_free(self->ctx, &self->lanes[i].chunk);
    tn_input_close(self->ctx, &self->file);
    tn_arena_free(self->ctx, &self->arena);
}

int tn_compare_scan_columns(const tn_scan_column *a, const tn_scan_column *b) {
    if (a->form != b->form) return a->form < b->form ? -1 : 1;
    if (a->first != b->first) return a->first < b->first ? -1 : 1;
    return (a->cells > b->cells) - (a->cells < b->cells);
}

static int compare_places(const void *a, const void *b, void *columns) {
    const tn_scan_column *all = columns;
    return tn_compare_scan_columns(&all[*(const size_t *)a], &all[*(const size_t *)b]);
}

#define NEW(type, count) TN_NEW(self->ctx, &self->arena, type, count)

/* Without the spec's columns, the rows' fields are in the order of its schema. */
static tn_status prepare(receiver *self, const tn_scan_spec *spec) {
    const size_t width = self->width = spec->schema.count;
    size_t *order = NEW(size_t, width);
    tn_field *fields = NEW(tn_field, width);
    self->places = NEW(size_t, width);
    self->passed = NEW(uint64_t, self->delivery->piece_count);
    if (!order || !fields || !self->places || !self->passed) return TN_FAILED;
    for (size_t i = 0; i < width; i++) order[i] = i;
    if (spec->columns) qsort_r(order, width, sizeof *order, compare_places, (void *)spec->columns);
    for (size_t i = 0; i < width; i++) {
        fields[i] = spec->schema.fields[order[i]];
        self->places[order[i]] = i;
    }
    self->layout = tn_row_layout_of((tn_schema){width, fields}, false);
    for (lane *own = self->lanes; own < self->lanes + self->source.workers; own++) {
        if (!(own->columns = NEW(tn_column, width))) return TN_FAILED;
        TN_TRY(tn_row_decoder_init(self->ctx, &self->arena, &own->decoder, &self->layout));
    }
    return TN_OK;
}

static tn_status open_receiver(tn_context *ctx, const tn_delivery *delivery,
                               const tn_scan_spec *spec, tn_source **source) {
    const size_t workers = ctx->limits.threads;
    tn_arena arena = {0};
    receiver *self = tn_arena_zeroed(ctx, &arena, sizeof(receiver) + workers * sizeof(lane));
    if (!self) return TN_FAILED;
    self->source = (tn_source){claim, produce, close_receiver, .workers = workers};
    self->ctx = ctx;
    self->arena = arena;
    self->delivery = delivery;
    self->next_piece = delivery->piece_count;
    self->file.fd = -1;
    *source = &self->source;
    if (prepare(self, spec) == TN_OK) return TN_OK;
    close_receiver(*source);
    return TN_FAILED;
}

static tn_estimate estimate_of(const tn_context *ctx, const tn_delivery *delivery) {
    tn_estimate estimate = {.morsels = delivery->bytes / ctx->limits.output_size +
                                       delivery->file_count + 1};
    for (size_t i = 0; i < delivery->piece_count; i++)
        estimate.rows += (double)(delivery->pieces[i].to - delivery->pieces[i].from);
    return estimate;
}

typedef struct {
    tn_operator op;
    const tn_delivery *delivery;
} receiving;

static tn_status run(const tn_operator *op, tn_sink *sink) {
    tn_source *source;
    TN_TRY(open_receiver(op->ctx, ((const receiving *)op)->delivery,
                         &(tn_scan_spec){.schema = op->schema}, &source));
    tn_status status = tn_pump(op->ctx, source, sink);
    source->close(source);
    return status;
}

const tn_operator *tn_receiver_new(tn_context *ctx, const tn_delivery *delivery, tn_schema schema) {
    receiving *self = TN_NEW(ctx, &ctx->arena, receiving, 1);
    if (!self) return NULL;
    *self = (receiving){{run, ctx, schema, estimate_of(ctx, delivery), true}, delivery};
    return &self->op;
}

typedef struct {
    tn_table table;
    tn_context *ctx;
    const tn_delivery *delivery;
    tn_table *whole;
} delivered_table;

static tn_table *whole_of(const tn_table *table) { return ((const delivered_table *)table)->whole; }

static tn_status open_scan(tn_table *table, const tn_scan_spec *spec, tn_source **source) {
    const delivered_table *self = (const delivered_table *)table;
    return open_receiver(self->ctx, self->delivery, spec, source);
}

static tn_text padding(const tn_table *table, size_t cells) {
    return whole_of(table)->padding(whole_of(table), cells);
}

static uint64_t find_line(const tn_table *table, size_t column, tn_text value, const char **file) {
    return whole_of(table)->find_line(whole_of(table), column, value, file);
}

static void close_table(tn_table *table) { whole_of(table)->close(whole_of(table)); }

tn_table *tn_delivered_table_new(tn_context *ctx, const tn_delivery *delivery, tn_table *whole) {
    delivered_table *self = TN_NEW(ctx, &ctx->arena, delivered_table, 1);
    if (!self) return NULL;
    const tn_estimate estimate = estimate_of(ctx, delivery);
    const tn_table table = {.name = whole->name,
                            .column_count = whole->column_count,
                            .columns = whole->columns,
                            .rows = estimate.rows,
                            .bytes = (double)delivery->bytes,
                            .morsels = estimate.morsels,
                            .size_is_known = true,
                            .seekable = true,
                            .padding = whole->padding ? padding : NULL,
                            .open_scan = open_scan,
                            .find_line = whole->find_line ? find_line : NULL,
                            .close = close_table};
    *self = (delivered_table){table, ctx, delivery, whole};
    return &self->table;
}
