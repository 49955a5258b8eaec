/* Only entries move; the rows stay where they were stored. The entries are listed, and dealt out to
 * pieces: a piece for each key, or many, by ranges of tails, for a key with many rows. Workers then
 * sort one piece after another, in their caches. */
#include "join/range/directory.h"

#include <stdlib.h>

#define LARGE_GROUP 32768 /* rows */
#define PIECES 64         /* of a large group; a power of two */
#define SAMPLED_TAILS (8 * PIECES)
#define MOST_COUNTS 65536 /* of the pieces' rows, in all stripes */
#define OUTLIER_SHARE 128
#define SLICE_ROWS 4096
#define LOOKAHEAD 32 /* rows */

static_assert(sizeof(tn_hashed_key) <= sizeof(tn_sort_entry) &&
                  sizeof(tn_reach) == sizeof(tn_sort_entry),
              "they take turns in two arrays");

typedef struct {
    const tn_block *block;
    size_t first; /* the number of its first row */
} listed_block;

typedef struct building building;
struct building {
    tn_context *ctx;
    tn_directory *directory;
    listed_block *blocks;
    tn_sort_entry *unsorted; /* later spare room for sorting, and then the reaches */
    tn_hashed_key *keys;     /* where the sorted entries will be */
    uint32_t *numbers; /* by row: its group, then its piece; then skyline depths; then the guides */
    uint64_t splitters[PIECES];
    uint32_t *places;     /* by stripe of the rows, and by piece: where its next entry goes */
    uint32_t *piece_ends; /* the last stripe's places, in the end */
    size_t piece_count, stripe_count;
    const tn_key_group *guided;
    tn_buffer block_buffer, piece_buffer;

    void (*work)(building *self, size_t item);
    size_t items, slice;
    _Atomic size_t next;
};

static tn_status work_on_slices(void *argument, unsigned worker) {
    (void)worker;
    building *self = argument;
    for (size_t first; (first = atomic_fetch_add(&self->next, self->slice)) < self->items;) {
        TN_TRY(tn_check_cancelled(self->ctx));
        for (size_t item = first; item < tn_min(first + self->slice, self->items); item++)
            self->work(self, item);
    }
    return TN_OK;
}

/* Shares out `items` things that have all the rows between them. */
static tn_status for_each(building *self, size_t items, void (*work)(building *, size_t)) {
    const size_t slices = self->directory->count / SLICE_ROWS + 1;
    self->work = work;
    self->items = items;
    self->slice = items / slices + 1;
    self->next = 0;
    return tn_parallel(self->ctx, tn_min(slices, items), work_on_slices, self);
}

/* A row's hash moves to `keys`, and the summary of its reach waits in its place. */
static void list_rows(building *self, size_t block) {
    const tn_directory directory = *self->directory;
    const listed_block listed = self->blocks[block];
    tn_row *row = tn_block_first_row(listed.block);
    for (size_t i = listed.first; i < listed.first + listed.block->rows;
         i++, row = tn_row_after(row)) {
        __builtin_prefetch((char *)row + 16 * TN_CACHE_LINE);
        tn_text tail = tn_row_text(directory.layout, row, directory.columns.tail);
        self->unsorted[i] = (tn_sort_entry){tn_bound_of(tail, directory.tail_prefix).summary, row};
        self->keys[i] = (tn_hashed_key){row->hash, row->key_class};
        if (!tn_has_intervals(directory.columns)) continue;
        tn_text reach = tn_row_text(directory.layout, row, directory.columns.reach);
        row->hash = tn_bound_of(tn_as_high(reach), directory.reach_prefix).summary;
    }
}

static tn_status list_blocks(building *self, tn_row_store *store) {
    const size_t count = store->partitions->blocks_held;
    TN_TRY(tn_buffer_reserve(self->ctx, &self->block_buffer, count * sizeof(listed_block)));
    self->blocks = (listed_block *)self->block_buffer.data;
    tn_block_cursor cursor = tn_block_cursor_of(store, 0, 1, false);
    for (size_t i = 0, first = 0; i < count; i++) {
        tn_block_ref ref;
        TN_TRY(tn_block_cursor_next(&cursor, &ref));
        self->blocks[i] = (listed_block){ref.resident, first};
        first += ref.resident->rows;
    }
    return for_each(self, count, list_rows);
}

