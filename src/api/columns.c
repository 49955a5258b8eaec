#include "api/columns.h"

#include <search.h>
#include <strings.h>

#define SUFFIX "_right"

typedef struct {
    tn_context *ctx;
    const tn_request *request;
    const tn_inputs *inputs;
    tn_result_columns all; /* the default */
} chooser;

#define NEW(type, count) TN_NEW(self->ctx, &self->ctx->arena, type, count)

/* A name of NULL stands for a right column's own, to be made distinct later. */
static tn_status add(chooser *self, tn_result_columns *to, tn_column_source source,
                     const char *name) {
    if (to->count == to->capacity) {
        size_t capacity = 2 * to->count + 16;
        tn_result_columns grown = {to->count, capacity, NEW(tn_column_source, capacity),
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

static tn_status add_own(chooser *self, tn_result_columns *to, tn_side side, size_t column) {
    return add(self, to, (tn_column_source){side, column, TN_NO_FALLBACK},
               side == TN_LEFT ? self->inputs->names[side].items[column] : NULL);
}

typedef struct {
    const char *name;
    unsigned suffixed; /* how many suffixes have been tried on it */
} taken_name;

static int by_name(const void *a, const void *b) {
    return strcmp(((const taken_name *)a)->name, ((const taken_name *)b)->name);
}

static void keep(void *name) { (void)name; }

/* Returns the tree's entry for the name, which is `entry` if the name was free. */
static taken_name *take(chooser *self, void **tree, taken_name *entry, const char *name) {
    if (!name) return NULL;
    entry->name = name;
    taken_name **found = tsearch(entry, tree, by_name);
    if (!found) (void)tn_fail(self->ctx, "the system has no more memory to give");
    return found ? *found : NULL;
}

/* Names that are free as they are come first, so no column loses its name to another's suffix. */
static tn_status take_names(chooser *self, tn_result_columns *columns, void **tree) {
    const char *const *right = self->inputs->names[TN_RIGHT].items;
    taken_name *entries = NEW(taken_name, columns->count),
               **holders = NEW(taken_name *, columns->count);
    if (!entries || !holders) return TN_FAILED;
    for (size_t i = 0; i < columns->count; i++)
        if (columns->names[i] && !take(self, tree, &entries[i], columns->names[i]))
            return TN_FAILED;
    for (size_t i = 0; i < columns->count; i++)
        if (!columns->names[i] &&
            !(holders[i] = take(self, tree, &entries[i], right[columns->sources[i].column])))
            return TN_FAILED;
    for (size_t i = 0; i < columns->count; i++) {
        if (columns->names[i]) continue;
        for (taken_name *holder = holders[i]; holder != &entries[i];) {
            unsigned number = ++holders[i]->suffixed;
            const char *name = tn_arena_printf(self->ctx, &self->ctx->arena, "%s" SUFFIX "%.0u",
                                               holders[i]->name, number > 1 ? number : 0);
            if (!(holder = take(self, tree, &entries[i], name))) return TN_FAILED;
        }
        columns->names[i] = entries[i].name;
    }
    return TN_OK;
}

static tn_status name_right_columns(chooser *self, tn_result_columns *columns) {
    void *tree = NULL;
    tn_status status = take_names(self, columns, &tree);
    tdestroy(tree, keep);
    return status;
}

static tn_status choose_default(chooser *self) {
    const tn_inputs *inputs = self->inputs;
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
            self->all.sources[inputs->keys[TN_LEFT][i]].fallback = inputs->keys[TN_RIGHT][i];
    }
    for (size_t column = 0; rules.pairs && column < inputs->names[TN_RIGHT].count; column++)
        if (!is_merged[column]) TN_TRY(add_own(self, &self->all, TN_RIGHT, column));
    return name_right_columns(self, &self->all);
}

static tn_names default_names(const chooser *self) {
    return (tn_names){self->all.names, self->all.count};
}

static bool is_star(tn_text text) { return text.size == 1 && *text.data == '*'; }

static bool has_side(tn_text text, tn_side *side) {
    if (text.size < 3) return false;
    *side = strncasecmp(text.data, "l.", 2) == 0 ? TN_LEFT : TN_RIGHT;
    return *side == TN_LEFT || strncasecmp(text.data, "r.", 2) == 0;
}

static tn_status select_from_side(chooser *self, tn_result_columns *to, tn_side side,
                                  tn_text text) {
    if (side == TN_RIGHT && !tn_rules_of(self->request->kind).pairs)
        return tn_fail_misuse(self->ctx, "--select: --%s gives only the left input's columns",
                              self->request->kind_option);
    for (size_t column = 0; is_star(text) && column < self->inputs->names[side].count; column++)
        TN_TRY(add_own(self, to, side, column));
    if (is_star(text)) return TN_OK;
    const char *name = tn_name_of(self->ctx, text);
    size_t column;
    if (!name) return TN_FAILED;
    TN_TRY(tn_inputs_find(self->ctx, self->inputs, side, name, &column));
    return add_own(self, to, side, column);
}

/* Adds what `text` stands for: a column of the result as it is spelled, else one of a side, or all.
 */
static tn_status select_columns(chooser *self, tn_result_columns *to, tn_text text) {
    const tn_result_columns *all = &self->all;
    assert(all->sources);
    const char *name = tn_name_of(self->ctx, text);
    if (!name) return TN_FAILED;
    size_t found = tn_find_name(default_names(self), name);
    if (found < TN_NAME_AMBIGUOUS) return add(self, to, all->sources[found], all->names[found]);
    tn_side side;
    if (has_side(text, &side))
        return select_from_side(self, to, side, (tn_text){text.data + 2, text.size - 2});
    if (!is_star(text)) return tn_fail_lookup(self->ctx, default_names(self), name, "--select", "");
    for (size_t i = 0; i < all->count; i++) TN_TRY(add(self, to, all->sources[i], all->names[i]));
    return TN_OK;
}

static bool names_a_column(chooser *self, tn_text text) {
    tn_side side;
    const char *name = tn_name_of(self->ctx, text);
    if (!name || tn_find_name(default_names(self), name) != TN_NAME_MISSING) return true;
    return has_side(text, &side) &&
           tn_find_name(self->inputs->names[side], name + 2) != TN_NAME_MISSING;
}

static tn_status select_item(chooser *self, tn_result_columns *to, tn_text item) {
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

tn_status tn_choose_columns(tn_context *ctx, const tn_request *request, const tn_inputs *inputs,
                            tn_result_columns *result) {
    chooser self = {.ctx = ctx, .request = request, .inputs = inputs};
    TN_TRY(choose_default(&self));
    *result = request->select ? (tn_result_columns){0} : self.all;
    if (!request->select) return TN_OK;
    tn_text rest = tn_text_of(request->select);
    if (names_a_column(&self, rest)) /* one name, even if it has a comma in it */
        TN_TRY(select_columns(&self, result, rest));
    else
        while (rest.data) TN_TRY(select_item(&self, result, tn_split_off(&rest, ",")));
    return name_right_columns(&self, result);
}
