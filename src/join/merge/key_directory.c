/* Each worker checks its own morsel and notes the first key of each batch. In its turn it checks
 * the seam with the morsel before, and offers its notes to the directory, which takes one in
 * `stride`, and halves itself whenever it is full. */
#include "join/merge/key_directory.h"

#include "exec/turns.h"

typedef struct {
    uint64_t offset;
    uint32_t key_start, key_size;
} landmark;

static landmark *landmark_at(const tn_landmarks *marks, size_t index) {
    return (landmark *)marks->entries.data + index;
}

static tn_text key_at(const tn_landmarks *marks, size_t index) {
    const landmark *mark = landmark_at(marks, index);
    return (tn_text){marks->bytes.data + mark->key_start, mark->key_size};
}

/* There is room. The key may lie further on in the same bytes. */
static void put_landmark(tn_landmarks *marks, tn_text key, uint64_t offset) {
    *landmark_at(marks, marks->count++) =
        (landmark){offset, (uint32_t)marks->size, (uint32_t)key.size};
    memmove(marks->bytes.data + marks->size, key.data, key.size);
    marks->size += key.size;
}

static tn_status add_landmark(tn_context *ctx, tn_landmarks *marks, tn_text key, uint64_t offset) {
    size_t listed = marks->count * sizeof(landmark);
    TN_TRY(tn_buffer_grow(ctx, &marks->entries, listed + sizeof(landmark), listed));
    TN_TRY(tn_buffer_grow(ctx, &marks->bytes, marks->size + key.size, marks->size));
    put_landmark(marks, key, offset);
    return TN_OK;
}

static void drop_every_other(tn_landmarks *marks) {
    const size_t count = marks->count;
    marks->count = marks->size = 0;
    for (size_t i = 1; i < count; i += 2)
        put_landmark(marks, key_at(marks, i), landmark_at(marks, i)->offset);
}

static void free_landmarks(tn_context *ctx, tn_landmarks *marks) {
    tn_buffer_free(ctx, &marks->entries);
    tn_buffer_free(ctx, &marks->bytes);
}

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_ordered_keys ordered;
    tn_landmarks notes;
    tn_kept_key last; /* counts only if there are notes */
    uint64_t rows;
} checking_worker;

typedef struct {
    tn_sink sink;
    tn_context *ctx;
    tn_key_directory *directory;
    size_t limit;
    uint64_t offered, stride;
    tn_kept_key last;
    tn_turns turns;
    checking_worker *workers;
} checking;

static bool rises(const tn_ordered_keys *ordered, tn_text previous) {
    const tn_selection *rows = &ordered->normal.matchable;
    for (size_t i = 0; i < rows->count; i++) {
        tn_text key = ordered->keys[rows->rows[i]];
        if (tn_compare_in(ordered->order, previous, key) > 0) return false;
        previous = key;
    }
    return true;
}

static void begin(tn_sink *sink, unsigned worker) {
    tn_turn_take(&((checking *)sink)->turns, worker);
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    checking *self = (checking *)sink;
    checking_worker *own = &self->workers[worker];
    TN_TRY(tn_ordered_keys_make(&own->ordered, batch->columns, batch->count));
    const tn_selection *rows = &own->ordered.normal.matchable;
    own->rows += batch->count;
    if (!rows->count) return TN_OK;
    const tn_text first = own->ordered.keys[rows->rows[0]];
    if (!rises(&own->ordered, own->notes.count ? own->last.key : first)) return TN_STOP;
    const int64_t *offsets = batch->columns[own->ordered.form.schema.count].values;
    TN_TRY(tn_key_keep(self->ctx, &own->last, own->ordered.keys[rows->rows[rows->count - 1]]));
    return add_landmark(self->ctx, &own->notes, first, (uint64_t)offsets[rows->rows[0]]);
}

