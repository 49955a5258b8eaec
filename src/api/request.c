#include "api/request.h"

#include <strings.h>

tn_status tn_request_name_table(tn_context *ctx, tn_request *request, const char *name,
                                const char *path, tn_arrow_input *stream) {
    for (const tn_named_file *other = request->files; other; other = other->next)
        if (strcasecmp(other->name, name) == 0)
            return tn_fail_misuse(ctx, "--table: the name \"%s\" is given twice", name);
    tn_named_file *file = TN_NEW(ctx, &ctx->arena, tn_named_file, 1);
    if (!file || !(name = tn_arena_string(ctx, &ctx->arena, tn_text_of(name)))) return TN_FAILED;
    *file = (tn_named_file){request->files, name, path, stream};
    request->files = file;
    return TN_OK;
}

tn_csv_options tn_request_reading(const tn_request *request, size_t side) {
    const tn_reading_request *own = &request->reading[side],
                             *both = &request->reading[TN_BOTH_SIDES];
    return (tn_csv_options){
        .delimiter = (own->delimiter ? own : both)->delimiter,
        .skip = (own->has_skip ? own : both)->skip,
        .nulls = own->nulls,
        .names = (own->names ? own : both)->names,
        .encoding = (own->encoding ? own : both)->encoding,
        .rejects = (own->rejects ? own : both)->rejects,
        .all_rejects = request->rejects,
        .ragged = own->ragged || both->ragged,
        .scanner = request->scanner,
        .finds_title = !request->on_count && !own->has_skip && !both->has_skip,
        .no_header = own->no_header || both->no_header,
        .bare_nulls =
            own->nulls && tn_format_has_nulls(tn_format_of(request->format, request->output)),
    };
}
