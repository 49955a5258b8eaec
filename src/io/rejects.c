#include "io/rejects.h"

#include "base/text.h"
#include "io/output.h"

#include <inttypes.h>

#define COPY_SIZE (16 * TN_KIB)

struct tn_reject_file {
    struct tn_reject_file *next;
    const char *path;
    tn_output output;
};

struct tn_spared_path {
    struct tn_spared_path *next;
    const char *path;
};

tn_status tn_rejects_spare(tn_context *ctx, tn_rejects *rejects, const char *path) {
    struct tn_spared_path *spared = TN_NEW(ctx, &rejects->arena, struct tn_spared_path, 1);
    if (!spared) return TN_FAILED;
    *spared = (struct tn_spared_path){rejects->spared, path};
    rejects->spared = spared;
    return TN_OK;
}

tn_status tn_rejects_check(tn_context *ctx, const char *path, const char *other) {
    if (!tn_lead_to_one_file(path, other)) return TN_OK;
    return tn_fail_misuse(ctx, "--rejects would replace %s; give it a file of its own", other);
}

static tn_status file_for(tn_context *ctx, tn_rejects *rejects, const char *path,
                          struct tn_reject_file **found) {
    for (*found = rejects->files; *found; *found = (*found)->next)
        if (strcmp((*found)->path, path) == 0 || tn_lead_to_one_file((*found)->path, path))
            return TN_OK;
    for (const struct tn_spared_path *spared = rejects->spared; spared; spared = spared->next)
        TN_TRY(tn_rejects_check(ctx, path, spared->path));
    struct tn_reject_file *file = TN_NEW(ctx, &rejects->arena, struct tn_reject_file, 1);
    if (!file || !(file->path = tn_arena_string(ctx, &rejects->arena, tn_text_of(path))))
        return TN_FAILED;
    if (tn_output_open(ctx, &file->output, file->path) != TN_OK) {
        tn_output_close(&file->output);
        return TN_FAILED;
    }
    file->next = rejects->files;
    rejects->files = *found = file;
    return TN_OK;
}

tn_status tn_rejects_list(tn_context *ctx, tn_rejects *rejects, const char *path, const char *input,
                          uint64_t reading, tn_reject_list **list) {
    struct tn_reject_file *file;
    TN_TRY(tn_rejects_check(ctx, path, input));
    TN_TRY(file_for(ctx, rejects, path, &file));
    tn_reject_list **link = &rejects->lists;
    for (; (*list = *link); link = &(*link)->next)
        if ((*list)->destination == file && (*list)->reading == reading &&
            strcmp((*list)->input, input) == 0)
            return TN_OK;
    const char *name = tn_arena_string(ctx, &rejects->arena, tn_text_of(input));
    if (!name || !(*list = *link = TN_NEW(ctx, &rejects->arena, tn_reject_list, 1)))
        return TN_FAILED;
    **list = (tn_reject_list){
        .destination = file, .input = name, .reading = reading, .rows = TN_SPILL_FILE_INIT};
    return TN_OK;
}

static tn_status copy_rows(tn_context *ctx, const tn_reject_list *list, tn_output *output) {
    char bytes[COPY_SIZE + TN_SLACK];
    for (uint64_t at = 0, end = list->rows.file.size; at < end; at += COPY_SIZE) {
        size_t size = tn_min(end - at, COPY_SIZE);
        TN_TRY(tn_spill_read(ctx, &list->rows, bytes, size, at));
        TN_TRY(tn_output_write(output, (tn_text){bytes, size}));
    }
    return TN_OK;
}

tn_status tn_rejects_publish(tn_context *ctx, tn_rejects *rejects) {
    const tn_reject_list *begun = rejects->lists;
    while (begun && !begun->is_begun) begun = begun->next;
    if (!begun || rejects->is_published) return TN_OK;
    for (struct tn_reject_file *file = rejects->files; file; file = file->next) {
        for (const tn_reject_list *list = rejects->lists; list; list = list->next)
            if (list->destination == file && copy_rows(ctx, list, &file->output) == TN_FAILED)
                return TN_FAILED;
        TN_TRY(tn_output_commit(&file->output));
    }
    rejects->is_published = true;
    return TN_OK;
}

tn_status tn_rejects_commit(tn_context *ctx, tn_rejects *rejects) {
    TN_TRY(tn_rejects_publish(ctx, rejects));
    if (!rejects->is_published) return TN_OK;
    for (const tn_reject_list *list = rejects->lists; list; list = list->next) {
        uint64_t count = list->count;
        tn_remark(ctx, "%s: %" PRIu64 " bad row%s written to %s%s%s%s", list->input, count,
                  tn_plural(count), list->destination->path, count ? "; the first is at " : "",
                  list->first_place,
                  list->is_complete ? "" : " (not all of its rows had to be read)");
    }
    return TN_OK;
}

void tn_rejects_free(tn_context *ctx, tn_rejects *rejects) {
    for (struct tn_reject_file *file = rejects->files; file; file = file->next)
        tn_output_close(&file->output);
    for (tn_reject_list *list = rejects->lists; list; list = list->next)
        tn_spill_close(&list->rows);
    tn_arena_free(ctx, &rejects->arena);
}
