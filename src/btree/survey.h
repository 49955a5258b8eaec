/* survey.h: estimates what looking some keys up in a tree would find, for much less than doing so.
 * The level above the leaves shows whether a key fills whole leaves, so no hot key is missed. Of
 * the other keys, only a few are followed to their leaves. */
#ifndef TN_BTREE_SURVEY_H
#define TN_BTREE_SURVEY_H

#include "btree/cursor.h"

/* Zeroed, it can be freed. */
typedef struct {
    tn_tree_cursor cursor;
    uint64_t stride; /* one in so many of the keys that are not hot is followed */
    uint64_t others, followed;
    tn_index_yield of_hot, of_followed;
} tn_survey;

/* For about `keys` keys, in at most `memory`. */
TN_CHECKED tn_status tn_survey_init(tn_context *ctx, tn_survey *survey, const tn_tree *tree,
                                    double keys, size_t memory);
void tn_survey_free(tn_context *ctx, tn_survey *survey);

/* `key` is as a cursor seeks it, and the byte after it is overwritten. */
void tn_survey_add(tn_survey *survey, char *key, size_t size);

/* What all the keys would find, times `scale`. */
tn_index_yield tn_survey_yield(const tn_survey *survey, double scale);

#endif
