#include "api/join/inputs.h"
#include "base/path.h"

#include "io/open.h"

#include <inttypes.h>
#include <strings.h>

/* Of a glob, what comes before the pattern. Empty for standard input and the shell's pipes. */
static tn_text stem_of(const char *path) {
    if (strcmp(path, "-") == 0 || (strncmp(path, "/dev/", 5) == 0 && !strchr(path, '.')))
        return tn_text_of("");
    const tn_text stem = tn_stem_of(path);
    size_t fixed = strcspn(stem.data, "*?");
    if (fixed >= stem.size) return stem;
    while (fixed && strchr("-_. ", stem.data[fixed - 1])) fixed--;
    return (tn_text){stem.data, fixed};
}

/* An input without a stem goes by its place, and a stem that is taken gets the place added. */
static tn_status name_input(tn_context *ctx, const tn_request *request, tn_inputs *inputs,
                            size_t index) {
    tn_join_input *input = &inputs->items[index];
    if (inputs->count == 2) {
        input->alias = index == TN_LEFT ? "l" : "r";
        input->suffix = request->suffix ? request->suffix : "_right";
        return TN_OK;
    }
    tn_text stem = stem_of(request->inputs[index]);
    input->alias = stem.size ? tn_arena_string(ctx, &ctx->arena, stem)
                             : tn_arena_printf(ctx, &ctx->arena, "input%zu", index + 1);
    if (!input->alias) return TN_FAILED;
    input->suffix = tn_arena_printf(ctx, &ctx->arena, "_%s", input->alias);
    for (size_t other = 0; input->alias && other < index; other++)
        if (strcasecmp(inputs->items[other].alias, input->alias) == 0)
            input->alias = tn_arena_printf(ctx, &ctx->arena, "%s_%zu", input->alias, index + 1);
    return input->alias && input->suffix ? TN_OK : TN_FAILED;
}

static tn_status open_input(tn_context *ctx, const tn_request *request, tn_inputs *inputs,
                            size_t index) {
    tn_join_input *input = &inputs->items[index];
    tn_side side = index ? TN_RIGHT : TN_LEFT;
    const tn_key_names *on = &inputs->items[tn_max(index, 1)].on;
    tn_csv_options options = tn_request_reading(request, side);
    options.keys = on->names[side];
    options.key_count = on->count;
    options.keeps_first_values = tn_request_reads_cells(request);
    const char *path = request->inputs[index];
    if (request->streams[index])
        TN_TRY(tn_arrow_input_open(request->streams[index], &input->table));
    else if (request->paths[side])
        TN_TRY(tn_table_open_sliceable(ctx, path, *request->paths[side], &options, &input->table,
                                       &input->findings));
    else
        TN_TRY(tn_table_open(ctx, path, &options, &input->table, &input->findings));
    TN_TRY(tn_names_of_table(ctx, input->table, &input->names));
    inputs->column_count += input->names.count;
    return name_input(ctx, request, inputs, index);
}

tn_status tn_inputs_open(tn_context *ctx, const tn_request *request, tn_inputs *inputs) {
    inputs->items = TN_NEW(ctx, &ctx->arena, tn_join_input, request->input_count);
    if (!inputs->items) return TN_FAILED;
    inputs->count = request->input_count;
    for (size_t i = 1; request->on_count && i < inputs->count; i++)
        TN_TRY(tn_split_keys(ctx, request->on[request->on_count > 1 ? i - 1 : 0],
                             &inputs->items[i].on));
    for (size_t i = 0; i < inputs->count; i++) TN_TRY(open_input(ctx, request, inputs, i));
    return TN_OK;
}

void tn_inputs_close(tn_inputs *inputs) {
    for (size_t i = 0; i < inputs->count; i++) {
        tn_table *table = inputs->items[i].table;
        if (table) table->close(table);
    }
}

tn_status tn_inputs_find(tn_context *ctx, const tn_inputs *inputs, size_t input, const char *name,
                         size_t *column) {
    const tn_join_input *own = &inputs->items[input];
    *column = tn_find_name(own->names, name);
    if (*column < TN_NAME_AMBIGUOUS) return TN_OK;
    const tn_csv_findings *findings = &own->findings;
    char where[TN_MESSAGE_SIZE / 2], advice[128] = "";
    snprintf(where, sizeof where, "%.480s%s%.0" PRIu64, own->table->name,
             findings->header_line ? ":" : "", findings->header_line);
    const char *side = input == TN_LEFT ? "left-" : inputs->count == 2 ? "right-" : "";
    if (findings->doubtful_header_line)
        snprintf(advice, sizeof advice,
                 "; if line %" PRIu64 " is the header, give --%sskip %" PRIu64,
                 findings->doubtful_header_line, side, findings->doubtful_header_line - 1);
    return tn_fail_lookup(ctx, own->names, name, where, advice);
}
