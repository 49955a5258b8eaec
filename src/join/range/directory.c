#include "join/range/directory.h"

#define MOST_ENTRIES_PER_STEP 2

void tn_directory_free(tn_context *ctx, tn_directory *directory) {
    tn_key_groups_free(ctx, &directory->groups);
    tn_buffer_free(ctx, &directory->entry_buffer);
    tn_buffer_free(ctx, &directory->reach_buffer);
    tn_buffer_free(ctx, &directory->guide_buffer);
}

size_t tn_directory_footprint(const tn_directory *directory) {
    return directory->groups.buffer.capacity + directory->entry_buffer.capacity +
           directory->reach_buffer.capacity + directory->guide_buffer.capacity;
}

/* Where summaries could not tell, the rows before the stretch's end may be above the ceiling. */
static void cut_exactly(const tn_directory *directory, tn_stretch *rows, tn_bound ceiling) {
    for (uint32_t low = rows->first; low < rows->end;) {
        uint32_t middle = low + (rows->end - low) / 2;
        if (directory->entries[middle].key == ceiling.summary &&
            tn_compare_bytes(tn_directory_tail(directory, middle), ceiling.bytes) > 0)
            rows->end = middle;
        else
            low = middle + 1;
    }
}

typedef struct {
    uint64_t summary;
    uint32_t first, size; /* of the entries that are left to search */
    uint32_t number;
} search;

/* Ends each stretch at the first entry above its summary. The binary searches take each step
 * together, so that their cache misses overlap. */
static void search_together(const tn_sort_entry *entries, search *searches, size_t count,
                            tn_stretch *found) {
    while (count) {
        size_t open = 0;
        for (size_t i = 0; i < count; i++) {
            search one = searches[i];
            const uint32_t half = one.size / 2;
            const uint32_t goes_up = -(uint32_t)(entries[one.first + half].key <= one.summary);
            one.first += (half + 1) & goes_up;
            one.size = half - (~one.size & 1 & goes_up);
            __builtin_prefetch(&entries[one.first + one.size / 2]);
            found[one.number].end = one.first;
            searches[open] = one;
            open += one.size > 0;
        }
        count = open;
    }
}

static void search_apart(const tn_directory *directory, const tn_key_group *const *groups,
                         const uint64_t *summaries, size_t count, tn_stretch *found) {
    const tn_sort_entry *entries = directory->entries;
    const uint32_t *guides = directory->guides;
    uint32_t steps[TN_BATCH_ROWS];
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&guides[steps[i] = tn_guide_to(groups[i], summaries[i])]);
    search searches[TN_BATCH_ROWS];
    size_t open = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t first = guides[steps[i]],
                       size = found[i].end ? guides[steps[i] + 1] - first : 0;
        __builtin_prefetch(&entries[first + size / 2]);
        found[i].end = first;
        searches[open] = (search){summaries[i], first, size, i};
        open += size > 0;
    }
    search_together(entries, searches, open, found);
}

/* The same by one walk along the entries, if the rows are of one key, rise, and lie close together,
 * as those of a time series do. */
static bool walk(const tn_directory *directory, const tn_key_group *const *groups,
                 const uint64_t *summaries, size_t count, tn_stretch *found) {
    if (count < 2) return false;
    for (size_t i = 1; i < count; i++)
        if (groups[i] != *groups || summaries[i] < summaries[i - 1]) return false;
    tn_stretch ends[] = {*found, *found};
    search_apart(directory, (const tn_key_group *[]){*groups, *groups},
                 (uint64_t[]){*summaries, summaries[count - 1]}, 2, ends);
    if (ends[1].end - ends[0].end > MOST_ENTRIES_PER_STEP * count) return false;
    const tn_sort_entry *entries = directory->entries;
    for (uint32_t i = 0, end = ends[0].end, last = ends[1].end; i < count; found[i++].end = end)
        while (end < last && entries[end].key <= summaries[i]) end++;
    return true;
}

static void cut(const tn_directory *directory, const tn_key_group *const *groups,
                const tn_text *ceilings, size_t count, tn_stretch *found) {
    const tn_sort_entry *entries = directory->entries;
    const tn_text prefix = directory->tail_prefix;
    uint64_t summaries[TN_BATCH_ROWS];
    for (size_t i = 0; i < count; i++)
        summaries[i] = tn_bound_of(tn_as_high(ceilings[i]), prefix).summary;
    if (!walk(directory, groups, summaries, count, found))
        search_apart(directory, groups, summaries, count, found);
    for (size_t i = 0; i < count; i++) {
        const size_t last = found[i].end - (found[i].end > 0);
        if (tn_summary_is_cut(summaries[i]) && TN_UNLIKELY(entries[last].key == summaries[i]))
            cut_exactly(directory, &found[i], (tn_bound){summaries[i], ceilings[i]});
    }
}

void tn_directory_find(const tn_directory *directory, const tn_keys *keys, const tn_text *ceilings,
                       size_t count, tn_stretch *found) {
    if (!directory->count) {
        memset(found, 0, count * sizeof *found);
        return;
    }
    const tn_key_group *groups[TN_BATCH_ROWS];
    if (keys) tn_key_groups_find(&directory->groups, keys, count, groups);
    for (size_t i = 0; !keys && i < count; i++) groups[i] = directory->groups.groups;
    for (size_t i = 0; i < count; i++) found[i] = groups[i]->rows;
    if (ceilings) cut(directory, groups, ceilings, count, found);
}