/* Leaves each group's size as the end of its rows. */
static tn_status find_groups(building *self, size_t memory, bool *fits) {
    tn_key_groups *groups = &self->directory->groups;
    const size_t count = self->directory->count;
    tn_hashed_key last = {.key_class = TN_KEY_NULL};
    uint32_t number = 0;
    for (size_t i = 0; i < count; i++) {
        const tn_hashed_key key = self->keys[i];
        if (key.hash != last.hash || key.key_class != last.key_class ||
            key.key_class == TN_KEY_LONG) {
            tn_key_groups_prefetch(groups, self->keys[tn_min(i + LOOKAHEAD, count - 1)].hash);
            TN_TRY(tn_key_groups_add(self->ctx, groups, last = key, self->unsorted[i].row, memory,
                                     &number));
            if (!(*fits = number != UINT32_MAX)) break;
        }
        groups->groups[self->numbers[i] = number].rows.end++;
    }
    return TN_OK;
}

static bool is_large(const tn_key_group *group) {
    return group->rows.end - group->rows.first >= LARGE_GROUP;
}

static int compare_numbers(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void plan_pieces(building *self) {
    const tn_key_groups *groups = &self->directory->groups;
    uint32_t first = 0;
    for (tn_key_group *group = groups->groups; group < groups->groups + groups->count; group++) {
        group->rows = (tn_stretch){first, first + group->rows.end};
        group->first_piece = (uint32_t)self->piece_count;
        first = group->rows.end;
        self->piece_count += is_large(group) ? PIECES : 1;
    }
    if (self->piece_count == groups->count) return;
    uint64_t sample[SAMPLED_TAILS];
    for (size_t i = 0; i < SAMPLED_TAILS; i++)
        sample[i] = self->unsorted[i * self->directory->count / SAMPLED_TAILS].key;
    qsort(sample, SAMPLED_TAILS, sizeof *sample, compare_numbers);
    for (size_t i = 0; i < PIECES; i++) self->splitters[i] = sample[i * SAMPLED_TAILS / PIECES];
}

static void choose_pieces(building *self, size_t slice) {
    const tn_key_group *groups = self->directory->groups.groups;
    const size_t end = tn_min((slice + 1) * SLICE_ROWS, self->directory->count);
    for (size_t i = slice * SLICE_ROWS; i < end; i++) {
        const tn_key_group *group = &groups[self->numbers[i]];
        uint32_t piece = 0;
        if (is_large(group))
            for (uint32_t step = PIECES / 2; step; step /= 2)
                piece += step & -(uint32_t)(self->splitters[piece + step] <= self->unsorted[i].key);
        self->numbers[i] = group->first_piece + piece;
    }
}

static size_t start_of_stripe(const building *self, size_t stripe) {
    return stripe * self->directory->count / self->stripe_count;
}

static void count_stripe(building *self, size_t stripe) {
    uint32_t *counts = self->places + stripe * self->piece_count;
    memset(counts, 0, self->piece_count * sizeof *counts);
    for (size_t i = start_of_stripe(self, stripe), end = start_of_stripe(self, stripe + 1); i < end;
         i++)
        counts[self->numbers[i]]++;
}

static void deal_stripe(building *self, size_t stripe) {
    uint32_t *places = self->places + stripe * self->piece_count;
    tn_sort_entry *entries = self->directory->entries;
    for (size_t i = start_of_stripe(self, stripe), end = start_of_stripe(self, stripe + 1); i < end;
         i++)
        entries[places[self->numbers[i]]++] = self->unsorted[i];
}

static tn_status deal_out(building *self) {
    tn_directory *directory = self->directory;
    const size_t count = directory->count;
    if (self->piece_count > directory->groups.count)
        TN_TRY(for_each(self, count / SLICE_ROWS + 1, choose_pieces));
    const size_t pieces = self->piece_count,
                 stripes = self->stripe_count = tn_clamp(tn_min(MOST_COUNTS, count / 16) / pieces,
                                                         1, self->ctx->limits.threads);
    TN_TRY(tn_buffer_reserve(self->ctx, &self->piece_buffer, stripes * pieces * sizeof(uint32_t)));
    self->places = (uint32_t *)self->piece_buffer.data;
    self->piece_ends = self->places + (stripes - 1) * pieces;
    TN_TRY(for_each(self, stripes, count_stripe));
    for (uint32_t piece = 0, place = 0; piece < pieces; piece++) {
        for (size_t stripe = 0; stripe < stripes; stripe++) {
            const uint32_t size = self->places[stripe * pieces + piece];
            self->places[stripe * pieces + piece] = place;
            place += size;
        }
    }
    return for_each(self, stripes, deal_stripe);
}

static int compare_exactly(const void *a, const void *b, void *argument) {
    const tn_directory *directory = argument;
    const tn_row *rows[2] = {((const tn_sort_entry *)a)->row, ((const tn_sort_entry *)b)->row};
    tn_whole_key keys[2];
    for (size_t i = 0; i < 2; i++)
        keys[i] = (tn_whole_key){tn_row_text(directory->layout, rows[i], directory->columns.tail),
                                 tn_tie_breaker(directory->layout, rows[i])};
    return tn_compare_keys(&keys[0], &keys[1]);
}

static void sort_piece(building *self, size_t piece) {
    tn_directory *directory = self->directory;
    tn_sort_entry *entries = directory->entries;
    const size_t first = piece ? self->piece_ends[piece - 1] : 0, end = self->piece_ends[piece];
    tn_radix_sort(directory->layout, entries + first, self->unsorted + first, end - first);
    for (size_t tie = first, after = first; tie < end; tie = after) {
        while (++after < end && entries[after].key == entries[tie].key) continue;
        if (after - tie == 1 || !tn_summary_is_cut(entries[tie].key)) continue;
        qsort_r(entries + tie, after - tie, sizeof *entries, compare_exactly, directory);
    }
    for (size_t i = first; directory->reaches && i < end; i++) {
        __builtin_prefetch(entries[tn_min(i + LOOKAHEAD, end - 1)].row);
        directory->reaches[i].summary = entries[i].row->hash;
    }
}

typedef struct {
    tn_reach_search search;
    const uint32_t *depths;
} linking;

static TN_ALWAYS_INLINE int visit_with_depth(void *argument, uint32_t entry,
                                             tn_skyline_links *links) {
    linking *self = argument;
    const int order = tn_visit_reach(&self->search, entry, links);
    links->depth = self->depths[entry - 1];
    return order;
}

static void link_reaches(building *self, tn_stretch rows) {
    const tn_directory directory = *self->directory;
    for (uint32_t i = rows.first; i < rows.end; i++) {
        tn_reach *reach = &directory.reaches[i];
        tn_bound bound = {.summary = reach->summary};
        if (tn_summary_is_cut(bound.summary)) bound.bytes = tn_directory_reach(&directory, i);
        const tn_skyline_links links =
            tn_skyline_link(visit_with_depth, &(linking){{&directory, &bound}, self->numbers},
                            i > rows.first ? i : 0);
        reach->further = links.further;
        reach->leap = links.leap;
        self->numbers[i] = links.depth;
    }
}

/* The steps leave out the lowest and highest tails, which may lie far off. */
static void choose_steps(building *self, tn_key_group *group) {
    const tn_sort_entry *entries = self->directory->entries;
    const tn_stretch rows = group->rows;
    const uint32_t size = rows.end - rows.first, outliers = size / OUTLIER_SHARE;
    group->guide_start = (int64_t)(entries[rows.first + outliers].key >> 8);
    const int64_t width = (int64_t)(entries[rows.end - 1 - outliers].key >> 8) - group->guide_start;
    group->guide_scale = size / ((double)width + 1);
}

/* Sets the guides that lead to some of a group's rows; after its last, those that lead to none. */
static void make_guides(building *self, tn_key_group group, uint32_t first, uint32_t end) {
    const tn_sort_entry *entries = self->directory->entries;
    uint32_t *guides = self->numbers;
    const uint32_t low =
        first > group.rows.first ? tn_guide_to(&group, entries[first - 1].key) + 1 : first;
    const uint32_t high =
        end < group.rows.end ? tn_guide_to(&group, entries[end - 1].key) + 1 : end;
    for (uint32_t step = low; step < high; step++) guides[step] = end;
    for (uint32_t i = end; i-- > first;) {
        const uint32_t step = tn_guide_to(&group, entries[i].key);
        if (step >= low) guides[step] = i;
    }
    for (uint32_t step = high, next = end; step-- > low;)
        guides[step] = next = guides[step] < next ? guides[step] : next;
}

static void finish_group(building *self, size_t number) {
    tn_key_group *group = &self->directory->groups.groups[number];
    if (self->directory->reaches) link_reaches(self, group->rows);
    choose_steps(self, group);
    if (!is_large(group)) make_guides(self, *group, group->rows.first, group->rows.end);
}

static void guide_slice(building *self, size_t slice) {
    const tn_stretch rows = self->guided->rows;
    const size_t first = rows.first + slice * SLICE_ROWS;
    make_guides(self, *self->guided, (uint32_t)first,
                (uint32_t)tn_min(first + SLICE_ROWS, rows.end));
}

static tn_status guide_large_groups(building *self) {
    const tn_key_groups *groups = &self->directory->groups;
    for (self->guided = groups->groups; self->guided < groups->groups + groups->count;
         self->guided++) {
        const size_t size = self->guided->rows.end - self->guided->rows.first;
        if (is_large(self->guided))
            TN_TRY(for_each(self, (size - 1) / SLICE_ROWS + 1, guide_slice));
    }
    return TN_OK;
}

static tn_status build(building *self, tn_row_store *store, size_t memory, bool *fits) {
    tn_directory *directory = self->directory;
    const size_t count = directory->count;
    TN_TRY(tn_buffer_reserve(self->ctx, &directory->entry_buffer, count * sizeof(tn_sort_entry)));
    TN_TRY(tn_buffer_reserve(self->ctx, &directory->reach_buffer, count * sizeof(tn_sort_entry)));
    TN_TRY(tn_buffer_reserve(self->ctx, &directory->guide_buffer, (count + 1) * sizeof(uint32_t)));
    self->keys = (tn_hashed_key *)directory->entry_buffer.data;
    self->unsorted = (tn_sort_entry *)directory->reach_buffer.data;
    self->numbers = (uint32_t *)directory->guide_buffer.data;
    TN_TRY(list_blocks(self, store));
    TN_TRY(find_groups(self, memory, fits));
    if (!*fits) return TN_OK;

    directory->entries = (tn_sort_entry *)directory->entry_buffer.data;
    if (tn_has_intervals(directory->columns))
        directory->reaches = (tn_reach *)directory->reach_buffer.data;
    plan_pieces(self);
    TN_TRY(deal_out(self));
    TN_TRY(for_each(self, self->piece_count, sort_piece));
    TN_TRY(for_each(self, directory->groups.count, finish_group));
    TN_TRY(guide_large_groups(self));
    directory->guides = self->numbers;
    directory->guides[count] = (uint32_t)count;
    if (!directory->reaches) tn_buffer_free(self->ctx, &directory->reach_buffer);
    return TN_OK;
}

tn_status tn_directory_build(tn_directory *directory, tn_inner_rows *rows, tn_range_columns columns,
                             size_t memory, bool *fits) {
    tn_row_store *store = &rows->store;
    *directory = (tn_directory){&rows->layout,
                                columns,
                                tn_prefix_text(&rows->tail_prefix),
                                tn_prefix_text(&rows->reach_prefix),
                                store->partitions->rows,
                                .groups.layout = &rows->layout};
    *fits = !store->spilled_count && directory->count <= TN_SKYLINE_MAX / 2;
    if (!*fits || !directory->count) return TN_OK;
    building self = {.ctx = store->ctx, .directory = directory};
    tn_status status = build(&self, store, memory, fits);
    tn_buffer_free(self.ctx, &self.block_buffer);
    tn_buffer_free(self.ctx, &self.piece_buffer);
    return status;
}
