#include "api/columns.h"

#include <strings.h>

#define SUFFIX "_right"

/* Columns while they are being chosen. */
typedef struct {
    size_t count, capacity;
    tn_column_source *sources;
    const char **names;
} column_list;

typedef struct {
    tn_context *ctx;
    const tn_request *request;
    tn_inputs inputs; /* a copy, whose names may be indexed */
    column_list all;  /* the default */
    tn_names default_names;
    tn_arena scratch;
} chooser;

#define NEW(type, count) TN_NEW(self->ctx, &self->scratch, type, count)

/* A name of NULL stands for a right column's own, to be made distinct later. */
static tn_status add(chooser *self, column_list *to, tn_column_source source, const char *name) {
    if (to->count == to->capacity) {
        size_t capacity =
            2 * to->count + self->inputs.names[TN_LEFT].count + self->inputs.names[TN_RIGHT].count;
        column_list grown = {to->count, capacity, NEW(tn_column_source, capacity),
                             NEW(const char *, capacity)};
        if (!grown.sources || !grown.names) return TN_FAILED;
        for (size_t i = 0; i < to->count; i++)
            grown.sources[i] = to->sources[i], grown.names[i] = to->names[i];
        *to = grown;
    }
    to->sources[to->count] = source;
    to->names[to->count++] = name;
    return TN_OK;
}

static tn_status add_own(chooser *self, column_list *to, tn_side side, size_t column) {
    return add(self, to, (tn_column_source){side, (uint32_t)column, TN_NO_FALLBACK},
               side == TN_LEFT ? self->inputs.names[side].items[column] : NULL);
}

static bool take(const tn_name_table *taken, const char *name) {
    tn_name_slot *slot = tn_name_slot_of(taken, name);
    if (slot->name) return false;
    slot->name = name;
    return true;
}

/* Names that are free as they are come first, so no column loses its name to another's suffix. */
static tn_status name_right_columns(chooser *self, column_list *columns) {
    const char *const *right = self->inputs.names[TN_RIGHT].items;
    tn_name_table taken = tn_name_table_for(self->ctx, &self->scratch, columns->count, false);
    if (!taken.slots) return TN_FAILED;
    for (size_t i = 0; i < columns->count; i++)
        if (columns->names[i]) take(&taken, columns->names[i]);
    for (size_t i = 0; i < columns->count; i++)
        if (!columns->names[i] && take(&taken, right[columns->sources[i].column]))
            columns->names[i] = right[columns->sources[i].column];
    for (size_t i = 0; i < columns->count; i++) {
        while (!columns->names[i]) {
            tn_name_slot *holder = tn_name_slot_of(&taken, right[columns->sources[i].column]);
            size_t number = ++holder->value; /* of the suffixes that have been tried on it */
            const char *name = tn_arena_printf(self->ctx, &self->ctx->arena, "%s" SUFFIX "%.0zu",
                                               holder->name, number > 1 ? number : 0);
            if (!name) return TN_FAILED;
            if (take(&taken, name)) columns->names[i] = name;
        }
    }
    return TN_OK;
}

static tn_status choose_default(chooser *self) {
    const tn_inputs *inputs = &self->inputs;
    tn_join_rules rules = tn_rules_of(self->request->kind);
    for (size_t column = 0; column < inputs->names[TN_LEFT].count; column++)
        TN_TRY(add_own(self, &self->all, TN_LEFT, column));
    assert(self->all.sources);
    bool *is_merged = NEW(bool, inputs->names[TN_RIGHT].count);
    if (!is_merged) return TN_FAILED;
    for (size_t i = 0; i < inputs->key_count; i++) {
        if (!inputs->key_has_one_name[i]) continue;
        is_merged[inputs->keys[TN_RIGHT][i]] = true;
        if (rules.alone[TN_RIGHT] != TN_NONE_ALONE)
            self->all.sources[inputs->keys[TN_LEFT][i]].fallback =
                (uint32_t)inputs->keys[TN_RIGHT][i];
    }
    for (size_t column = 0; rules.pairs && column < inputs->names[TN_RIGHT].count; column++)
        if (!is_merged[column]) TN_TRY(add_own(self, &self->all, TN_RIGHT, column));
    return name_right_columns(self, &self->all);
}

static bool is_star(tn_text text) { return text.size == 1 && *text.data == '*'; }

static bool has_side(tn_text text, tn_side *side) {
    if (text.size < 3) return false;
    *side = strncasecmp(text.data, "l.", 2) == 0 ? TN_LEFT : TN_RIGHT;
    return *side == TN_LEFT || strncasecmp(text.data, "r.", 2) == 0;
}

