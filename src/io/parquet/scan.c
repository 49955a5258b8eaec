/* scan.c: a morsel is a row group, a piece of a long one, or several short ones. The cuts depend on
 * the table alone, so every scan of it has the same. */
#include "io/parquet/scan.h"

#include "io/arrow/table.h"
#include "io/parquet/sifter.h"

#include <math.h>

/* Two workers unpack a page that lies across a cut, so a piece is several usual pages long. */
#define PIECE_ROWS (128 * TN_KIB)
/* A small table would have too few, and its pages are small. */
#define SMALL_TABLE_BYTES (16 * TN_MIB)
#define SMALL_PIECE_ROWS (24 * TN_KIB)
#define MERGED_BYTES (2 * TN_MIB)

/* From a row of one row group to a row of the same or a later one. */
typedef struct {
    size_t group, last_group;
    uint64_t first, end;
} morsel;

typedef struct {
    _Alignas(TN_CACHE_LINE) morsel claimed;
    tn_group_cursor cursor;
    tn_sifter *sifter; /* may be NULL */
} lane;

typedef struct {
    tn_arrow_scan scan;
    const tn_parquet_table *table;
    morsel next; /* its start */
    lane *lanes;
} parquet_scan;

static uint64_t piece_rows(const tn_parquet_table *table) {
    return table->table.bytes < SMALL_TABLE_BYTES ? SMALL_PIECE_ROWS : PIECE_ROWS;
}

static uint64_t pieces_in(const tn_parquet_table *table, uint64_t rows) {
    return table->can_skip && rows >= 2 * piece_rows(table) ? rows / piece_rows(table) : 1;
}

static size_t last_merged_with(const tn_parquet_table *table, size_t group) {
    const tn_row_group *groups = table->groups;
    const double most =
        fmin(MERGED_BYTES / (table->row_size + 1), tn_min(TN_ARROW_MORSEL_ROWS, piece_rows(table)));
    for (double rows = (double)groups[group].rows;
         group + 1 < table->group_count && groups[group + 1].file == groups[group].file &&
         (rows += (double)groups[group + 1].rows) <= most;)
        group++;
    return group;
}

size_t tn_count_parquet_morsels(const tn_parquet_table *table) {
    size_t count = 0;
    for (size_t group = 0; group < table->group_count; group = last_merged_with(table, group) + 1)
        count += pieces_in(table, table->groups[group].rows);
    return count;
}

static tn_status claim(tn_source *source, unsigned worker, bool *claimed) {
    parquet_scan *self = (parquet_scan *)source;
    morsel taken = self->next;
    if (!(*claimed = taken.group < self->table->group_count)) return TN_OK;
    taken.last_group = last_merged_with(self->table, taken.group);
    taken.end = self->table->groups[taken.last_group].rows;
    self->next = (morsel){.group = taken.last_group + 1};
    if (pieces_in(self->table, taken.end - taken.first) > 1) {
        taken.end = taken.first + piece_rows(self->table);
        self->next = (morsel){.group = taken.group, .first = taken.end};
    }
    self->lanes[worker].claimed = taken;
    return TN_OK;
}

static tn_status push_stretch(parquet_scan *self, unsigned worker, tn_parquet_stretch stretch,
                              tn_sink *sink) {
    const tn_arrow_scan *scan = &self->scan;
    lane *own = &self->lanes[worker];
    tn_arrow_decoder *decoder = tn_arrow_scan_decoder(scan, worker);
    tn_parquet_picks picks = {0};
    if (own->sifter && stretch.can_pick) TN_TRY(tn_sifter_pick(own->sifter, &stretch.rows, &picks));
    for (size_t i = 0; stretch.rows && i < own->cursor.type->child_count; i++)
        TN_TRY(tn_group_cursor_read(&own->cursor, i, picks));
    tn_arrow_decoder_forget(decoder);
    for (size_t done = 0; done < stretch.rows; done += scan->batch_rows) {
        const size_t count = tn_min(stretch.rows - done, scan->batch_rows);
        TN_TRY(tn_check_cancelled(scan->ctx));
        for (size_t i = 0; i < scan->spec->schema.count; i++)
            TN_TRY(
                tn_group_cursor_decode(&own->cursor, scan->children[i], done, count, decoder, i));
        TN_TRY(sink->push(sink, worker, &(tn_batch){count, .columns = decoder->vectors.columns}));
        tn_arena_reset(scan->ctx, &decoder->copies);
    }
    return TN_OK;
}

