#include "join/range/directory.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define SLOTS_PER_GROUP 4 /* at most, and more than half as many */

typedef struct {
    tn_directory *directory;
    tn_context *ctx;
    tn_range_columns columns;
    tn_run_reader reader;
    tn_row_decoder decoder;
    tn_arena arena;
    size_t memory;
    bool fits;
} building;

static bool take_memory(building *self, size_t bytes) {
    self->directory->bytes += bytes;
    return self->fits = self->directory->bytes <= self->memory;
}

static tn_status count_rows(building *self) {
    for (uint64_t number = 0; self->fits && number < tn_sorted_run_blocks(self->reader.run);
         number++) {
        TN_TRY(tn_run_read(&self->reader, number));
        self->directory->count += self->reader.block->count;
        self->fits = !self->reader.is_loaded && self->directory->count <= TN_SKYLINE_MAX;
    }
    return TN_OK;
}

static tn_status list_rows(building *self) {
    tn_directory *directory = self->directory;
    const bool has_intervals = tn_has_intervals(self->columns);
    const size_t count = directory->count, reach_bytes = has_intervals * count * sizeof(tn_reach);
    const size_t bytes = reach_bytes + count * (sizeof(tn_row *) + sizeof(uint64_t));
    if (!take_memory(self, bytes)) return TN_OK;
    TN_TRY(tn_buffer_reserve(self->ctx, &directory->by_row, bytes));
    directory->reaches = has_intervals ? (tn_reach *)directory->by_row.data : NULL;
    directory->tails = (uint64_t *)(directory->by_row.data + reach_bytes);
    tn_row **next = directory->rows = (tn_row **)(directory->tails + count);
    for (uint64_t number = 0; number < tn_sorted_run_blocks(self->reader.run); number++) {
        TN_TRY(tn_run_read(&self->reader, number));
        for (size_t row = 0; row < self->reader.block->count; row++)
            *next++ = tn_run_row(self->reader.block, row);
    }
    return TN_OK;
}

static tn_status add_group(building *self, size_t row, tn_text key) {
    tn_directory *directory = self->directory;
    const size_t used = directory->group_count * sizeof(tn_row_group);
    if (used + sizeof(tn_row_group) > directory->by_group.capacity) {
        size_t size = 2 * used + sizeof(tn_row_group);
        if (!take_memory(self, size)) return TN_OK;
        TN_TRY(tn_buffer_grow(self->ctx, &directory->by_group, size, used));
        directory->groups = (tn_row_group *)directory->by_group.data;
    }
    tn_batch decoded = tn_rows_decode(&self->decoder, &directory->rows[row], 1, 0);
    tn_text head = tn_key_head(key, *tn_bounds_in(&decoded, self->columns.tail));
    if (!take_memory(self, head.size)) return TN_OK;
    char *copy = tn_arena_bytes(self->ctx, &directory->heads, head.size);
    if (!copy) return TN_FAILED;
    head.data = memcpy(copy, head.data, head.size);
    directory->groups[directory->group_count++] = (tn_row_group){head, .first = (uint32_t)row};
    return TN_OK;
}

static void narrow_prefix(tn_text *prefix, tn_text bound) {
    if (!prefix->data) *prefix = bound;
    prefix->size = tn_shared_size(*prefix, bound, 0);
}

static tn_text key_of(const tn_directory *directory, size_t row) {
    return tn_row_long_key(directory->layout, directory->rows[row]);
}

/* The end of the rows that have the head of the row `first`, by galloping. */
static size_t end_of_group(const tn_directory *directory, tn_text head, size_t first) {
    size_t last = first, step = 1;
    for (bool growing = true; step; step = growing ? step * 2 : step / 2) {
        if (last + step < directory->count && tn_begins_with(key_of(directory, last + step), head))
            last += step;
        else
            growing = false;
    }
    return last + 1;
}

