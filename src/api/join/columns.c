#include "api/join/columns.h"

#include <strings.h>

static bool take(const tn_name_table *taken, const char *name) {
    tn_name_slot *slot = tn_name_slot_of(taken, name);
    if (slot->name) return false;
    slot->name = name;
    return true;
}

static const char *own_name(const tn_inputs *inputs, tn_column_source source) {
    return source.input == TN_INDICATOR ? "_match"
                                        : inputs->items[source.input].names.items[source.column];
}

/* Names that are free as they are come first, so no column loses its name to another's suffix. */
tn_status tn_name_columns(tn_context *ctx, tn_arena *scratch, const tn_inputs *inputs,
                          tn_result_columns *columns) {
    tn_name_table taken = tn_name_table_for(ctx, scratch, columns->count, false);
    if (!taken.slots) return TN_FAILED;
    for (size_t i = 0; i < columns->count; i++)
        if (columns->names[i]) take(&taken, columns->names[i]);
    for (size_t i = 0; i < columns->count; i++)
        if (!columns->names[i] && take(&taken, own_name(inputs, columns->sources[i])))
            columns->names[i] = own_name(inputs, columns->sources[i]);
    for (size_t i = 0; i < columns->count; i++) {
        if (columns->names[i]) continue;
        tn_column_source source = columns->sources[i];
        const char *suffix = source.input == TN_INDICATOR ? "" : inputs->items[source.input].suffix;
        const char *first =
            tn_arena_printf(ctx, &ctx->arena, "%s%s", own_name(inputs, source), suffix);
        const char *name = first;
        /* The value of its slot is how many numbers have been tried on that name. */
        while (name && !take(&taken, name))
            name = tn_arena_printf(ctx, &ctx->arena, "%s%zu", first,
                                   ++tn_name_slot_of(&taken, first)->value + 1);
        if (!(columns->names[i] = name)) return TN_FAILED;
    }
    return TN_OK;
}

typedef struct {
    tn_context *ctx;
    const tn_request *request;
    tn_inputs inputs; /* a copy, whose names are indexed */
    tn_result_columns all, chosen;
    size_t capacity;
    tn_names default_names;
    tn_arena scratch;
} selector;

static tn_status copy_columns(tn_context *ctx, tn_arena *arena, tn_result_columns from,
                              size_t capacity, tn_result_columns *to) {
    *to = (tn_result_columns){from.count, TN_NEW(ctx, arena, tn_column_source, capacity),
                              TN_NEW(ctx, arena, const char *, capacity)};
    if (!to->sources || !to->names) return TN_FAILED;
    for (size_t i = 0; i < from.count; i++)
        to->sources[i] = from.sources[i], to->names[i] = from.names[i];
    return TN_OK;
}

static tn_status add(selector *self, tn_column_source source, const char *name) {
    tn_result_columns *to = &self->chosen;
    if (to->count == self->capacity) {
        self->capacity = 2 * to->count + self->inputs.column_count;
        TN_TRY(copy_columns(self->ctx, &self->scratch, *to, self->capacity, to));
    }
    to->sources[to->count] = source;
    to->names[to->count++] = name;
    return TN_OK;
}

/* A later input's column is named in the end, when it is known which names are taken. */
static tn_status add_own(selector *self, size_t input, size_t column) {
    tn_column_source source = {(uint32_t)input, (uint32_t)column, false};
    return add(self, source, input ? NULL : own_name(&self->inputs, source));
}

static bool is_star(tn_text text) { return text.size == 1 && *text.data == '*'; }

/* Takes an input's alias and a dot off the text. An alias may hold dots, so the longest counts. */
static bool take_alias(const selector *self, tn_text *text, size_t *input) {
    size_t longest = 0;
    for (size_t i = 0; i < self->inputs.count; i++) {
        const char *alias = self->inputs.items[i].alias;
        size_t size = strlen(alias) + 1;
        if (size > longest && size < text->size && text->data[size - 1] == '.' &&
            strncasecmp(text->data, alias, size - 1) == 0)
            longest = size, *input = i;
    }
    *text = (tn_text){text->data + longest, text->size - longest};
    return longest > 0;
}

