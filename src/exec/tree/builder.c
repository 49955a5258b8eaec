/* The entries are sorted, and then fill the leaves from left to right. Each level has one open
 * page, which is written, and entered in the level above, when it is full. */
#include "exec/tree/builder.h"

#include "exec/in_turn.h"
#include "exec/project.h"
#include "exec/scan.h"
#include "exec/sort/sort.h"
#include "exec/tree/entries.h"
#include "expr/matching.h"

#define MOST_LEVELS 48 /* more than 2^64 rows need, at three entries to a page */

typedef struct {
    tn_context *ctx;
    tn_tree *tree;
    tn_page_writer *write;
    void *file;
    tn_arena arena;
    tn_tree_page *open[MOST_LEVELS];
} loader;

static tn_status write_page(loader *self, unsigned level) {
    tn_tree_page *page = self->open[level];
    page->level = (uint16_t)level;
    tn_page_seal(page, self->tree->identity, self->tree->pages++);
    return self->write(self->file, page);
}

static tn_status add_entry(loader *self, unsigned level, tn_tree_entry entry);

static tn_status close_page(loader *self, unsigned level) {
    tn_tree_page *page = self->open[level];
    TN_TRY(write_page(self, level));
    tn_text last = tn_page_entry(page, page->count - 1).key;
    TN_TRY(add_entry(self, level + 1, (tn_tree_entry){last, page->number, 0}));
    memset(page, 0, sizeof *page);
    return TN_OK;
}

static tn_status add_entry(loader *self, unsigned level, tn_tree_entry entry) {
    if (level == self->tree->height) {
        if (!(self->open[level] = TN_NEW(self->ctx, &self->arena, tn_tree_page, 1)))
            return TN_FAILED;
        self->tree->height++;
    }
    while (!tn_page_add(self->open[level], entry)) TN_TRY(close_page(self, level));
    return TN_OK;
}

/* Before the key is added. The open leaf always holds the key before it. */
static void count_key(loader *self, tn_text key) {
    tn_tree *tree = self->tree;
    const tn_tree_page *leaf = self->open[0];
    size_t shared =
        tree->rows++ ? tn_shared_size(key, tn_page_entry(leaf, leaf->count - 1).key, 0) : 0;
    const char *end = key.data;
    for (size_t column = 0; column < tree->column_count; column++) {
        end = column + 1 < tree->column_count ? tn_tree_part_end(end) : key.data + key.size;
        tree->distinct[column] += end > key.data + shared;
    }
}

static tn_status add_batch(void *argument, const tn_batch *batch) {
    loader *self = argument;
    const tn_text *keys = batch->columns[TN_ENTRY_KEY].values;
    const int64_t *offsets = batch->columns[TN_ENTRY_OFFSET].values,
                  *sizes = batch->columns[TN_ENTRY_SIZE].values;
    for (size_t row = 0; row < batch->count; row++) {
        count_key(self, keys[row]);
        tn_tree_entry entry = {keys[row], (uint64_t)offsets[row], (uint32_t)sizes[row]};
        TN_TRY(add_entry(self, 0, entry));
    }
    return TN_OK;
}

static tn_status load(loader *self, tn_tree_source source) {
    static const tn_tree_page blank;
    tn_tree *tree = self->tree;
    tn_entries *entries = tn_entries_new(source.places);
    tn_sort *sort = entries ? tn_sort_new(&entries->op, UINT64_MAX) : NULL;
    if (!sort) return TN_FAILED;
    sort->memory = source.memory;
    if (source.stats) sort->stats = source.stats;
    tree->column_count = entries->key_count;
    tree->pages = 1;
    TN_TRY(self->write(self->file, &blank));
    TN_TRY(tn_run_in_turn(&sort->op, add_batch, self));
    tree->respelled = entries->respelled;
    for (unsigned level = 0; level < tree->height; level++)
        TN_TRY(level + 1 < tree->height ? close_page(self, level) : write_page(self, level));
    return TN_OK;
}

tn_status tn_tree_build(tn_tree_source source, tn_page_writer *write, void *file, tn_tree *tree) {
    loader self = {source.places->ctx, tree, write, .file = file};
    tn_status status = load(&self, source);
    tn_arena_free(self.ctx, &self.arena);
    return status;
}

typedef struct {
    tn_context *ctx;
    tn_spill_file *file;
} temporary;

static tn_status spill_page(void *file, const tn_tree_page *page) {
    const temporary *self = file;
    uint64_t offset;
    return tn_spill_append(self->ctx, self->file, page, sizeof *page, &offset);
}

tn_status tn_tree_build_temporary(tn_tree_source source, tn_spill_file *file, tn_tree *tree) {
    *tree = (tn_tree){0};
    TN_TRY(tn_tree_build(source, spill_page, &(temporary){source.places->ctx, file}, tree));
    tree->fd = file->file.fd;
    return TN_OK;
}

static const tn_operator *in_matched_form(const tn_operator *places, tn_index_columns columns) {
    tn_context *ctx = places->ctx;
    tn_exprs layout = {0}, values = {0};
    for (size_t i = 0; i < places->schema.count; i++) {
        const bool is_key = i < columns.count;
        const tn_expr *column =
            tn_expr_column(ctx, NULL, "", tn_type_of_kind(is_key ? TN_SQL_TEXT : TN_SQL_BIGINT));
        if (tn_exprs_add(ctx, &layout, column) != TN_OK ||
            tn_exprs_add(ctx, &values,
                         tn_expr_matched(ctx, column, is_key ? columns.matching : 0)) != TN_OK)
            return NULL;
    }
    return tn_project_new(places, layout, NULL, values);
}

const tn_operator *tn_places_of(tn_context *ctx, tn_table *table, tn_index_columns columns) {
    tn_scan_column *scanned = TN_NEW(ctx, &ctx->arena, tn_scan_column, columns.count + 2);
    if (!scanned) return NULL;
    const tn_form form = columns.matching & TN_MATCH_EXACT ? TN_AS_SPELLING : TN_AS_VALUE;
    for (size_t i = 0; i < columns.count; i++)
        scanned[i] = (tn_scan_column){form, columns.items[i], 1};
    scanned[columns.count].form = TN_AS_OFFSET;
    scanned[columns.count + 1].form = TN_AS_SIZE;
    tn_scan *scan = tn_scan_new(ctx, table, scanned, columns.count + 2);
    return !scan ? NULL : columns.matching ? in_matched_form(&scan->op, columns) : &scan->op;
}
