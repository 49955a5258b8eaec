/* The entries are sorted, and then fill the leaves from left to right. Each level has one open
 * page, which is written, and entered in the level above, when it is full. */
#include "io/index/tree.h"

#include "exec/in_turn.h"
#include "exec/sort/sort.h"
#include "io/index/entries.h"

#include <math.h>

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

tn_tree tn_tree_estimate(double rows, double key_width) {
    const double entry_size =
        fmin(key_width + 3, TN_TREE_KEY_ROOM) + TN_ENTRY_FIXED_SIZE + sizeof(uint16_t);
    tn_tree tree = {.pages = 1, .rows = (uint64_t)rows};
    for (uint64_t pages = tree.rows; pages > (tree.height > 0); tree.height++) {
        pages = (uint64_t)ceil((double)pages / floor(TN_TREE_PAGE / entry_size));
        tree.pages += pages;
    }
    return tree;
}