static tn_status select_from_side(chooser *self, column_list *to, tn_side side, tn_text text) {
    if (side == TN_RIGHT && !tn_rules_of(self->request->kind).pairs)
        return tn_fail_misuse(self->ctx, "--select: --%s gives only the left input's columns",
                              self->request->kind_option);
    for (size_t column = 0; is_star(text) && column < self->inputs.names[side].count; column++)
        TN_TRY(add_own(self, to, side, column));
    if (is_star(text)) return TN_OK;
    const char *name = tn_name_of(self->ctx, text);
    size_t column;
    if (!name) return TN_FAILED;
    TN_TRY(tn_inputs_find(self->ctx, &self->inputs, side, name, &column));
    return add_own(self, to, side, column);
}

/* Adds what `text` stands for: a column of the result as it is spelled, else one of a side, or all.
 */
static tn_status select_columns(chooser *self, column_list *to, tn_text text) {
    const column_list *all = &self->all;
    assert(all->sources);
    const char *name = tn_name_of(self->ctx, text);
    if (!name) return TN_FAILED;
    size_t found = tn_find_name(self->default_names, name);
    if (found < TN_NAME_AMBIGUOUS) return add(self, to, all->sources[found], all->names[found]);
    tn_side side;
    if (has_side(text, &side))
        return select_from_side(self, to, side, (tn_text){text.data + 2, text.size - 2});
    if (!is_star(text)) return tn_fail_lookup(self->ctx, self->default_names, name, "--select", "");
    for (size_t i = 0; i < all->count; i++) TN_TRY(add(self, to, all->sources[i], all->names[i]));
    return TN_OK;
}

static bool names_a_column(chooser *self, tn_text text) {
    tn_side side;
    const char *name = tn_name_of(self->ctx, text);
    if (!name || tn_find_name(self->default_names, name) != TN_NAME_MISSING) return true;
    return has_side(text, &side) &&
           tn_find_name(self->inputs.names[side], name + 2) != TN_NAME_MISSING;
}

static tn_status select_item(chooser *self, column_list *to, tn_text item) {
    tn_text alias = item, source = tn_split_off(&alias, " as ");
    if (!alias.data || names_a_column(self, item)) return select_columns(self, to, item);
    size_t first = to->count;
    TN_TRY(select_columns(self, to, source));
    if (to->count != first + 1)
        return tn_fail_misuse(self->ctx, "--select: \"as\" renames one column, not %.*s",
                              (int)source.size, source.data);
    to->names[first] = tn_name_of(self->ctx, alias);
    return to->names[first] ? TN_OK : TN_FAILED;
}

static tn_status choose_selected(chooser *self, column_list *chosen) {
    self->default_names = (tn_names){.items = self->all.names, .count = self->all.count};
    TN_TRY(tn_index_names(self->ctx, &self->scratch, &self->default_names));
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        TN_TRY(tn_index_names(self->ctx, &self->scratch, &self->inputs.names[side]));
    tn_text rest = tn_text_of(self->request->select);
    if (names_a_column(self, rest)) /* one name, even if it has a comma in it */
        TN_TRY(select_columns(self, chosen, rest));
    else
        while (rest.data) TN_TRY(select_item(self, chosen, tn_split_off(&rest, ",")));
    return name_right_columns(self, chosen);
}

static tn_status choose(chooser *self, tn_result_columns *result) {
    tn_context *ctx = self->ctx;
    TN_TRY(choose_default(self));
    column_list chosen = self->request->select ? (column_list){0} : self->all;
    if (self->request->select) TN_TRY(choose_selected(self, &chosen));
    *result =
        (tn_result_columns){chosen.count, TN_NEW(ctx, &ctx->arena, tn_column_source, chosen.count),
                            TN_NEW(ctx, &ctx->arena, const char *, chosen.count)};
    if (!result->sources || !result->names) return TN_FAILED;
    for (size_t i = 0; i < chosen.count; i++)
        result->sources[i] = chosen.sources[i], result->names[i] = chosen.names[i];
    return TN_OK;
}

tn_status tn_choose_columns(tn_context *ctx, const tn_request *request, const tn_inputs *inputs,
                            tn_result_columns *result) {
    chooser self = {.ctx = ctx, .request = request, .inputs = *inputs};
    tn_status status = choose(&self, result);
    tn_arena_free(ctx, &self.scratch);
    return status;
}
