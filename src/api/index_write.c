#include "api/index_write.h"

#include "exec/tree/builder.h"
#include "io/output.h"

#include <errno.h>

static tn_status write_page(void *output, const tn_tree_page *page) {
    return tn_output_write(output, (tn_text){(const char *)page, sizeof *page});
}

static tn_status fail_at_file(tn_context *ctx, const char *name) {
    return tn_fail(ctx, "%s: %s", name, strerror(errno));
}

static tn_status write_to(tn_output *output, const tn_indexed_file *file,
                          const tn_index_subject *subject, tn_tree_source source, tn_tree *tree) {
    tn_context *ctx = file->ctx;
    const char *name = file->table->name;
    struct stat about;
    if (fstat(file->fd, &about) != 0) return fail_at_file(ctx, name);
    /* An index holds the file's keys. */
    if (!tn_new_file_copy_access(&output->file, &about, 0600 | (about.st_mode & 0044)))
        return fail_at_file(ctx, output->name);
    *tree = (tn_tree){.identity = tn_index_identity(subject)};
    TN_TRY(tn_tree_build(source, write_page, output, tree));
    if (fstat(file->fd, &about) != 0) return fail_at_file(ctx, name);
    if (!tn_stamps_equal(subject->stamp, tn_stamp_of(&about)))
        return tn_fail(ctx, "%s: the file changed while it was being indexed", name);
    if (!tn_index_header_write(output->file.fd, subject, tree))
        return fail_at_file(ctx, output->name);
    return tn_output_commit(output);
}

tn_status tn_index_write(const tn_indexed_file *file, tn_stamp stamp, tn_index_columns columns,
                         tn_tree *tree) {
    tn_context *ctx = file->ctx;
    tn_index_subject subject = {stamp, file->reading, columns.matching,
                                .column_count = (uint32_t)columns.count};
    for (size_t i = 0; i < columns.count; i++) subject.columns[i] = (uint32_t)columns.items[i];
    const char *path = tn_index_path(file, columns.items[0]);
    tn_tree_source source = {tn_places_of(ctx, file->table, columns), ctx->limits.work_mem, NULL};
    if (!path || !source.places) return TN_FAILED;
    /* The name is not the user's choice, so a link there must not lead the write elsewhere. */
    struct stat old;
    if (lstat(path, &old) == 0 && !S_ISREG(old.st_mode))
        return tn_fail(ctx, "cannot write %s: it is not a regular file; remove it", path);
    tn_output output;
    tn_status status = tn_output_open(ctx, &output, path);
    if (status == TN_OK) status = write_to(&output, file, &subject, source, tree);
    tn_output_close(&output);
    return status;
}
