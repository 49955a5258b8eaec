#include "api/join/steps.h"

#define NEW(type, count) TN_NEW(ctx, &ctx->arena, type, count)

#define FEW_KEYS 8 /* are found sooner without an index of the names */

/* The names on the two sides of a step. */
typedef struct {
    const tn_inputs *inputs;
    size_t input; /* the right one */
    tn_names names[2];
    bool repeats_key; /* of the step before */
} sides;

static bool both_have(const sides *self, const char *name) {
    return tn_find_name(self->names[TN_LEFT], name) != TN_NAME_MISSING &&
           tn_find_name(self->names[TN_RIGHT], name) != TN_NAME_MISSING;
}

static tn_status find(tn_context *ctx, const sides *self, tn_side side, const char *name,
                      size_t *column) {
    if ((*column = tn_find_name(self->names[side], name)) < TN_NAME_AMBIGUOUS) return TN_OK;
    const tn_join_input *right = &self->inputs->items[self->input];
    if (side == TN_RIGHT && self->repeats_key &&
        tn_find_name(right->names, name) == TN_NAME_MISSING)
        return tn_fail_lookup(ctx, right->names, name, right->table->name,
                              "; for another key, give --on once for each input after the first");
    if (side == TN_RIGHT || self->input == 1)
        return tn_inputs_find(ctx, self->inputs, side == TN_LEFT ? 0 : self->input, name, column);
    char where[TN_MESSAGE_SIZE / 2];
    snprintf(where, sizeof where, "the join of the inputs before %.400s", right->table->name);
    return tn_fail_lookup(ctx, self->names[TN_LEFT], name, where, "");
}

static tn_status find_keys(tn_context *ctx, const sides *self, tn_key_names on,
                           const tn_column_source *left, tn_step *step) {
    const char *all = on.text; /* one name with a comma in it */
    if (on.count > 1 && both_have(self, all)) on = (tn_key_names){all, 1, &all, {&all, &all}};
    *step = (tn_step){on.count, NEW(tn_key_pair, on.count)};
    if (!step->keys) return TN_FAILED;
    for (size_t i = 0; i < on.count; i++) {
        bool literal = both_have(self, on.whole[i]);
        size_t columns[2];
        const char *found[2];
        for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
            TN_TRY(
                find(ctx, self, side, literal ? on.whole[i] : on.names[side][i], &columns[side]));
            found[side] = self->names[side].items[columns[side]];
        }
        step->keys[i] = (tn_key_pair){left[columns[TN_LEFT]], columns[TN_RIGHT],
                                      literal || strcmp(found[TN_LEFT], found[TN_RIGHT]) == 0 ||
                                          strcmp(on.names[TN_LEFT][i], on.names[TN_RIGHT][i]) == 0};
    }
    return TN_OK;
}

static tn_status find_as_of(tn_context *ctx, const sides *self, const char *text, size_t *columns) {
    tn_key_names names;
    TN_TRY(tn_split_keys(ctx, text, &names));
    bool literal = both_have(self, text);
    if (names.count > 1 && !literal)
        return tn_fail_misuse(ctx,
                              "--asof takes one column, or LEFT=RIGHT; give the others with --on");
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        TN_TRY(find(ctx, self, side, literal ? text : *names.names[side], &columns[side]));
    return TN_OK;
}

static tn_status refuse_unshared(tn_context *ctx, const tn_inputs *inputs, tn_names shared,
                                 size_t input) {
    const tn_join_input *first = inputs->items, *other = &inputs->items[input];
    if (input == 1)
        return tn_fail_misuse(
            ctx, "%s (%s) and %s (%s) share no column name; give the key with --on LEFT=RIGHT",
            first->table->name, tn_list_names(first->names).text, other->table->name,
            tn_list_names(other->names).text);
    return tn_fail_misuse(ctx,
                          "%s (%s) has no column name that the inputs before it share (%s); give "
                          "--on once for each input after the first",
                          other->table->name, tn_list_names(other->names).text,
                          tn_list_names(shared).text);
}