static tn_status list_groups(building *self) {
    tn_directory *directory = self->directory;
    for (size_t row = 0; row < directory->count;) {
        TN_TRY(add_group(self, row, key_of(directory, row)));
        if (!self->fits) break;
        tn_row_group *group = &directory->groups[directory->group_count - 1];
        narrow_prefix(&directory->tail_prefix, tn_key_tail(key_of(directory, row), group->head));
        row = group->end = (uint32_t)end_of_group(directory, group->head, row);
        narrow_prefix(&directory->tail_prefix,
                      tn_key_tail(key_of(directory, row - 1), group->head));
        directory->largest_group = tn_max(directory->largest_group, group->end - group->first);
    }
    return TN_OK;
}

static size_t slot_of(const tn_directory *directory, tn_text head) {
    return XXH3_64bits_withSeed(head.data, head.size, directory->seed) & directory->slot_mask;
}

static tn_status hash_groups(building *self) {
    tn_directory *directory = self->directory;
    const size_t count = tn_power_of_two_below(SLOTS_PER_GROUP * directory->group_count);
    if (!take_memory(self, count * sizeof(uint32_t))) return TN_OK;
    TN_TRY(tn_buffer_reserve(self->ctx, &directory->by_hash, count * sizeof(uint32_t)));
    directory->slots = memset(directory->by_hash.data, 0, count * sizeof(uint32_t));
    directory->slot_mask = count - 1;
    for (uint32_t group = 0; group < directory->group_count; group++) {
        size_t slot = slot_of(directory, directory->groups[group].head);
        while (directory->slots[slot]) slot = (slot + 1) & directory->slot_mask;
        directory->slots[slot] = group + 1;
    }
    return TN_OK;
}

static void summarise_tails(tn_directory *directory, tn_row_group group) {
    for (size_t row = group.first; row < group.end; row++) {
        tn_text tail = tn_key_tail(key_of(directory, row), group.head);
        directory->tails[row] = tn_bound_of(tail, directory->tail_prefix).summary;
    }
}

static void list_reaches(building *self) {
    tn_directory *directory = self->directory;
    for (size_t first = 0; first < directory->count; first += self->ctx->batch_rows) {
        size_t count = tn_min(self->ctx->batch_rows, directory->count - first);
        tn_batch decoded = tn_rows_decode(&self->decoder, directory->rows + first, count, 0);
        const tn_text *reaches = tn_bounds_in(&decoded, self->columns.reach);
        for (size_t i = 0; i < count; i++) {
            const tn_text reach = tn_as_high(reaches[i]);
            directory->reaches[first + i] =
                (tn_reach){.data = reach.data, .size = (uint32_t)reach.size};
            if (reach.size) narrow_prefix(&directory->reach_prefix, reach);
        }
    }
}

static void link_reaches(tn_directory *directory, tn_row_group group) {
    for (uint32_t row = group.first; row < group.end; row++) {
        tn_reach *reach = &directory->reaches[row];
        tn_reach_search search = {
            directory->reaches,
            tn_bound_of((tn_text){reach->data, reach->size}, directory->reach_prefix)};
        reach->summary = search.bound.summary;
        reach->links = tn_skyline_link(tn_visit_reach, &search, row > group.first ? row : 0);
    }
}

static tn_status build(building *self) {
    tn_directory *directory = self->directory;
    TN_TRY(tn_row_decoder_init(self->ctx, &self->arena, &self->decoder, directory->layout));
    TN_TRY(count_rows(self));
    if (self->fits) TN_TRY(list_rows(self));
    if (self->fits) TN_TRY(list_groups(self));
    if (self->fits) TN_TRY(hash_groups(self));
    if (!self->fits) return TN_OK;
    if (directory->reaches)
        list_reaches(self);
    else
        directory->reach_prefix = directory->tail_prefix;
    for (size_t group = 0; group < directory->group_count; group++) {
        summarise_tails(directory, directory->groups[group]);
        if (directory->reaches) link_reaches(directory, directory->groups[group]);
    }
    return TN_OK;
}

