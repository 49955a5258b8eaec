#include "btree/cursor.h"

#include "base/bytes.h"
#include "base/file.h"

#include <errno.h>

static uint64_t *cached_numbers(const tn_tree_cursor *cursor) {
    return (uint64_t *)((tn_tree_page *)cursor->cache.data + cursor->slots);
}

tn_status tn_cursor_init(tn_context *ctx, tn_tree_cursor *cursor, const tn_tree *tree,
                         size_t memory) {
    const size_t slots = tn_max(tn_min(memory / TN_TREE_PAGE, tree->pages), 2);
    *cursor = (tn_tree_cursor){
        .tree = tree, .slots = slots, .upper_slots = tn_min(tn_tree_upper_pages(tree), slots - 1)};
    TN_TRY(tn_buffer_reserve(ctx, &cursor->cache, slots * (TN_TREE_PAGE + sizeof(uint64_t))));
    memset(cached_numbers(cursor), 0, slots * sizeof(uint64_t));
    return TN_OK;
}

void tn_cursor_free(tn_context *ctx, tn_tree_cursor *cursor) {
    tn_buffer_free(ctx, &cursor->cache);
}

/* NULL if it is damaged. It lasts until the next visit. */
static const tn_tree_page *visit(tn_tree_cursor *cursor, uint64_t number, size_t slot) {
    const tn_tree *tree = cursor->tree;
    tn_tree_page *page = (tn_tree_page *)cursor->cache.data + slot;
    uint64_t *cached = &cached_numbers(cursor)[slot];
    cursor->visits++;
    if (number && *cached == number) return page;
    ssize_t got = number ? tn_read_at(tree->fd, page, sizeof *page, number * sizeof *page) : 0;
    if (got < 0) cursor->error = errno;
    bool is_sound = got == (ssize_t)sizeof *page && tn_page_is_sound(page, tree->identity, number);
    *cached = is_sound ? number : 0;
    cursor->met_damage |= !is_sound;
    return is_sound ? page : NULL;
}

static const tn_tree_page *visit_leaf(tn_tree_cursor *cursor, uint64_t number) {
    return visit(cursor, number,
                 cursor->upper_slots + number % (cursor->slots - cursor->upper_slots));
}

/* Notes damage that the checksums do not show. */
static bool holds(tn_tree_cursor *cursor, bool condition) {
    cursor->met_damage |= !condition;
    return condition;
}

static bool is_in_table(const tn_tree *tree, tn_tree_entry entry) {
    const uint64_t end = tree->table_size;
    return !end || (entry.size && entry.offset <= end && entry.size <= end - entry.offset);
}

static bool begins_with(tn_text key, tn_text start) {
    return tn_shared_size(key, start, 0) == start.size;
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

uint64_t tn_cursor_leaf_for(tn_tree_cursor *cursor, tn_text sought) {
    cursor->leaf = NULL;
    cursor->ends_leaf = false;
    uint64_t number = cursor->tree->pages - 1, rank = 0; /* level by level, from the root */
    for (unsigned level = cursor->tree->height; level > 1; level--) {
        const tn_tree_page *page = visit(cursor, number, rank % cursor->upper_slots);
        if (!page || !holds(cursor, page->level == level - 1)) return 0;
        const size_t child = tn_min(first_not_below(page, sought), page->count - 1U);
        const tn_tree_entry entry = tn_page_entry(page, child);
        cursor->ends_leaf = level == 2 && begins_with(entry.key, sought);
        number = entry.offset;
        rank = rank * page->count + child + 1;
    }
    return number;
}

void tn_cursor_seek(tn_tree_cursor *cursor, tn_text sought) {
    cursor->sought = sought;
    const uint64_t number = tn_cursor_leaf_for(cursor, sought);
    if (!cursor->tree->height || !(cursor->leaf = visit_leaf(cursor, number))) return;
    cursor->next = first_not_below(cursor->leaf, sought);
    if (!holds(cursor, !cursor->leaf->level) || cursor->next == cursor->leaf->count)
        cursor->leaf = NULL;
}

static void go_to_next_leaf(tn_tree_cursor *cursor) {
    const tn_tree_page *page = cursor->leaf;
    do page = page->number + 1 < cursor->tree->pages ? visit_leaf(cursor, page->number + 1) : NULL;
    while (page && page->level);
    cursor->leaf = page;
    cursor->next = 0;
}

bool tn_cursor_next(tn_tree_cursor *cursor, tn_tree_entry *entry) {
    if (cursor->leaf && cursor->next == cursor->leaf->count) go_to_next_leaf(cursor);
    if (!cursor->leaf) return false;
    *entry = tn_page_entry(cursor->leaf, cursor->next++);
    return begins_with(entry->key, cursor->sought) &&
           holds(cursor, is_in_table(cursor->tree, *entry));
}

void tn_cursor_pass(tn_tree_cursor *cursor) {
    for (tn_tree_entry entry; tn_cursor_next(cursor, &entry);)
        cursor->next = tn_max(cursor->next, cursor->leaf->count - 1U);
}
