#include "api/index.h"

#include "api/index_write.h"
#include "api/names.h"
#include "io/open.h"

#include <errno.h>

typedef struct {
    const char *names[TN_TREE_COLUMNS];
    size_t columns[TN_TREE_COLUMNS], count;
    unsigned matching;
} key;

static tn_status split_key(tn_context *ctx, const char *on, key *self) {
    for (tn_text rest = tn_text_of(on); rest.data; self->count++) {
        if (self->count == TN_TREE_COLUMNS)
            return tn_fail_misuse(ctx, "an index has at most %d columns", TN_TREE_COLUMNS);
        if (!(self->names[self->count] = tn_name_of(ctx, tn_split_off(&rest, ","))))
            return TN_FAILED;
    }
    return TN_OK;
}

static tn_status find_key(tn_context *ctx, const tn_table *table, const char *on, key *self) {
    tn_names names;
    TN_TRY(tn_names_of_table(ctx, table, &names));
    if (tn_find_name(names, on) != TN_NAME_MISSING) *self->names = on, self->count = 1;
    for (size_t i = 0; i < self->count; i++) {
        if ((self->columns[i] = tn_find_name(names, self->names[i])) >= TN_NAME_AMBIGUOUS)
            return tn_fail_lookup(ctx, names, self->names[i], table->name, "");
        for (size_t before = 0; before < i; before++)
            if (self->columns[before] == self->columns[i])
                return tn_fail_misuse(ctx, "--on names \"%s\" twice", self->names[i]);
    }
    return TN_OK;
}

static tn_status write_index(tn_context *ctx, tn_table *table, tn_stamp stamp, const key *self) {
    const tn_indexed_file *file = table->owner;
    if (!file)
        return tn_fail(ctx,
                       "%s cannot be read by position, so not indexed; that takes a text file "
                       "that is not compressed, and no --encoding",
                       table->name);
    const char *path = tn_index_path(file, *self->columns);
    if (!path) return TN_FAILED;
    tn_tree tree;
    TN_TRY(tn_index_write(file, stamp,
                          (tn_index_columns){self->columns, self->count, self->matching}, &tree));
    tn_remark(ctx, "wrote %s: %" PRIu64 " row%s, %s", path, tree.rows, tn_plural(tree.rows),
              tn_size_text(tree.pages * TN_TREE_PAGE).text);
    return TN_OK;
}

static tn_status settle(tn_context *ctx, const char *path, tn_stamp *stamp) {
    struct stat about = {0};
    if (strcmp(path, "-") != 0 && stat(path, &about) != 0)
        return tn_fail(ctx, "%s: %s", path, strerror(errno));
    if (!S_ISREG(about.st_mode))
        return tn_fail_misuse(ctx, "only a regular file can be indexed, and %s is not one", path);
    *stamp = tn_stamp_of(&about);
    tn_stamp_await_tick(*stamp);
    return TN_OK;
}

tn_status tn_run_index(tn_context *ctx, const tn_request *request) {
    if (!request->input_count || !request->on_count)
        return tn_fail_misuse(ctx, "index takes FILE --on COLUMNS; see tenon --help");
    tn_limits limits = tn_limits_from(request->resources);
    tn_context_limit(ctx, &limits);
    key self = {.matching = request->matching};
    tn_stamp stamp;
    TN_TRY(split_key(ctx, *request->on, &self));
    TN_TRY(settle(ctx, *request->inputs, &stamp));
    tn_csv_options options = tn_request_reading(request, TN_BOTH_SIDES);
    if (options.rejects)
        return tn_fail_misuse(ctx, "index takes no --rejects: a join that does reads every row, "
                                   "and uses no index");
    options.keys = self.names;
    options.key_count = self.count;
    tn_table *table;
    tn_csv_findings findings;
    TN_TRY(tn_table_open(ctx, *request->inputs, &options, &table, &findings));
    tn_status status = find_key(ctx, table, *request->on, &self);
    if (status == TN_OK) status = write_index(ctx, table, stamp, &self);
    table->close(table);
    return status;
}
