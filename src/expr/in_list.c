/* in_list.c: IN with a list.
 * The constants that are compared in one way make one TN_IN, of equality keys, which looks a row up
 * in a hash table. Any other item is an equality of its own, and an OR joins them all. */
#include "expr/coerce.h"
#include "expr/compare.h"
#include "expr/node.h"
#include "expr/values.h"

#define FLAGS_PER_KEY 128 /* at most; a constant itself takes more bytes than that */

/* Most keys that are absent are told by their hashes, without a look at the constants. */
typedef struct {
    uint32_t hash;
    uint32_t item; /* among the operands; 0 in an empty slot */
} slot;

struct tn_value_set {
    slot *slots; /* open addressing, at most a quarter of them taken */
    size_t mask;
    uint64_t seed;
    bool has_null;
    /* For integers that lie close together: a flag for each from the least on, and then a 0. */
    uint8_t *flags;
    uint64_t least, range;
};

static TN_ALWAYS_INLINE uint32_t hash_at(const tn_value_set *set, bool is_text, tn_vector keys,
                                         size_t row) {
    return is_text ? tn_hash_text(tn_text_at(keys, row), set->seed)
                   : tn_hash_integer(tn_integer_at(keys, row), set->seed);
}

/* The slot that holds the row's key, or else the empty one where it belongs. */
static TN_ALWAYS_INLINE slot *slot_of(const tn_value_set *set, tn_exprs items, bool is_text,
                                      tn_vector keys, size_t row, uint32_t hash) {
    for (size_t at = hash;; at++) {
        slot *one = &set->slots[at & set->mask];
        if (!one->item) return one;
        if (one->hash != hash) continue;
        const tn_datum *value = &items.items[one->item]->value;
        if (is_text ? tn_texts_equal(tn_text_at(keys, row), value->text)
                    : tn_integer_at(keys, row) == value->integer)
            return one;
    }
}

static TN_ALWAYS_INLINE void look_up_as(tn_call *call, bool is_text) {
    const tn_value_set set = *call->expr->set;
    const tn_exprs items = call->expr->operands;
    const tn_vector keys = call->operands[0];
    int64_t *found = call->result.integers;
    TN_EACH_ROW (row, call->rows) {
        found[row] = hash_at(&set, is_text, keys, row);
        __builtin_prefetch(&set.slots[(size_t)found[row] & set.mask]);
    }
    TN_EACH_ROW (row, call->rows)
        found[row] = slot_of(&set, items, is_text, keys, row, (uint32_t)found[row])->item != 0;
}

static TN_VECTORISED void look_up_flags(const tn_value_set *set, const int64_t *restrict keys,
                                        size_t count, int64_t *restrict found) {
    const uint64_t least = set->least, none = set->range + 1;
    const uint8_t *flags = set->flags;
    for (size_t row = 0; row < count; row++)
        found[row] = (int64_t)tn_min((uint64_t)keys[row] - least, none);
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++) found[row] = flags[found[row]];
}

static tn_status look_up(tn_call *call) {
    const tn_value_set *set = call->expr->set;
    const int64_t *found = call->result.integers;
    const size_t span = tn_dense_span(call->rows);
    if (set->flags && span && call->operands->mask) {
        look_up_flags(set, call->operands->values, span, call->result.integers);
        tn_result_restore_nulls(&call->result, span);
    } else if (tn_is_text(tn_storage_of(tn_operand_type(call, 0)))) {
        look_up_as(call, true);
    } else {
        look_up_as(call, false);
    }
    if (!set->has_null) return TN_OK;
    TN_EACH_ROW (row, call->rows)
        if (!found[row]) tn_result_set_null(&call->result, row);
    return TN_OK;
}

static tn_status flag_if_close(tn_context *ctx, tn_value_set *set, tn_exprs keys) {
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (size_t i = 1; i < keys.count; i++) {
        const int64_t key = keys.items[i]->value.integer;
        if (!keys.items[i]->is_null && key < least) least = key;
        if (!keys.items[i]->is_null && key > most) most = key;
    }
    set->least = (uint64_t)least;
    set->range = (uint64_t)most - (uint64_t)least;
    if (least > most || set->range > FLAGS_PER_KEY * keys.count) return TN_OK;
    if (!(set->flags = TN_NEW(ctx, &ctx->arena, uint8_t, set->range + 2))) return TN_FAILED;
    for (size_t i = 1; i < keys.count; i++)
        if (!keys.items[i]->is_null)
            set->flags[(uint64_t)keys.items[i]->value.integer - set->least] = 1;
    return TN_OK;
}

