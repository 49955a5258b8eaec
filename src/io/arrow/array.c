#include "io/arrow/array.h"

#include <stdlib.h>

#define MOST_OWN_BUFFERS 4

/* One allocation holds this, the children and the dictionary, and the lists of them and of buffers.
 */
typedef struct {
    tn_shared *slabs[MOST_OWN_BUFFERS], *input;
    size_t slab_count;
    struct ArrowArray parts[];
} holdings;

static bool renew_slab(tn_arrow_maker *maker, size_t needed) {
    tn_slab *fresh = tn_slab_new(needed, tn_min(maker->given, maker->slab_size),
                                 tn_pages_worth_keeping(maker->ctx->limits.memory));
    if (!fresh) return false;
    tn_shared_drop(maker->slab);
    maker->slab = &fresh->shared;
    maker->next = (char *)(fresh + 1);
    maker->end = (char *)fresh + fresh->size;
    return true;
}

void tn_arrow_maker_free(tn_arrow_maker *maker) {
    tn_shared_drop(maker->slab);
    tn_arena_free(maker->ctx, &maker->scratch);
}

tn_status tn_arrow_check_size(const tn_arrow_maker *maker, size_t size, size_t reach) {
    if (size <= tn_min(maker->most, reach)) return TN_OK;
    if (!maker->has_one_row) return TN_STOP;
    return size <= reach ? TN_OK
                         : tn_fail(maker->ctx, "a value in column \"%s\" is too large for its type",
                                   maker->column);
}

static void release_array(struct ArrowArray *array) {
    holdings *held = array->private_data;
    for (int64_t i = 0; i < array->n_children + (array->dictionary != NULL); i++)
        tn_arrow_release(&held->parts[i]);
    for (size_t i = 0; i < held->slab_count; i++) tn_shared_drop(held->slabs[i]);
    tn_shared_drop(held->input);
    free(held);
    array->release = NULL;
}

tn_status tn_arrow_begin(tn_context *ctx, const tn_arrow_type *type, size_t length,
                         size_t data_buffers, struct ArrowArray *array) {
    size_t children = type->child_count, parts = children + (type->dictionary != NULL);
    size_t buffers = tn_arrow_buffer_count(type) + data_buffers;
    holdings *held = calloc(1, sizeof *held + parts * sizeof(struct ArrowArray) +
                                   (children + buffers + 1) * sizeof(void *));
    if (!held) return tn_fail_for_memory(ctx);
    struct ArrowArray **list = (struct ArrowArray **)(held->parts + parts);
    for (size_t i = 0; i < children; i++) list[i] = &held->parts[i];
    *array = (struct ArrowArray){
        .length = (int64_t)length,
        .null_count = type->kind == TN_ARROW_NULL ? (int64_t)length : 0,
        .n_buffers = (int64_t)buffers,
        .n_children = (int64_t)children,
        .buffers = (const void **)(list + children),
        .children = list,
        .dictionary = type->dictionary ? &held->parts[children] : NULL,
        .release = release_array,
        .private_data = held,
    };
    return TN_OK;
}

void *tn_arrow_add_buffer(tn_arrow_maker *maker, struct ArrowArray *array, size_t index,
                          size_t size) {
    size = tn_round_up(size + TN_SLACK, TN_CACHE_LINE);
    if (size > (size_t)(maker->end - maker->next) && !renew_slab(maker, size))
        return (void)tn_fail_for_memory(maker->ctx), NULL;
    holdings *held = array->private_data;
    assert(held->slab_count < MOST_OWN_BUFFERS);
    held->slabs[held->slab_count++] = tn_shared_hold(maker->slab);
    char *buffer = maker->next;
    maker->next += size;
    maker->given += size;
    array->buffers[index] = buffer;
    return buffer;
}

void tn_arrow_shorten_buffer(tn_arrow_maker *maker, char *buffer, size_t size) {
    char *end = buffer + tn_round_up(size + TN_SLACK, TN_CACHE_LINE);
    maker->given -= (size_t)(maker->next - end);
    maker->next = end;
}

void tn_arrow_hold_input(struct ArrowArray *array, tn_shared *input) {
    ((holdings *)array->private_data)->input = tn_shared_hold(input);
}

tn_status tn_arrow_share(tn_context *ctx, const tn_arrow_type *type, const struct ArrowArray *from,
                         tn_shared *input, struct ArrowArray *array) {
    TN_TRY(tn_arrow_begin(ctx, type, (size_t)from->length, 0, array));
    if (type->kind == TN_ARROW_NULL) return TN_OK;
    tn_arrow_hold_input(array, input);
    array->offset = from->offset;
    array->null_count = from->null_count;
    array->n_buffers = from->n_buffers;
    array->buffers = from->buffers;
    for (size_t i = 0; i < type->child_count; i++)
        TN_TRY(
            tn_arrow_share(ctx, &type->children[i], from->children[i], input, array->children[i]));
    return type->dictionary
               ? tn_arrow_share(ctx, type->dictionary, from->dictionary, input, array->dictionary)
               : TN_OK;
}

TN_VECTORISED void tn_arrow_count_nulls(struct ArrowArray *array) {
    const uint8_t *validity = array->buffers[TN_VALIDITY_BUFFER];
    size_t place = (size_t)array->offset, end = place + (size_t)array->length;
    array->null_count = validity ? array->length : 0;
    while (validity && place < end) {
        bool is_word = place % 8 == 0 && place + 64 <= end;
        array->null_count -= is_word ? __builtin_popcountll(tn_load64(validity + place / 8))
                                     : tn_bit(validity, place);
        place += is_word ? 64 : 1;
    }
}
