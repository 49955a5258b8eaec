/* group_table.h: one worker's groups, found by hashing.
 * A group is its key and then its accumulators' states. A slot is a group's address under the top
 * bits of its hash. While the keys are integers that lie close together, the table is dense: a
 * key's slot is at its distance from a base, and needs no checking. Rows are taken in slices so
 * small that no slice can pass the limit, unless a single row does. */
#ifndef TN_GROUP_TABLE_H
#define TN_GROUP_TABLE_H

#include "exec/aggregate/recipe.h"

typedef struct {
    const tn_recipe *recipe;
    size_t limit, peak;
    size_t slice_rows;
    size_t count;
    tn_buffer slots;
    size_t slot_count, first_slot_count;
    int64_t least, most; /* of the keys, if all came as integers; otherwise those of the type */
    bool is_dense;
    bool meets_strangers; /* nearly all rows of the latest slice founded a group */
    uint64_t base;        /* the key of a dense table's first slot */
    uint64_t dictionary;  /* of the keys whose groups, if known, are in `by_code` */
    tn_buffer by_code;
    tn_pile groups, texts;
} tn_group_table;

/* A batch on its way into a table. Without keys, its rows are of one group. */
typedef struct {
    const tn_batch *batch;
    const tn_accumulator *accumulators; /* the recipe's, or its mergers */
    size_t distinct;                    /* the column in which the rows were made distinct */
    size_t taken;
} tn_feed;

size_t tn_group_header_size(tn_schema key);

void tn_group_table_init(tn_context *ctx, tn_group_table *table, const tn_recipe *recipe,
                         size_t limit);
void tn_group_table_free(tn_group_table *table);

/* Forgets the groups. About `expected` will follow. */
void tn_group_table_clear(tn_group_table *table, size_t expected);

/* Until it is cleared, the table is not dense. That pays only where keys repeat. */
void tn_group_table_keep_hashed(tn_group_table *table);

/* Takes the next rows of the feed, at least one. */
TN_CHECKED tn_status tn_group_table_take(tn_group_table *table, tn_feed *feed);

/* Adds the one group that no rows make when there is no key. */
TN_CHECKED tn_status tn_group_table_add_empty(tn_group_table *table);

size_t tn_group_table_bytes(const tn_group_table *table);

/* Whether taking more rows might pass the limit. */
bool tn_group_table_is_full(const tn_group_table *table);

/* Whether the groups differ in their hashes, so that partitioning can part them. */
bool tn_group_table_can_split(const tn_group_table *table);

/* Makes the next groups a batch of partial rows with keys, in the decoder's storage. It has no rows
 * after the last. The cursor is one of `table->groups`. */
tn_batch tn_group_table_export(const tn_group_table *table, tn_pile_cursor *cursor,
                               tn_row_decoder *storage);

/* The same for any groups, up to a batch of them. */
tn_batch tn_groups_export(const tn_recipe *recipe, char *const *groups, size_t count,
                          tn_row_decoder *storage);
void tn_groups_prefetch(char *const *groups, size_t count);

/* Lists all groups, by partition, and sets where in the list each partition ends. */
void tn_group_table_list(const tn_group_table *table, tn_partitioner partitioner, char **listed,
                         size_t *ends);

#endif
