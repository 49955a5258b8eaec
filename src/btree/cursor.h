/* cursor.h: finds a tree's entries, for one worker. Each page is checked when it is read. */
#ifndef TN_BTREE_CURSOR_H
#define TN_BTREE_CURSOR_H

#include "btree/tree.h"

/* Zeroed, it can be freed. */
typedef struct {
    const tn_tree *tree;
    tn_buffer cache; /* pages, each in the slot that its place chooses, and then their numbers */
    size_t slots, upper_slots; /* the first are for pages above the leaves, which displace none */
    tn_text sought;
    const tn_tree_page *leaf; /* NULL if there are no more entries */
    size_t next;
    bool ends_leaf;  /* the last key of the leaf that was last found begins with what was sought */
    uint64_t visits; /* of pages, cached or not */
    bool met_damage; /* so entries were missed. It stays set. */
    int error;       /* the errno, if that was because a page could not be read */
} tn_tree_cursor;

TN_CHECKED tn_status tn_cursor_init(tn_context *ctx, tn_tree_cursor *cursor, const tn_tree *tree,
                                    size_t memory);
void tn_cursor_free(tn_context *ctx, tn_tree_cursor *cursor);

/* Goes before the entries whose keys begin with `sought`, which is followed by slack and lasts
 * until the next seek. */
void tn_cursor_seek(tn_tree_cursor *cursor, tn_text sought);

/* The number of the leaf that such a seek would end in, or else of the last; it is not read.
 * It ends any seek. */
uint64_t tn_cursor_leaf_for(tn_tree_cursor *cursor, tn_text sought);

/* Takes the next of them, if there is one. Its key lasts until the next call. */
bool tn_cursor_next(tn_tree_cursor *cursor, tn_tree_entry *entry);

/* Passes over all that are left, reading their pages. */
void tn_cursor_pass(tn_tree_cursor *cursor);

#endif
