/* directory.h: arrays over resident inner rows, in which rows are found without touching them.
 * The rows of a key are neighbours there, in the order of their tails and then of their positions.
 * Bounds are compared by their summaries. */
#ifndef TN_RANGE_DIRECTORY_H
#define TN_RANGE_DIRECTORY_H

#include "exec/sort/radix.h"
#include "join/range/inner_rows.h"
#include "join/range/key_groups.h"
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
    uint64_t summary;
    uint32_t further, leap; /* see skyline.h */
} tn_reach;

/* A group's tails are cut into as many steps of equal width as it has rows. This is the step of a
 * summary; where tails are spread evenly, it is near that of its row. */
static TN_ALWAYS_INLINE uint32_t tn_guide_to(const tn_key_group *group, uint64_t summary) {
    const double step = (double)((int64_t)(summary >> 8) - group->guide_start) * group->guide_scale;
    const double last = (double)(group->rows.end - group->rows.first) - 1,
                 within = step < last ? step : last;
    return group->rows.first + (uint32_t)(within > 0 ? within : 0);
}

/* An entry, a reach and a guide. */
#define TN_DIRECTORY_ROW_BYTES (sizeof(tn_sort_entry) + sizeof(tn_reach) + sizeof(uint32_t))

/* Zeroed, it can be freed. */
typedef struct {
    const tn_row_layout *layout;
    tn_range_columns columns;
    tn_text tail_prefix, reach_prefix;
    size_t count;
    tn_sort_entry *entries; /* with the tails' summaries as keys */
    tn_reach *reaches;      /* of intervals, by entry; else NULL */
    uint32_t *guides;       /* by step: its first entry; one more ends the last */
    tn_key_groups groups;
    tn_buffer entry_buffer, reach_buffer, guide_buffer;
} tn_directory;

/* `memory` is what it may use beyond TN_DIRECTORY_ROW_BYTES a row. `*fits` is false if the rows are
 * not resident, or have too many keys for that. */
TN_CHECKED tn_status tn_directory_build(tn_directory *directory, tn_inner_rows *rows,
                                        tn_range_columns columns, size_t memory, bool *fits);
void tn_directory_free(tn_context *ctx, tn_directory *directory);
size_t tn_directory_footprint(const tn_directory *directory);

/* Finds the rows that have each key, and a tail that is at most the ceiling. `keys` is NULL for a
 * join without any, and so is `ceilings`. */
void tn_directory_find(const tn_directory *directory, const tn_keys *keys, const tn_text *ceilings,
                       size_t count, tn_stretch *found);

static inline tn_text tn_directory_tail(const tn_directory *directory, size_t entry) {
    return tn_row_text(directory->layout, directory->entries[entry].row, directory->columns.tail);
}

static inline tn_text tn_directory_reach(const tn_directory *directory, size_t entry) {
    return tn_as_high(
        tn_row_text(directory->layout, directory->entries[entry].row, directory->columns.reach));
}

/* Compares an entry's reach, which has `summary`, with a bound. */
static TN_ALWAYS_INLINE int tn_compare_reach(const tn_directory *directory, size_t entry,
                                             uint64_t summary, const tn_bound *bound) {
    if (summary < bound->summary) return -1;
    if (TN_LIKELY(summary > bound->summary)) return 1;
    return tn_summary_is_cut(summary)
               ? tn_compare_bytes(tn_directory_reach(directory, entry), bound->bytes)
               : 0;
}

typedef struct {
    const tn_directory *directory;
    const tn_bound *floor;
} tn_reach_search;

static TN_ALWAYS_INLINE int tn_visit_reach(void *search, uint32_t entry, tn_skyline_links *links) {
    const tn_reach_search *self = search;
    const tn_reach reach = self->directory->reaches[entry - 1];
    *links = (tn_skyline_links){reach.further, reach.leap, 0};
    return tn_compare_reach(self->directory, entry - 1, reach.summary, self->floor);
}

/* Has what the next few takes from a stretch will read fetched into the cache. */
static TN_ALWAYS_INLINE void tn_directory_prefetch(const tn_directory *directory, tn_stretch rows) {
    if (!directory->reaches || rows.end < 5) return;
    __builtin_prefetch(&directory->reaches[rows.end - 1]);
    __builtin_prefetch(&directory->reaches[rows.end - 5]);
    __builtin_prefetch(&directory->entries[rows.end - 1]);
    __builtin_prefetch(&directory->entries[rows.end - 4]);
}

/* Takes the stretch's last row that reaches the floor, and drops those after it. NULL if none does.
 * The floor is summarised with `reach_prefix`. */
static TN_ALWAYS_INLINE tn_row *tn_directory_take(const tn_directory *directory, tn_stretch *rows,
                                                  const tn_bound *floor) {
    if (rows->end == rows->first) return NULL;
    if (directory->reaches) {
        rows->end =
            tn_skyline_find(tn_visit_reach, &(tn_reach_search){directory, floor}, rows->end, 0);
        if (!rows->end) return NULL;
    } else if (tn_compare_reach(directory, rows->end - 1, directory->entries[rows->end - 1].key,
                                floor) < 0) {
        return NULL;
    }
    return directory->entries[--rows->end].row;
}

#endif
