#include "api/join/condition.h"

#ifdef TN_WITH_SQL

#include "base/utf8.h"
#include "sql/bind.h"

static tn_status refuse_table(tn_catalog *catalog, const char *name, tn_source_table *table) {
    (void)table;
    return tn_fail_misuse(catalog->ctx,
                          "only the join's inputs can be read, not \"%s\"; use tenon sql", name);
}

static tn_status refuse_file(tn_catalog *catalog, const char *path,
                             const tn_named_argument *arguments, size_t count,
                             tn_source_table *table) {
    (void)arguments, (void)count;
    return refuse_table(catalog, path, table);
}

tn_status tn_read_condition(tn_context *ctx, const char *option, const char *text,
                            tn_condition_scope scope, const tn_expr **condition) {
    size_t count = scope.bare.count;
    for (size_t input = 0; input < scope.input_count; input++)
        count += scope.inputs[input].names.count;
    tn_visible_column *columns = TN_NEW(ctx, &ctx->arena, tn_visible_column, count),
                      *next = columns;
    if (!columns) return TN_FAILED;
    for (size_t input = 0; input < scope.input_count; input++) {
        const tn_join_input *own = &scope.inputs[input];
        char *alias = tn_arena_string(ctx, &ctx->arena, tn_text_of(own->alias));
        if (!alias) return TN_FAILED;
        for (char *at = alias; *at; at++) *at = tn_lower(*at); /* as SQL does */
        for (size_t i = 0; i < own->names.count; i++)
            *next++ = (tn_visible_column){alias, own->names.items[i],
                                          scope.scans[input]->columns.items[i]};
    }
    for (size_t i = 0; i < scope.bare.count; i++)
        *next++ = (tn_visible_column){NULL, scope.bare_names[i], scope.bare.items[i]};
    return tn_bind_condition(
        &(tn_catalog){.ctx = ctx, .open_table = refuse_table, .open_file = refuse_file}, option,
        text, columns, count, condition);
}

#else

tn_status tn_read_condition(tn_context *ctx, const char *option, const char *text,
                            tn_condition_scope scope, const tn_expr **condition) {
    (void)text, (void)scope, (void)condition;
    return tn_fail_misuse(ctx, "%s needs SQL, and this tenon was built without it", option);
}

#endif
