#include "exec/aggregate/recipe.h"

#include "exec/aggregate/group_table.h"

/* So many accumulators are searched for a twin. A repeated one does no harm. */
#define MOST_SHARED 256

typedef struct {
    tn_recipe *recipe;
    tn_schema input;
    tn_field *fields;
} builder;

static tn_field field_of(tn_type type, tn_schema input, size_t column) {
    double width = tn_is_text(type) ? input.fields[column].width : (double)tn_value_size(type);
    return (tn_field){.type = type, .cells = 1, .width = width};
}

/* Finds or adds an accumulator. A rank and its winner are never shared, and so stay neighbours. */
static size_t need(builder *self, tn_fold fold, size_t input, size_t partner, size_t distinct) {
    tn_recipe *recipe = self->recipe;
    const size_t searched = tn_min(recipe->partial.count, MOST_SHARED);
    for (size_t i = 0; input == partner && i < searched; i++) {
        const tn_accumulator *old = &recipe->accumulators[i];
        if (old->fold == fold && old->input == input && old->partner == partner &&
            old->distinct == distinct)
            return i;
    }
    size_t index = recipe->partial.count++;
    tn_type type = input == TN_NO_INPUT ? TN_INT64 : self->input.fields[input].type;
    tn_accumulator added = {fold, type, input, partner, distinct, recipe->group_size};
    recipe->accumulators[index] = added;
    recipe->mergers[index] = tn_merger_of(&added, index);
    recipe->group_size += tn_state_size(&added);
    self->fields[index] = field_of(tn_partial_type(&added), self->input, input);
    return index;
}

/* Repeats cannot change an extreme, so it need not be made distinct. */
static size_t need_extreme(builder *self, tn_fold fold, const tn_aggregate_call *call) {
    size_t rank = need(self, fold, call->order, call->value, TN_NO_INPUT);
    if (call->order == call->value) return rank;
    return need(self, TN_FOLD_WINNER, call->value, call->order, TN_NO_INPUT);
}

static size_t need_value(builder *self, const tn_aggregate_call *call) {
    size_t value = call->value;
    switch (call->function) {
    case TN_COUNT_ROWS:
        return need(self, value == TN_NO_INPUT ? TN_FOLD_COUNT : TN_FOLD_COUNTS, value, value,
                    call->distinct);
    case TN_COUNT_VALUES: return need(self, TN_FOLD_COUNT, value, value, call->distinct);
    case TN_MINIMUM: return need_extreme(self, TN_FOLD_LEAST, call);
    case TN_MAXIMUM: return need_extreme(self, TN_FOLD_GREATEST, call);
    case TN_ANY_VALUE: return need(self, TN_FOLD_FIRST, value, value, TN_NO_INPUT);
    default: return need(self, TN_FOLD_SUM, value, value, call->distinct);
    }
}

static bool is_computed(const tn_aggregate_call *call) {
    return call->function == TN_AVERAGE || (call->function == TN_SUM && call->result == TN_INT64);
}

/* Of a text among several parts, NULL and the empty string would be read back alike. */
static bool find_in_key(const tn_recipe *recipe, const tn_aggregate_call *call, size_t *part) {
    if (call->function != TN_ANY_VALUE || !recipe->key.count) return false;
    *part = tn_min(call->value, recipe->key.count - 1); /* only the last part is out of its place */
    return recipe->key_columns[*part] == call->value &&
           (recipe->key.count == 1 || recipe->key.fields[*part].type == TN_INT64);
}

/* A value, the bytes of a short key, and a word towards the validity. */
#define KEY_PART_ROOM (sizeof(tn_text) + 2 * sizeof(uint64_t))

static tn_column read_key_part(const tn_context *ctx, const tn_recipe *recipe,
                               const tn_batch *partial, size_t part, char *room) {
    const tn_keys *keys = partial->keys;
    const bool is_text = recipe->key.fields[part].type != TN_INT64;
    uint64_t *words = (uint64_t *)(room + partial->count * sizeof(tn_text));
    uint8_t *validity = memset(words + partial->count, 0xff, (partial->count + 7) / 8);
    tn_column column = {.values = room};
    for (size_t row = 0; row < partial->count; row++) {
        const tn_text value = tn_key_part(ctx, recipe->key, keys->hashes[row], keys->classes[row],
                                          keys->bytes[row], part, &words[row]);
        if (is_text)
            ((tn_text *)room)[row] = value;
        else
            ((uint64_t *)room)[row] = value.size ? tn_load64(value.data) : 0;
        if (is_text ? keys->classes[row] <= TN_KEY_LONG : value.size > 0) continue;
        validity[row / 8] &= (uint8_t) ~(1U << row % 8);
        column.validity = validity;
    }
    return column;
}

