/* key_groups.h: the stretches of a range join's directory whose rows have equal keys, by hash. */
#ifndef TN_KEY_GROUPS_H
#define TN_KEY_GROUPS_H

#include "data/row.h"

typedef struct {
    uint32_t first, end;
} tn_stretch;

typedef struct {
    uint64_t hash;
    const tn_row *row; /* one that has the key */
    tn_stretch rows;
    int64_t guide_start; /* these two are the directory's; see tn_guide_to */
    double guide_scale;
    uint32_t first_piece; /* of those that it is sorted in */
    uint8_t key_class;
} tn_key_group;

/* Zeroed but for `layout`, it is empty. */
typedef struct {
    const tn_row_layout *layout;
    tn_key_group *groups;
    size_t count, room;
    uint32_t *slots; /* twice as many as there is room for groups: one more than a group's number */
    tn_buffer buffer;
} tn_key_groups;

void tn_key_groups_free(tn_context *ctx, tn_key_groups *groups);

typedef struct {
    uint64_t hash;
    uint8_t key_class;
} tn_hashed_key;

/* Sets `*number` to that of the row's group, which is new if need be, or to UINT32_MAX if a new one
 * would take more than `memory` in all. The row is read only if its key is long. */
TN_CHECKED tn_status tn_key_groups_add(tn_context *ctx, tn_key_groups *groups, tn_hashed_key key,
                                       const tn_row *row, size_t memory, uint32_t *number);

static inline void tn_key_groups_prefetch(const tn_key_groups *groups, uint64_t hash) {
    if (groups->room) __builtin_prefetch(&groups->slots[hash & (2 * groups->room - 1)]);
}

/* Finds each key's group, or else an empty one. */
void tn_key_groups_find(const tn_key_groups *groups, const tn_keys *keys, size_t count,
                        const tn_key_group **found);

#endif