static tn_status offer(checking *self, tn_text key, uint64_t offset) {
    tn_landmarks *marks = &self->directory->landmarks;
    self->directory->first_offset = tn_min(self->directory->first_offset, offset);
    if (++self->offered % self->stride || key.size > self->limit / 4) return TN_OK;
    TN_TRY(add_landmark(self->ctx, marks, key, offset));
    for (; marks->count * sizeof(landmark) + marks->size > self->limit; self->stride *= 2)
        drop_every_other(marks);
    return TN_OK;
}

static tn_status take_notes(checking *self, checking_worker *own) {
    const tn_landmarks *notes = &own->notes;
    if (!notes->count) return TN_OK;
    if (self->last.key.data &&
        tn_compare_in(self->directory->order, self->last.key, key_at(notes, 0)) > 0)
        return TN_STOP;
    for (size_t i = 0; i < notes->count; i++)
        TN_TRY(offer(self, key_at(notes, i), landmark_at(notes, i)->offset));
    return tn_key_keep(self->ctx, &self->last, own->last.key);
}

static tn_status end(tn_sink *sink, unsigned worker) {
    checking *self = (checking *)sink;
    checking_worker *own = &self->workers[worker];
    tn_turn_await(&self->turns, worker);
    tn_status status = tn_failed(self->ctx) ? TN_FAILED : take_notes(self, own);
    own->notes.count = own->notes.size = 0;
    tn_turn_end(&self->turns, worker);
    return status;
}

static void finish_worker(checking *self, checking_worker *own) {
    self->directory->rows += own->rows;
    tn_ordered_keys_free(&own->ordered);
    free_landmarks(self->ctx, &own->notes);
    tn_buffer_free(self->ctx, &own->last.bytes);
}

tn_status tn_key_directory_make(const tn_sweep *sweep, tn_side side, size_t memory,
                                tn_key_directory *directory) {
    tn_context *ctx = sweep->ctx;
    *directory = (tn_key_directory){.first_offset = UINT64_MAX};
    const tn_operator *places = tn_seekable_places(sweep->join->seekable[side],
                                                   tn_join_payload(&sweep->join->spec, side).count);
    if (!places) return TN_FAILED;
    tn_arena arena = {0};
    checking self = {.sink = {begin, push, end},
                     .ctx = ctx,
                     .directory = directory,
                     .limit = memory / 2, /* buffers have room to spare */
                     .stride = 1,
                     .workers = TN_NEW(ctx, &arena, checking_worker, ctx->limits.threads)};
    if (!self.workers) return TN_FAILED;
    for (unsigned i = 0; i < ctx->limits.threads; i++)
        tn_ordered_keys_init(&self.workers[i].ordered, sweep);
    directory->order = self.workers->ordered.order;
    tn_status status = places->run(places, &self.sink);
    directory->is_in_order = status == TN_OK;
    for (unsigned i = 0; i < ctx->limits.threads; i++) finish_worker(&self, &self.workers[i]);
    tn_count_rows_read(sweep, side, directory->rows);
    tn_buffer_free(ctx, &self.last.bytes);
    tn_arena_free(ctx, &arena);
    return status == TN_STOP ? TN_OK : status;
}

void tn_key_directory_free(tn_context *ctx, tn_key_directory *directory) {
    free_landmarks(ctx, &directory->landmarks);
}

size_t tn_key_directory_footprint(const tn_key_directory *directory) {
    return directory->landmarks.entries.capacity + directory->landmarks.bytes.capacity;
}

static size_t count_below(const tn_key_directory *directory, tn_text key, bool or_equal) {
    size_t low = 0;
    for (size_t high = directory->landmarks.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (tn_compare_in(directory->order, key_at(&directory->landmarks, middle), key) < or_equal)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t tn_key_directory_start(const tn_key_directory *directory, tn_text key) {
    size_t below = count_below(directory, key, false);
    return below ? landmark_at(&directory->landmarks, below - 1)->offset : directory->first_offset;
}

uint64_t tn_key_directory_end(const tn_key_directory *directory, tn_text key) {
    size_t index = count_below(directory, key, true);
    if (index == directory->landmarks.count) return UINT64_MAX;
    return landmark_at(&directory->landmarks, index)->offset;
}
