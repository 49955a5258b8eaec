#include "api/task/orders.h"

#include <stdlib.h>

typedef struct {
    tn_context *ctx;
    const char *at;
    bool is_bad;
} reader;

static tn_text next_word(reader *self) {
    self->at += strspn(self->at, " ");
    const tn_text word = {self->at, strcspn(self->at, " ")};
    self->at += word.size;
    return word;
}

static bool is(tn_text word, const char *name) { return tn_same_text(word, tn_text_of(name)); }

static uint64_t next_number(reader *self) {
    char *end;
    const uint64_t number = strtoull(self->at, &end, 10);
    self->is_bad |= end == self->at;
    self->at = end;
    return number;
}

static const char *next_path(reader *self) {
    const tn_text word = next_word(self);
    char *path = tn_arena_zeroed(self->ctx, &self->ctx->arena, word.size / 2 + 1);
    for (size_t i = 0; path && i < word.size / 2; i++)
        path[i] = (char)strtoul((char[]){word.data[2 * i], word.data[2 * i + 1], 0}, NULL, 16);
    self->is_bad |= !path || !*path;
    return path;
}

#define APPEND(items, count, item)                                                                 \
    do {                                                                                           \
        __typeof__(item) *grown = tn_grown(self->ctx, (void *)(items), count, sizeof(item));       \
        if (!grown) return TN_FAILED;                                                              \
        grown[(count)++] = item;                                                                   \
        (items) = grown;                                                                           \
    } while (0)

static tn_status read_about_input(reader *self, tn_text word, tn_task_input *input) {
    tn_delivery *delivery = &input->delivery;
    if (is(word, "file")) {
        const char *path = next_path(self);
        APPEND(input->paths.items, input->paths.count, path);
    } else if (is(word, "slice")) {
        tn_slice slice = {.file = next_number(self)};
        slice.from = next_number(self), slice.to = next_number(self);
        slice.line = next_number(self);
        APPEND(input->slices, input->slice_count, slice);
    } else if (is(word, "from")) {
        delivery->folder = next_path(self);
        delivery->file_count = next_number(self), delivery->bytes = next_number(self);
    } else if (is(word, "piece")) {
        tn_motion_piece piece = {.bucket = next_number(self)};
        piece.from = next_number(self), piece.to = next_number(self);
        APPEND(delivery->pieces, delivery->piece_count, piece);
    } else {
        self->is_bad = true;
    }
    return TN_OK;
}

static tn_status read_order(reader *self, tn_text word, tn_orders *orders) {
    if (is(word, "side")) {
        orders->side = next_number(self) ? TN_RIGHT : TN_LEFT;
    } else if (is(word, "to")) {
        orders->target = next_path(self);
    } else if (is(word, "route")) {
        orders->seed = next_number(self), orders->buckets = next_number(self);
        orders->sender = next_number(self);
    } else if (is(word, "hot")) {
        uint64_t hash = next_number(self);
        APPEND(orders->hot, orders->hot_count, hash);
    } else if (is(word, "stretch")) {
        tn_task_stretch stretch = {.path = next_path(self)};
        stretch.delimiter = (char)next_number(self), stretch.first = next_number(self);
        stretch.from = next_number(self), stretch.to = next_number(self);
        APPEND(orders->stretches, orders->stretch_count, stretch);
    } else if (is(word, "stream")) {
        orders->is_for_stream = true;
    } else {
        return read_about_input(self, word, &orders->inputs[orders->side]);
    }
    return TN_OK;
}

static bool are_complete(const tn_orders *orders) {
    if (orders->action == TN_GATHER_TASK) return orders->inputs[TN_LEFT].delivery.folder;
    return orders->action != TN_SCATTER_TASK ||
           (orders->target && orders->buckets && orders->buckets <= INT32_MAX);
}

tn_status tn_read_orders(tn_context *ctx, const char *text, tn_orders *orders) {
    static const char *const actions[] = {"check",   "list", "survey", "sample",
                                          "scatter", "join", "gather"};
    reader self = {.ctx = ctx, .at = text};
    tn_text word = next_word(&self);
    *orders = (tn_orders){0};
    while (orders->action < TN_COUNT(actions) && !is(word, actions[orders->action]))
        orders->action++;
    self.is_bad = orders->action == TN_COUNT(actions);
    while (!self.is_bad && (word = next_word(&self)).size) TN_TRY(read_order(&self, word, orders));
    return self.is_bad || !are_complete(orders)
               ? tn_fail_misuse(ctx, "--task is for tenon.cluster, of this same version")
               : TN_OK;
}