tn_status tn_directory_build(tn_directory *directory, const tn_sweep *sweep,
                             tn_range_columns columns, const tn_sorted_run *run, size_t memory,
                             bool *fits) {
    tn_context *ctx = sweep->ctx;
    *directory = (tn_directory){.layout = &sweep->emitter->layouts[tn_other(sweep->outer)],
                                .columns = columns,
                                .seed = ctx->seed};
    building self = {directory, ctx, columns, {.run = run}, .memory = memory, .fits = true};
    tn_status status = build(&self);
    tn_run_reader_free(&self.reader);
    tn_arena_free(ctx, &self.arena);
    *fits = self.fits;
    return status;
}

void tn_directory_free(tn_context *ctx, tn_directory *directory) {
    tn_arena_free(ctx, &directory->heads);
    tn_buffer_free(ctx, &directory->by_row);
    tn_buffer_free(ctx, &directory->by_group);
    tn_buffer_free(ctx, &directory->by_hash);
}

static TN_ALWAYS_INLINE tn_row_group find_group(const tn_directory *directory, tn_text head,
                                                size_t slot) {
    for (; directory->slots[slot]; slot = (slot + 1) & directory->slot_mask) {
        const tn_row_group *group = &directory->groups[directory->slots[slot] - 1];
        if (tn_begins_with(head, group->head)) return *group;
    }
    return (tn_row_group){0};
}

void tn_directory_find_groups(const tn_directory *directory, const tn_text *heads, size_t count,
                              tn_row_group *groups) {
    size_t slots[TN_BATCH_ROWS];
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&directory->slots[slots[i] = slot_of(directory, heads[i])]);
    for (size_t i = 0; i < count; i++)
        if (directory->slots[slots[i]])
            __builtin_prefetch(&directory->groups[directory->slots[slots[i]] - 1]);
    for (size_t i = 0; i < count; i++) groups[i] = find_group(directory, heads[i], slots[i]);
}

/* Where summaries could not tell, the rows before the group's end may be above the ceiling. */
static void cut_exactly(const tn_directory *directory, tn_row_group *group, tn_bound ceiling) {
    for (uint32_t low = group->first; low < group->end;) {
        uint32_t middle = low + (group->end - low) / 2;
        if (tn_directory_compare_tail(directory, group->head, middle, ceiling) > 0)
            group->end = middle;
        else
            low = middle + 1;
    }
}

/* The binary searches take each step together, so that their cache misses overlap. */
void tn_directory_cut_groups(const tn_directory *directory, const tn_text *ceilings, size_t count,
                             tn_row_group *groups) {
    if (!directory->count) return;
    const uint64_t *tails = directory->tails;
    uint64_t summaries[TN_BATCH_ROWS];
    uint32_t firsts[TN_BATCH_ROWS], sizes[TN_BATCH_ROWS], largest = 0;
    for (size_t i = 0; i < count; i++) {
        summaries[i] = tn_bound_of(tn_as_high(ceilings[i]), directory->tail_prefix).summary;
        firsts[i] = groups[i].first;
        sizes[i] = groups[i].end - groups[i].first;
        largest = (uint32_t)tn_max(largest, sizes[i]);
    }
    for (; largest > 1; largest -= largest / 2) {
        for (size_t i = 0; i < count; i++) {
            uint32_t half = sizes[i] / 2;
            firsts[i] += half & -(uint32_t)(tails[firsts[i] + half] <= summaries[i]);
            sizes[i] -= half;
            __builtin_prefetch(&tails[firsts[i] + sizes[i] / 2]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t tail = tails[firsts[i]];
        groups[i].end = firsts[i] + (sizes[i] & (tail <= summaries[i]));
        if (TN_UNLIKELY(tail == summaries[i] && tn_summary_is_cut(tail)))
            cut_exactly(directory, &groups[i], (tn_bound){tail, ceilings[i]});
    }
}