const tn_expr *tn_make_lookup(tn_context *ctx, tn_exprs keys) {
    static const tn_function function = {.kernel = look_up};
    tn_value_set *set = TN_NEW(ctx, &ctx->arena, tn_value_set, 1);
    size_t size = 8 * tn_power_of_two_below(keys.count);
    if (!set) return NULL;
    *set = (tn_value_set){
        .slots = TN_NEW(ctx, &ctx->arena, slot, size), .mask = size - 1, .seed = ctx->seed};
    if (!set->slots) return NULL;
    bool is_text = tn_is_text(tn_storage_of(keys.items[0]->type));
    for (size_t i = 1; i < keys.count; i++) {
        const tn_expr *key = keys.items[i];
        set->has_null |= key->is_null;
        if (key->is_null) continue;
        const tn_vector value = tn_vector_of_constant(key);
        const uint32_t hash = hash_at(set, is_text, value, 0);
        *slot_of(set, keys, is_text, value, 0, hash) = (slot){hash, (uint32_t)i};
    }
    if (!is_text && flag_if_close(ctx, set, keys) != TN_OK) return NULL;
    return tn_node_like(ctx, (tn_expr){.kind = TN_IN,
                                       .type = tn_type_of_kind(TN_SQL_BOOLEAN),
                                       .function = &function,
                                       .set = set,
                                       .operands = keys});
}

typedef struct {
    tn_common_reading reading;
    tn_exprs keys; /* the value's, then the constants' */
} group;

typedef struct {
    const tn_expr *value;
    group groups[TN_SQL_CELL];
    size_t group_count;
    tn_exprs arms;
} sorted_list;

static const tn_expr *key_of(tn_context *ctx, const tn_expr *value, tn_common_reading reading) {
    return tn_expr_equality_key(ctx, tn_apply_reading(ctx, value, reading));
}

static tn_status add_item(tn_context *ctx, sorted_list *list, const tn_expr *item) {
    if (item->kind != TN_CONSTANT || item->type.kind > TN_SQL_CELL ||
        list->group_count == TN_COUNT(list->groups))
        return tn_exprs_add(ctx, &list->arms, tn_make_comparison(ctx, TN_EQUAL, list->value, item));
    tn_common_reading reading;
    TN_TRY(tn_choose_reading(ctx, TN_EQUAL, list->value, item, &reading));
    group *to = list->groups, *end = to + list->group_count;
    while (to < end &&
           (to->reading.kind != reading.kind || to->reading.canonical != reading.canonical))
        to++;
    if (to == end) {
        list->group_count++;
        to->reading = reading;
        TN_TRY(tn_exprs_add(ctx, &to->keys, key_of(ctx, list->value, reading)));
    }
    const tn_expr *key = key_of(ctx, item, reading);
    if (key && key->kind != TN_CONSTANT) /* it cannot be read, which fails only if reached */
        return tn_exprs_add(ctx, &list->arms,
                            tn_make_comparison(ctx, TN_EQUAL, to->keys.items[0], key));
    return tn_exprs_add(ctx, &to->keys, key);
}

const tn_expr *tn_make_in(tn_context *ctx, const tn_expr *const *operands, size_t count) {
    if (count == 2) return tn_make_comparison(ctx, TN_EQUAL, operands[0], operands[1]);
    sorted_list list = {.value = operands[0]};
    for (size_t i = 1; i < count; i++)
        if (add_item(ctx, &list, operands[i]) != TN_OK) return NULL;
    for (size_t i = 0; i < list.group_count; i++)
        if (tn_exprs_add(ctx, &list.arms, tn_make_lookup(ctx, list.groups[i].keys)) != TN_OK)
            return NULL;
    return tn_expr_make(ctx, TN_OR, list.arms.items, list.arms.count);
}
