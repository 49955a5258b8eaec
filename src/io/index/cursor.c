#include "io/index/cursor.h"

static uint64_t *cached_numbers(const tn_tree_cursor *cursor) {
    return (uint64_t *)((tn_tree_page *)cursor->cache.data + cursor->slots);
}

tn_status tn_cursor_init(tn_context *ctx, tn_tree_cursor *cursor, const tn_tree *tree,
                         size_t memory) {
    const size_t slots = tn_clamp(memory / TN_TREE_PAGE, 2, tree->pages);
    *cursor = (tn_tree_cursor){.tree = tree, .slots = slots};
    TN_TRY(tn_buffer_reserve(ctx, &cursor->cache, slots * (TN_TREE_PAGE + sizeof(uint64_t))));
    memset(cached_numbers(cursor), 0, slots * sizeof(uint64_t));
    return TN_OK;
}

void tn_cursor_free(tn_context *ctx, tn_tree_cursor *cursor) {
    tn_buffer_free(ctx, &cursor->cache);
}

/* NULL if it is damaged. It lasts until the next visit. */
static const tn_tree_page *visit(tn_tree_cursor *cursor, uint64_t number) {
    const tn_tree *tree = cursor->tree;
    const size_t slot = number % cursor->slots;
    tn_tree_page *page = (tn_tree_page *)cursor->cache.data + slot;
    uint64_t *cached = &cached_numbers(cursor)[slot];
    cursor->visits++;
    if (number && *cached == number) return page;
    bool is_sound =
        number &&
        tn_read_at(tree->fd, page, sizeof *page, number * sizeof *page) == (ssize_t)sizeof *page &&
        tn_page_is_sound(page, tree->identity, number);
    *cached = is_sound ? number : 0;
    cursor->met_damage |= !is_sound;
    return is_sound ? page : NULL;
}

static size_t first_not_below(const tn_tree_page *page, tn_text key) {
    size_t low = 0;
    for (size_t high = page->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (tn_compare_bytes(tn_page_entry(page, middle).key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void tn_cursor_seek(tn_tree_cursor *cursor, tn_text sought) {
    cursor->sought = sought;
    cursor->leaf = NULL;
    uint64_t number = cursor->tree->pages - 1;
    for (unsigned level = cursor->tree->height; level--;) {
        const tn_tree_page *page = visit(cursor, number);
        if (!page || (cursor->next = first_not_below(page, sought)) == page->count) return;
        number = tn_page_entry(page, cursor->next).offset;
        if (!level) cursor->leaf = page;
    }
}

static void go_to_next_leaf(tn_tree_cursor *cursor) {
    const tn_tree_page *page = cursor->leaf;
    do page = page->number + 1 < cursor->tree->pages ? visit(cursor, page->number + 1) : NULL;
    while (page && page->level);
    cursor->leaf = page;
    cursor->next = 0;
}

bool tn_cursor_next(tn_tree_cursor *cursor, tn_tree_entry *entry) {
    if (cursor->leaf && cursor->next == cursor->leaf->count) go_to_next_leaf(cursor);
    if (!cursor->leaf) return false;
    *entry = tn_page_entry(cursor->leaf, cursor->next++);
    return tn_shared_size(entry->key, cursor->sought, 0) == cursor->sought.size;
}

void tn_cursor_pass(tn_tree_cursor *cursor) {
    for (tn_tree_entry entry; tn_cursor_next(cursor, &entry);)
        cursor->next = tn_max(cursor->next, cursor->leaf->count - 1U);
}
