#include "btree/survey.h"

#include <math.h>

#define FOLLOWED_KEYS 64
#define WALKED_ROWS 64 /* of a hot key, to see how they lie in the table */

tn_status tn_survey_init(tn_context *ctx, tn_survey *survey, const tn_tree *tree, double keys,
                         size_t memory) {
    *survey = (tn_survey){.stride = (uint64_t)(keys / FOLLOWED_KEYS) + 1};
    /* Fresh memory costs as much as a read, so a page is worth keeping only for several keys. */
    const double pages = fmin(keys / 4 + 8, (double)tn_tree_upper_pages(tree)) + 1;
    return tn_cursor_init(ctx, &survey->cursor, tree, tn_min((size_t)pages * TN_TREE_PAGE, memory));
}

void tn_survey_free(tn_context *ctx, tn_survey *survey) { tn_cursor_free(ctx, &survey->cursor); }

static void add_scaled(tn_index_yield *sum, tn_index_yield part, double scale) {
    sum->keys += part.keys * scale;
    sum->rows += part.rows * scale;
    sum->leaves += part.leaves * scale;
    sum->jumps += part.jumps * scale;
    sum->gap_bytes += part.gap_bytes * scale;
}

/* Goes over the first `most` entries of the key that the cursor has sought. */
static tn_index_yield walk(tn_tree_cursor *cursor, double most) {
    const uint64_t visits = cursor->visits;
    tn_index_yield found = {0};
    uint64_t end = 0;
    for (tn_tree_entry entry; found.rows < most && tn_cursor_next(cursor, &entry); found.rows++) {
        if (!found.rows || entry.offset < end || entry.offset - end > TN_WIDEST_GAP)
            found.jumps++;
        else
            found.gap_bytes += (double)(entry.offset - end);
        end = entry.offset + entry.size;
    }
    found.keys = found.rows > 0;
    found.leaves = (double)(cursor->visits - visits);
    return found;
}

/* How many leaves end with the key. No part of a key begins with the greatest byte. */
static uint64_t leaves_ended_by(tn_tree_cursor *cursor, char *key, size_t size) {
    const uint64_t first = tn_cursor_leaf_for(cursor, (tn_text){key, size});
    if (!cursor->ends_leaf) return 0;
    key[size] = (char)UINT8_MAX;
    const uint64_t last = tn_cursor_leaf_for(cursor, (tn_text){key, size + 1});
    return last - tn_min(first, last);
}

void tn_survey_add(tn_survey *survey, char *key, size_t size) {
    tn_tree_cursor *cursor = &survey->cursor;
    const double leaves = (double)leaves_ended_by(cursor, key, size);
    const bool is_hot = leaves > 2;
    if (!is_hot && survey->others++ % survey->stride) return;
    tn_cursor_seek(cursor, (tn_text){key, size});
    const double rows = cursor->leaf ? leaves * cursor->leaf->count : 0;
    const tn_index_yield found = walk(cursor, is_hot ? WALKED_ROWS : INFINITY);
    if (!is_hot) {
        survey->followed++;
        add_scaled(&survey->of_followed, found, 1);
    } else if (found.rows) {
        const double scale = rows / found.rows;
        const tn_index_yield whole = {1, rows, leaves, 1 + (found.jumps - 1) * scale,
                                      found.gap_bytes * scale};
        add_scaled(&survey->of_hot, whole, 1);
    }
}

tn_index_yield tn_survey_yield(const tn_survey *survey, double scale) {
    tn_index_yield sum = {0};
    add_scaled(&sum, survey->of_hot, scale);
    add_scaled(&sum, survey->of_followed,
               scale * (double)survey->others / (double)tn_max(survey->followed, 1));
    return sum;
}