static tn_status select_from_input(selector *self, size_t input, tn_text text) {
    if (input && !tn_rules_of(self->request->kind).pairs)
        return tn_fail_misuse(self->ctx, "--select: --%s gives only the left input's columns",
                              self->request->kind_option);
    for (size_t i = 0; is_star(text) && i < self->inputs.items[input].names.count; i++)
        TN_TRY(add_own(self, input, i));
    if (is_star(text)) return TN_OK;
    const char *name = tn_name_of(self->ctx, text);
    size_t column;
    if (!name) return TN_FAILED;
    TN_TRY(tn_inputs_find(self->ctx, &self->inputs, input, name, &column));
    return add_own(self, input, column);
}

static tn_status refuse_name(const selector *self, const char *name) {
    char advice[TN_MESSAGE_SIZE / 4] = "";
    if (self->inputs.count > 2 && strchr(name, '.'))
        snprintf(advice, sizeof advice,
                 "; of three or more inputs each goes by its stem, as in %s.*",
                 self->inputs.items[1].alias);
    return tn_fail_lookup(self->ctx, self->default_names, name, "--select", advice);
}

/* Adds what `text` stands for: a column of the result, else one of an input, or all. */
static tn_status select_columns(selector *self, tn_text text) {
    const tn_result_columns *all = &self->all;
    const char *name = tn_name_of(self->ctx, text);
    if (!name) return TN_FAILED;
    size_t found = tn_find_name(self->default_names, name), input;
    if (found < TN_NAME_AMBIGUOUS) return add(self, all->sources[found], all->names[found]);
    if (take_alias(self, &text, &input)) return select_from_input(self, input, text);
    if (!is_star(text)) return refuse_name(self, name);
    for (size_t i = 0; i < all->count; i++) TN_TRY(add(self, all->sources[i], all->names[i]));
    return TN_OK;
}

static bool names_a_column(selector *self, tn_text text) {
    size_t input;
    const char *name = tn_name_of(self->ctx, text);
    if (!name || tn_find_name(self->default_names, name) != TN_NAME_MISSING) return true;
    return take_alias(self, &text, &input) &&
           tn_find_name(self->inputs.items[input].names,
                        name + strlen(self->inputs.items[input].alias) + 1) != TN_NAME_MISSING;
}

static tn_status select_item(selector *self, tn_text item) {
    tn_text alias = item, source = tn_split_off(&alias, " as ");
    if (!alias.data || names_a_column(self, item)) return select_columns(self, item);
    size_t first = self->chosen.count;
    TN_TRY(select_columns(self, source));
    if (self->chosen.count != first + 1)
        return tn_fail_misuse(self->ctx, "--select: \"as\" renames one column, not %.*s",
                              (int)source.size, source.data);
    self->chosen.names[first] = tn_name_of(self->ctx, alias);
    return self->chosen.names[first] ? TN_OK : TN_FAILED;
}

/* It is last unless it has been given another place. */
static tn_status add_indicator(selector *self) {
    for (size_t i = 0; i < self->chosen.count; i++)
        if (self->chosen.sources[i].input == TN_INDICATOR) return TN_OK;
    return add(self, (tn_column_source){.input = TN_INDICATOR}, NULL);
}

static tn_status choose(selector *self, const tn_inputs *inputs, tn_result_columns *columns) {
    tn_context *ctx = self->ctx;
    TN_TRY(tn_index_names(ctx, &self->scratch, &self->default_names));
    if (!(self->inputs.items = TN_NEW(ctx, &self->scratch, tn_join_input, inputs->count)))
        return TN_FAILED;
    for (size_t i = 0; i < inputs->count; i++) {
        self->inputs.items[i] = inputs->items[i];
        TN_TRY(tn_index_names(ctx, &self->scratch, &self->inputs.items[i].names));
    }
    tn_text rest = tn_text_of(self->request->select);
    if (names_a_column(self, rest)) /* one name, even if it has a comma in it */
        TN_TRY(select_columns(self, rest));
    else
        while (rest.data) TN_TRY(select_item(self, tn_split_off(&rest, ",")));
    if (self->request->indicator) TN_TRY(add_indicator(self));
    TN_TRY(tn_name_columns(ctx, &self->scratch, inputs, &self->chosen));
    return copy_columns(ctx, &ctx->arena, self->chosen, self->chosen.count, columns);
}

tn_status tn_select_columns(tn_context *ctx, const tn_request *request, const tn_inputs *inputs,
                            tn_result_columns *columns) {
    selector self = {.ctx = ctx,
                     .request = request,
                     .inputs = *inputs,
                     .all = *columns,
                     .default_names = {.items = columns->names, .count = columns->count}};
    tn_status status = choose(&self, inputs, columns);
    tn_arena_free(ctx, &self.scratch);
    return status;
}
