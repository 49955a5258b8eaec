/* directory.h: arrays over a resident run, in which rows are found without touching them.
 * Rows with equal keys are a group, found by hashing. Bounds are compared by their summaries. */
#ifndef TN_RANGE_DIRECTORY_H
#define TN_RANGE_DIRECTORY_H

#include "join/merge/sorted_run.h"
#include "join/range/columns.h"
#include "join/range/skyline.h"

/* A bound, with a number that never falls as bounds rise: seven bytes from where the directory's
 * bounds begin to differ, and one more than how many bytes are left there. */
typedef struct {
    uint64_t summary;
    tn_text bytes;
} tn_bound;

#define TN_SUMMARY_IS_CUT 9

static inline bool tn_summary_is_cut(uint64_t summary) {
    return (uint8_t)summary == TN_SUMMARY_IS_CUT;
}

static TN_ALWAYS_INLINE tn_bound tn_bound_of(tn_text bytes, tn_text prefix) {
    if (TN_UNLIKELY(!tn_begins_with(bytes, prefix)))
        return (tn_bound){tn_compare_bytes(bytes, prefix) < 0 ? 0 : UINT64_MAX, bytes};
    uint64_t left = tn_min(bytes.size - prefix.size + 1, TN_SUMMARY_IS_CUT);
    return (tn_bound){(tn_word_at(bytes, prefix.size) & ~(uint64_t)UINT8_MAX) | left, bytes};
}

typedef struct {
    tn_text head;
    uint32_t first, end; /* rows */
} tn_row_group;

typedef struct {
    uint64_t summary;
    const char *data;
    uint32_t size;
    tn_skyline_links links;
} tn_reach;

/* Zeroed, it can be freed. */
typedef struct {
    const tn_row_layout *layout;
    tn_range_columns columns;
    size_t count, group_count, largest_group;
    tn_row **rows;
    uint64_t *tails;
    tn_reach *reaches; /* of intervals, by row; else NULL */
    tn_text tail_prefix, reach_prefix;
    tn_row_group *groups;
    uint32_t *slots; /* by a head's hash: one more than its group's number */
    size_t slot_mask;
    uint64_t seed;
    size_t bytes;
    tn_arena heads; /* copies, which lie closer together than the rows */
    tn_buffer by_row, by_group, by_hash;
} tn_directory;

/* `*fits` is false if the run is not resident, or the directory would need more than `memory`. */
TN_CHECKED tn_status tn_directory_build(tn_directory *directory, const tn_sweep *sweep,
                                        tn_range_columns columns, const tn_sorted_run *run,
                                        size_t memory, bool *fits);
void tn_directory_free(tn_context *ctx, tn_directory *directory);

/* Finds each head's group, or an empty one. */
void tn_directory_find_groups(const tn_directory *directory, const tn_text *heads, size_t count,
                              tn_row_group *groups);

/* Ends each group after its last row whose tail is at most the ceiling. */
void tn_directory_cut_groups(const tn_directory *directory, const tn_text *ceilings, size_t count,
                             tn_row_group *groups);

static TN_ALWAYS_INLINE int tn_directory_compare_tail(const tn_directory *directory, tn_text head,
                                                      size_t row, tn_bound bound) {
    uint64_t tail = directory->tails[row];
    if (TN_LIKELY(tail != bound.summary || !tn_summary_is_cut(tail)))
        return (tail > bound.summary) - (tail < bound.summary);
    tn_text key = tn_row_long_key(directory->layout, directory->rows[row]);
    return tn_compare_bytes(tn_key_tail(key, head), bound.bytes);
}

typedef struct {
    const tn_reach *reaches;
    tn_bound bound;
} tn_reach_search;

static TN_ALWAYS_INLINE int tn_visit_reach(void *search, uint32_t entry, tn_skyline_links *links) {
    const tn_reach_search *self = search;
    const tn_reach *reach = &self->reaches[entry - 1];
    *links = reach->links;
    if (TN_LIKELY(reach->summary != self->bound.summary || !tn_summary_is_cut(reach->summary)))
        return (reach->summary > self->bound.summary) - (reach->summary < self->bound.summary);
    return tn_compare_bytes((tn_text){reach->data, reach->size}, self->bound.bytes);
}

/* Has what the next few takes from a group will read fetched into the cache. */
static TN_ALWAYS_INLINE void tn_directory_prefetch(const tn_directory *directory,
                                                   const tn_row_group *group) {
    if (group->end < 4) return;
    __builtin_prefetch(&directory->rows[group->end - 1]);
    if (!directory->reaches) return;
    __builtin_prefetch(&directory->rows[group->end - 4]);
    __builtin_prefetch(&directory->reaches[group->end - 1]);
    __builtin_prefetch(&directory->reaches[group->end - 3]);
}

/* Takes the group's last row that reaches the floor, and drops those after it. NULL if none does.
 * The floor is summarised with `reach_prefix`. */
static TN_ALWAYS_INLINE tn_row *tn_directory_take(const tn_directory *directory,
                                                  tn_row_group *group, tn_bound floor) {
    if (group->end == group->first) return NULL;
    if (directory->reaches) {
        floor.summary += !floor.summary; /* below all reaches, but not below a NULL */
        tn_reach_search search = {directory->reaches, floor};
        group->end = tn_skyline_find(tn_visit_reach, &search, group->end, 0);
        if (!group->end) return NULL;
    } else if (floor.summary &&
               tn_directory_compare_tail(directory, group->head, group->end - 1, floor) < 0) {
        return NULL;
    }
    return directory->rows[--group->end];
}

#endif