static tn_status push_rows(parquet_scan *self, unsigned worker, const tn_row_group *group,
                           uint64_t first, uint64_t end, tn_sink *sink) {
    lane *own = &self->lanes[worker];
    bool may_pass = true;
    if (own->sifter && first < end) TN_TRY(tn_sifter_judge(own->sifter, group, &may_pass));
    for (tn_parquet_stretch stretch = {.rows = end - first}; first < end; first += stretch.rows) {
        if (may_pass) {
            TN_TRY(tn_group_cursor_advance(&own->cursor, group, first, end, &stretch));
            TN_TRY(push_stretch(self, worker, stretch, sink));
        }
        self->scan.ctx->progress.inputs.done +=
            (uint64_t)((double)stretch.rows * self->table->row_size);
    }
    return TN_OK;
}

static tn_status produce(tn_source *source, unsigned worker, tn_sink *sink) {
    parquet_scan *self = (parquet_scan *)source;
    const morsel claimed = self->lanes[worker].claimed;
    for (size_t i = claimed.group; i <= claimed.last_group; i++) {
        const tn_row_group *group = &self->table->groups[i];
        TN_TRY(push_rows(self, worker, group, claimed.first,
                         i == claimed.last_group ? claimed.end : group->rows, sink));
    }
    return TN_OK;
}

static void close_scan(tn_source *source) {
    parquet_scan *self = (parquet_scan *)source;
    for (unsigned i = 0; self->lanes && i < self->scan.ctx->limits.threads; i++) {
        tn_group_cursor_close(&self->lanes[i].cursor);
        tn_sifter_close(self->lanes[i].sifter);
    }
    tn_arrow_scan_free(source);
}

static tn_status prepare(parquet_scan *self, tn_parquet_table *table) {
    tn_arrow_scan *scan = &self->scan;
    tn_context *ctx = scan->ctx;
    tn_group_cursor cursor = {.files = &table->files};
    TN_TRY(tn_group_cursor_choose(&cursor, &scan->arena, &table->type, scan->children,
                                  scan->spec->schema.count));
    if (!(self->lanes = TN_NEW(ctx, &scan->arena, lane, ctx->limits.threads))) return TN_FAILED;
    for (lane *own = self->lanes; own < self->lanes + ctx->limits.threads; own++) {
        own->cursor = cursor;
        own->cursor.read = TN_NEW(ctx, &scan->arena, tn_cursor_column, cursor.type->child_count);
        if (!own->cursor.read) return TN_FAILED;
        TN_TRY(tn_sifter_open(&scan->arena, &table->table, scan->spec->sieves, &own->cursor,
                              &own->sifter));
    }
    return TN_OK;
}

tn_status tn_open_parquet_scan(tn_table *table, const tn_scan_spec *spec, tn_source **source) {
    tn_parquet_table *own = (tn_parquet_table *)table;
    parquet_scan *self = tn_arrow_scan_new(own->files.ctx, table, spec, sizeof *self);
    if (!self) return TN_FAILED;
    self->table = own;
    *source = &self->scan.source;
    **source = (tn_source){claim, produce, close_scan,
                           .workers = tn_min(tn_count_parquet_morsels(own), own->most_readers)};
    if (prepare(self, own) == TN_OK) return TN_OK;
    close_scan(*source);
    return TN_FAILED;
}
