#include "api/inputs.h"

#include "io/open.h"

#include <inttypes.h>

/* --on, split but not yet looked up. */
typedef struct {
    size_t count;
    const char **whole; /* each item as one name, in case a column's name holds "=" */
    const char **names[2];
} key_names;

#define NEW(type, count) TN_NEW(ctx, &ctx->arena, type, count)

static tn_status split_keys(tn_context *ctx, const char *on, key_names *keys) {
    size_t most = strlen(on) + 1;
    *keys =
        (key_names){0, NEW(const char *, most), {NEW(const char *, most), NEW(const char *, most)}};
    if (!keys->whole || !keys->names[TN_LEFT] || !keys->names[TN_RIGHT]) return TN_FAILED;
    for (tn_text rest = tn_text_of(on); rest.data; keys->count++) {
        tn_text item = tn_split_off(&rest, ","), right = item, left = tn_split_off(&right, "=");
        if (!(keys->whole[keys->count] = tn_name_of(ctx, item)) ||
            !(keys->names[TN_LEFT][keys->count] = tn_name_of(ctx, left)) ||
            !(keys->names[TN_RIGHT][keys->count] = tn_name_of(ctx, right.data ? right : left)))
            return TN_FAILED;
    }
    return TN_OK;
}

static tn_status open_input(tn_context *ctx, const tn_request *request, const key_names *keys,
                            tn_side side, tn_inputs *inputs) {
    tn_csv_options options = tn_request_reading(request, side);
    options.keys = keys->names[side];
    options.key_count = keys->count;
    options.keeps_first_values = tn_request_reads_cells(request);
    tn_csv_findings *findings = &inputs->findings[side];
    TN_TRY(tn_table_open(ctx, request->inputs[side], &options, &inputs->tables[side], findings));

    const tn_table *table = inputs->tables[side];
    const char **names = NEW(const char *, table->column_count);
    if (!names) return TN_FAILED;
    for (size_t i = 0; i < table->column_count; i++) names[i] = table->columns[i].name;
    inputs->names[side] = (tn_names){.items = names, .count = table->column_count};
    return TN_OK;
}

tn_status tn_inputs_find(tn_context *ctx, const tn_inputs *inputs, tn_side side, const char *name,
                         size_t *column) {
    *column = tn_find_name(inputs->names[side], name);
    if (*column < TN_NAME_AMBIGUOUS) return TN_OK;
    const tn_csv_findings *findings = &inputs->findings[side];
    char where[TN_MESSAGE_SIZE / 2], advice[128] = "";
    snprintf(where, sizeof where, "%.480s:%" PRIu64, inputs->tables[side]->name,
             findings->header_line);
    if (findings->doubtful_header_line)
        snprintf(advice, sizeof advice,
                 "; if line %" PRIu64 " is the header, give --%s-skip %" PRIu64,
                 findings->doubtful_header_line, side == TN_LEFT ? "left" : "right",
                 findings->doubtful_header_line - 1);
    return tn_fail_lookup(ctx, inputs->names[side], name, where, advice);
}

static bool both_have(const tn_inputs *inputs, const char *name) {
    return tn_find_name(inputs->names[TN_LEFT], name) != TN_NAME_MISSING &&
           tn_find_name(inputs->names[TN_RIGHT], name) != TN_NAME_MISSING;
}

static tn_status find_keys(tn_context *ctx, const key_names *keys, tn_inputs *inputs) {
    inputs->key_count = keys->count;
    inputs->keys[TN_LEFT] = NEW(size_t, keys->count);
    inputs->keys[TN_RIGHT] = NEW(size_t, keys->count);
    inputs->key_has_one_name = NEW(bool, keys->count);
    if (!inputs->keys[TN_LEFT] || !inputs->keys[TN_RIGHT] || !inputs->key_has_one_name)
        return TN_FAILED;
    for (size_t i = 0; i < keys->count; i++) {
        bool literal = both_have(inputs, keys->whole[i]);
        const char *found[2];
        for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
            TN_TRY(tn_inputs_find(ctx, inputs, side,
                                  literal ? keys->whole[i] : keys->names[side][i],
                                  &inputs->keys[side][i]));
            found[side] = inputs->names[side].items[inputs->keys[side][i]];
        }
        inputs->key_has_one_name[i] =
            literal || strcmp(found[TN_LEFT], found[TN_RIGHT]) == 0 ||
            strcmp(keys->names[TN_LEFT][i], keys->names[TN_RIGHT][i]) == 0;
    }
    return TN_OK;
}

static tn_status find_as_of(tn_context *ctx, const char *text, tn_inputs *inputs) {
    key_names names;
    TN_TRY(split_keys(ctx, text, &names));
    bool literal = both_have(inputs, text);
    if (names.count > 1 && !literal)
        return tn_fail_misuse(ctx,
                              "--asof takes one column, or LEFT=RIGHT; give the others with --on");
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        TN_TRY(tn_inputs_find(ctx, inputs, side, literal ? text : *names.names[side],
                              &inputs->as_of[side]));
    return TN_OK;
}

static tn_status find_shared_name(tn_context *ctx, tn_arena *scratch, const tn_inputs *inputs,
                                  const char **name) {
    tn_names left = inputs->names[TN_LEFT], right = inputs->names[TN_RIGHT];
    const char **shared = TN_NEW(ctx, scratch, const char *, left.count);
    if (!shared) return TN_FAILED;
    TN_TRY(tn_index_names(ctx, scratch, &right));
    size_t count = 0;
    for (size_t i = 0; i < left.count; i++)
        if (*left.items[i] && tn_find_name(right, left.items[i]) != TN_NAME_MISSING)
            shared[count++] = left.items[i];

    const char *names[2] = {inputs->tables[TN_LEFT]->name, inputs->tables[TN_RIGHT]->name};
    if (count == 0)
        return tn_fail_misuse(
            ctx, "%s (%s) and %s (%s) share no column name; give the key with --on LEFT=RIGHT",
            names[TN_LEFT], tn_list_names(left).text, names[TN_RIGHT], tn_list_names(right).text);
    if (count > 1)
        return tn_fail_misuse(ctx,
                              "%s and %s share several column names (%s); choose the key with --on",
                              names[TN_LEFT], names[TN_RIGHT],
                              tn_list_names((tn_names){.items = shared, .count = count}).text);
    tn_remark(ctx, "joining on %s, the one column name that both inputs have", *shared);
    *name = *shared;
    return TN_OK;
}

tn_status tn_inputs_open(tn_context *ctx, const tn_request *request, tn_inputs *inputs) {
    key_names keys = {0};
    if (request->on) TN_TRY(split_keys(ctx, request->on, &keys));
    TN_TRY(open_input(ctx, request, &keys, TN_LEFT, inputs));
    TN_TRY(open_input(ctx, request, &keys, TN_RIGHT, inputs));
    const char *shared;
    if (!request->on && !request->cross && !request->when && !request->as_of) {
        tn_arena scratch = {0};
        tn_status status = find_shared_name(ctx, &scratch, inputs, &shared);
        tn_arena_free(ctx, &scratch);
        TN_TRY(status);
        keys = (key_names){1, &shared, {&shared, &shared}};
    }
    const char *all = request->on; /* one name with a comma in it */
    if (all && keys.count > 1 && both_have(inputs, all)) keys = (key_names){1, &all, {&all, &all}};
    if (request->as_of) TN_TRY(find_as_of(ctx, request->as_of, inputs));
    return find_keys(ctx, &keys, inputs);
}

void tn_inputs_close(tn_inputs *inputs) {
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
        tn_table *table = inputs->tables[side];
        if (table) table->close(table);
    }
}
