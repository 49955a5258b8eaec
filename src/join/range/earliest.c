#include "join/range/earliest.h"

#define FAN 16

static void consider(const tn_earliest *self, size_t level, size_t first, size_t end,
                     tn_early_row *best) {
    for (size_t i = first; i < end; i++) {
        const tn_early_row one =
            level ? self->levels[level][i]
                  : (tn_early_row){tn_row_position(self->directory->entries[i].row), (uint32_t)i};
        if (one.position < best->position) *best = one;
    }
}

tn_status tn_earliest_build(tn_context *ctx, tn_earliest *earliest, const tn_directory *directory) {
    TN_TRY(tn_buffer_reserve(ctx, &earliest->buffer,
                             (directory->count / (FAN - 1) + 1) * sizeof(tn_early_row)));
    tn_early_row *to = (tn_early_row *)earliest->buffer.data;
    earliest->directory = directory;
    for (size_t level = 1, count = directory->count / FAN; count; level++, count /= FAN) {
        earliest->levels[level] = to;
        for (size_t i = 0; i < count; i++, to++) {
            *to = (tn_early_row){.position = UINT64_MAX};
            consider(earliest, level - 1, i * FAN, (i + 1) * FAN, to);
        }
    }
    return TN_OK;
}

static uint32_t first_that_reaches(const tn_directory *directory, tn_stretch rows,
                                   const tn_bound *floor) {
    while (rows.first < rows.end) {
        const uint32_t middle = rows.first + (rows.end - rows.first) / 2;
        if (tn_compare_reach(directory, middle, directory->entries[middle].key, floor) < 0)
            rows.first = middle + 1;
        else
            rows.end = middle;
    }
    return rows.first;
}

static tn_early_row earliest_in(const tn_earliest *self, tn_stretch rows) {
    tn_early_row best = {.position = UINT64_MAX};
    size_t first = rows.first, end = rows.end;
    for (size_t level = 0; first < end; level++) {
        const size_t inner_first = tn_min((first + FAN - 1) / FAN * FAN, end);
        const size_t inner_end = tn_max(end / FAN * FAN, inner_first);
        consider(self, level, first, inner_first, &best);
        consider(self, level, inner_end, end, &best);
        first = inner_first / FAN, end = inner_end / FAN;
    }
    return best;
}

tn_row *tn_earliest_find(const tn_earliest *earliest, tn_stretch rows, const tn_bound *floor) {
    rows.first = first_that_reaches(earliest->directory, rows, floor);
    if (rows.first == rows.end) return NULL;
    return earliest->directory->entries[earliest_in(earliest, rows).entry].row;
}

/* Puts a stretch in the heap's hole at `at`, or further up. */
static void raise_to_place(tn_early_stretch *heap, size_t at, tn_early_stretch one) {
    for (; at && heap[(at - 1) / 2].earliest.position > one.earliest.position; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = one;
}

static void add_stretch(tn_early_walk *self, tn_stretch rows) {
    if (rows.first == rows.end) return;
    raise_to_place(self->heap, self->count++,
                   (tn_early_stretch){earliest_in(self->earliest, rows), rows});
}

static void drop_first(tn_early_walk *self) {
    tn_early_stretch *heap = self->heap;
    const size_t count = --self->count;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child +=
            child + 1 < count && heap[child + 1].earliest.position < heap[child].earliest.position;
        heap[at] = heap[child];
    }
    raise_to_place(heap, at, heap[count]);
}

void tn_early_walk_begin(tn_early_walk *walk, tn_stretch rows) {
    const tn_directory *directory = walk->earliest->directory;
    if (!directory->reaches) rows.first = first_that_reaches(directory, rows, walk->floor);
    walk->count = 0;
    add_stretch(walk, rows);
}

tn_row *tn_early_walk_step(tn_early_walk *walk) {
    const tn_directory *directory = walk->earliest->directory;
    const tn_stretch rows = walk->heap->rows;
    const uint32_t entry = walk->heap->earliest.entry;
    drop_first(walk);
    add_stretch(walk, (tn_stretch){rows.first, entry});
    add_stretch(walk, (tn_stretch){entry + 1, rows.end});
    if (directory->reaches &&
        tn_compare_reach(directory, entry, directory->reaches[entry].summary, walk->floor) < 0)
        return NULL;
    return directory->entries[entry].row;
}