static tn_status find_shared_name(tn_context *ctx, tn_arena *scratch, const tn_inputs *inputs,
                                  const char **name) {
    tn_names shared = inputs->items->names;
    for (size_t input = 1; input < inputs->count; input++) {
        tn_names own = inputs->items[input].names;
        const char **kept = TN_NEW(ctx, scratch, const char *, shared.count);
        if (!kept) return TN_FAILED;
        TN_TRY(tn_index_names(ctx, scratch, &own));
        size_t count = 0;
        for (size_t i = 0; i < shared.count; i++)
            if (*shared.items[i] && tn_has_name(own, shared.items[i]))
                kept[count++] = shared.items[i];
        if (!count) return refuse_unshared(ctx, inputs, shared, input);
        shared = (tn_names){.items = kept, .count = count};
    }
    bool are_two = inputs->count == 2;
    if (shared.count > 1)
        return tn_fail_misuse(ctx,
                              "%s and %s share several column names (%s); choose the key with --on",
                              inputs->items[0].table->name,
                              are_two ? inputs->items[1].table->name : "the other inputs",
                              tn_list_names(shared).text);
    *name = *shared.items;
    tn_remark(ctx, "joining on %s, the one column name that %s inputs have", *name,
              are_two ? "both" : "all");
    return TN_OK;
}

/* The left's keys stand for the right's that have their name. */
static tn_status add_columns(tn_context *ctx, tn_arena *scratch, const tn_inputs *inputs,
                             size_t input, const tn_step *step, tn_result_columns *columns) {
    size_t count = inputs->items[input].names.count;
    bool *is_merged = TN_NEW(ctx, scratch, bool, count);
    if (!is_merged) return TN_FAILED;
    for (size_t i = 0; i < step->key_count; i++)
        is_merged[step->keys[i].right] |= step->keys[i].has_one_name;
    for (size_t i = 0; i < count; i++)
        if (!is_merged[i])
            columns->sources[columns->count++] =
                (tn_column_source){(uint32_t)input, (uint32_t)i, .is_merged = true};
    return tn_name_columns(ctx, scratch, inputs, columns);
}

static tn_status find_steps(tn_context *ctx, tn_arena *scratch, const tn_request *request,
                            const tn_inputs *inputs, tn_steps *steps) {
    tn_result_columns *columns = &steps->columns;
    const char *shared = NULL;
    if (!request->on_count && !request->cross && !request->when && !request->as_of)
        TN_TRY(find_shared_name(ctx, scratch, inputs, &shared));
    for (tn_names first = inputs->items->names; columns->count < first.count; columns->count++) {
        columns->sources[columns->count] =
            (tn_column_source){0, (uint32_t)columns->count, .is_merged = true};
        columns->names[columns->count] = first.items[columns->count];
    }
    for (size_t input = 1; input < inputs->count; input++) {
        tn_arena_free(ctx, scratch);
        const tn_join_input *own = &inputs->items[input];
        sides both = {inputs,
                      input,
                      {{.items = columns->names, .count = columns->count}, own->names},
                      input > 1 && request->on_count == 1};
        tn_key_names on = shared ? (tn_key_names){shared, 1, &shared, {&shared, &shared}} : own->on;
        if (request->as_of) TN_TRY(find_as_of(ctx, &both, request->as_of, steps->as_of));
        for (tn_side side = TN_LEFT; on.count > FEW_KEYS && side <= TN_RIGHT; side++)
            TN_TRY(tn_index_names(ctx, scratch, &both.names[side]));
        TN_TRY(find_keys(ctx, &both, on, columns->sources, &steps->items[input - 1]));
        if (tn_rules_of(request->kind).pairs)
            TN_TRY(add_columns(ctx, scratch, inputs, input, &steps->items[input - 1], columns));
    }
    if (!request->indicator) return TN_OK;
    columns->sources[columns->count++] = (tn_column_source){.input = TN_INDICATOR};
    return tn_name_columns(ctx, scratch, inputs, columns);
}

tn_status tn_find_steps(tn_context *ctx, const tn_request *request, const tn_inputs *inputs,
                        tn_steps *steps) {
    size_t most = inputs->column_count + request->indicator;
    *steps = (tn_steps){inputs->count - 1, NEW(tn_step, inputs->count - 1),
                        .columns = {0, NEW(tn_column_source, most), NEW(const char *, most)}};
    if (!steps->items || !steps->columns.sources || !steps->columns.names) return TN_FAILED;
    tn_arena scratch = {0};
    tn_status status = find_steps(ctx, &scratch, request, inputs, steps);
    tn_arena_free(ctx, &scratch);
    return status;
}