static tn_status choose_key(tn_context *ctx, tn_recipe *recipe, tn_schema input, size_t key_count,
                            size_t extra_key) {
    size_t count = key_count + (extra_key != TN_NO_INPUT);
    tn_field *fields = TN_NEW(ctx, &ctx->arena, tn_field, count);
    recipe->key = (tn_schema){count, fields};
    recipe->key_columns = TN_NEW(ctx, &ctx->arena, size_t, count);
    if (!fields || !recipe->key_columns) return TN_FAILED;
    for (size_t i = 0; i < count; i++) {
        recipe->key_columns[i] = i < key_count ? i : extra_key;
        fields[i] = input.fields[recipe->key_columns[i]];
    }
    recipe->group_size = tn_group_header_size(recipe->key);
    return TN_OK;
}

tn_status tn_recipe_init(tn_context *ctx, tn_recipe *recipe, tn_schema input, size_t key_count,
                         size_t extra_key, const tn_aggregate_call *calls, size_t call_count) {
    size_t most = 2 * call_count;
    builder self = {recipe, input, TN_NEW(ctx, &ctx->arena, tn_field, most)};
    tn_field *results = TN_NEW(ctx, &ctx->arena, tn_field, call_count);
    *recipe = (tn_recipe){
        .accumulators = TN_NEW(ctx, &ctx->arena, tn_accumulator, most),
        .mergers = TN_NEW(ctx, &ctx->arena, tn_accumulator, most),
        .partial = {0, self.fields},
        .calls = calls,
        .ingredients = TN_NEW(ctx, &ctx->arena, tn_ingredients, call_count),
        .result = {call_count, results},
    };
    if (!self.fields || !results || !recipe->accumulators || !recipe->mergers ||
        !recipe->ingredients)
        return TN_FAILED;
    TN_TRY(choose_key(ctx, recipe, input, key_count, extra_key));
    for (size_t i = 0; i < call_count; i++) {
        const tn_aggregate_call *call = &calls[i];
        tn_ingredients *from = &recipe->ingredients[i];
        if ((from->is_key = find_in_key(recipe, call, &from->value)))
            recipe->computed_size += KEY_PART_ROOM;
        else
            from->value = need_value(&self, call);
        if (call->function == TN_AVERAGE)
            from->count = need(&self, TN_FOLD_COUNT, call->value, call->value, call->distinct);
        results[i] = field_of(call->result, input, call->value);
        if (is_computed(call)) recipe->computed_size += tn_value_size(call->result);
    }
    return TN_OK;
}

static tn_status narrow_sums(tn_context *ctx, const tn_decimal *sums, size_t count, int64_t *to) {
    for (size_t row = 0; row < count; row++) {
        to[row] = (int64_t)sums[row].digits;
        if (to[row] != sums[row].digits) return tn_fail(ctx, "bigint out of range");
    }
    return TN_OK;
}

static tn_status divide_sums(tn_context *ctx, tn_type type, const void *sums, const int64_t *counts,
                             size_t count, void *to) {
    memset(to, 0, count * tn_value_size(type));
    for (size_t row = 0; row < count; row++) {
        if (!counts[row]) continue;
        if (type == TN_DOUBLE)
            ((double *)to)[row] = ((const double *)sums)[row] / (double)counts[row];
        else if (!tn_decimal_divide(((const tn_decimal *)sums)[row], tn_decimal_of(counts[row]),
                                    (tn_decimal *)to + row))
            return tn_fail(ctx, "value overflows numeric format");
    }
    return TN_OK;
}

tn_status tn_recipe_finish(tn_context *ctx, const tn_recipe *recipe, const tn_batch *partial,
                           tn_column *results, char *room) {
    for (size_t i = 0; i < recipe->result.count; i++) {
        const tn_aggregate_call *call = &recipe->calls[i];
        tn_ingredients from = recipe->ingredients[i];
        if (from.is_key) {
            results[i] = read_key_part(ctx, recipe, partial, from.value, room);
            room += partial->count * KEY_PART_ROOM;
            continue;
        }
        results[i] = partial->columns[from.value];
        if (!is_computed(call)) continue;
        const void *sums = results[i].values;
        if (call->function == TN_AVERAGE)
            TN_TRY(divide_sums(ctx, call->result, sums, partial->columns[from.count].values,
                               partial->count, room));
        else
            TN_TRY(narrow_sums(ctx, sums, partial->count, (int64_t *)room));
        results[i].values = room;
        room += partial->count * tn_value_size(call->result);
    }
    return TN_OK;
}
