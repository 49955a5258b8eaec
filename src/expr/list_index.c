#include "expr/list_index.h"

#include "expr/inspect.h"

#define SHORT_LIST 32

static bool matches(const tn_list_index *index, const tn_expr *a, const tn_expr *b) {
    return index->by_identity ? a == b : tn_expr_same(a, b);
}

static uint32_t *slot_of(const tn_list_index *index, tn_exprs list, const tn_expr *wanted) {
    for (size_t at = wanted->hash;; at++) {
        uint32_t *slot = &index->slots[at & (index->size - 1)];
        if (!*slot || matches(index, list.items[*slot - 1], wanted)) return slot;
    }
}

/* Without the memory for it, the search is only slower. */
static bool catch_up(tn_context *ctx, tn_list_index *index, tn_exprs list) {
    if (2 * list.count > index->size) {
        const size_t size = 4 * tn_power_of_two_below(list.count);
        tn_error *errors = tn_ignore_errors();
        uint32_t *slots = TN_NEW(ctx, &ctx->arena, uint32_t, size);
        tn_divert_errors(errors);
        if (!slots) return false;
        *index = (tn_list_index){index->by_identity, slots, size, 0};
    }
    for (; index->known < list.count; index->known++) {
        uint32_t *slot = slot_of(index, list, list.items[index->known]);
        if (!*slot) *slot = (uint32_t)index->known + 1;
    }
    return true;
}

size_t tn_place_in_list(tn_context *ctx, tn_list_index *index, tn_exprs list,
                        const tn_expr *wanted) {
    if (list.count > SHORT_LIST && catch_up(ctx, index, list)) {
        const uint32_t found = *slot_of(index, list, wanted);
        return found ? found - 1 : list.count;
    }
    size_t place = 0;
    while (place < list.count && !matches(index, list.items[place], wanted)) place++;
    return place;
}
