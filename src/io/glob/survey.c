/* survey.c: reads the headers of many files. */
#include "io/csv/columns.h"
#include "io/glob/parts.h"

#include <sys/stat.h>

#define PARTS_PER_WORKER 8 /* fewer are not worth a thread */
#define SHAPES_RECALLED 16

typedef struct {
    tn_parts *table;
    const tn_csv_options *options;
    atomic_size_t next;
    pthread_mutex_t lock; /* of the shapes, and the context's arena */
    tn_shape *shapes;
} survey;

tn_status tn_part_open(const tn_parts *self, const tn_part *part, const tn_csv_options *options,
                       tn_part_head *head) {
    *head = (tn_part_head){.file = self->text.file};
    tn_csv_file *file = &head->file;
    const char *path = part->bookmark.path;
    struct stat about;
    if (stat(path, &about) == 0 && !S_ISREG(about.st_mode))
        return tn_fail(file->ctx, "%s is not a regular file, so it cannot be part of a glob", path);
    TN_TRY((part->is_surveyed ? tn_input_reopen : tn_input_open)(file->ctx, &file->input, path));
    return tn_csv_find_header(file, options, &head->header);
}

void tn_part_close(tn_part_head *head) {
    tn_context *ctx = head->file.ctx;
    tn_input_close(ctx, &head->file.input);
    tn_buffer_free(ctx, &head->header.block.marks);
    tn_arena_free(ctx, &head->arena);
}

static bool are_same(tn_csv_names a, tn_csv_names b) {
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        if (strcmp(a.items[i], b.items[i]) != 0) return false;
    return a.count == b.count;
}

/* NULL if memory ran out. */
static tn_shape *shape_with(survey *self, tn_csv_names names) {
    tn_context *ctx = self->table->text.file.ctx;
    tn_shape *shape = self->shapes;
    for (int seen = 0; shape && seen < SHAPES_RECALLED; seen++, shape = shape->next)
        if (are_same(shape->names, names)) return shape;
    const char **items = TN_NEW(ctx, &ctx->arena, const char *, names.count);
    if (!items || !(shape = TN_NEW(ctx, &ctx->arena, tn_shape, 1))) return NULL;
    for (size_t i = 0; i < names.count; i++)
        if (!(items[i] = tn_arena_string(ctx, &ctx->arena, tn_text_of(names.items[i]))))
            return NULL;
    *shape = (tn_shape){.next = self->shapes, .names = {items, names.count}};
    return self->shapes = shape;
}

static tn_status record(survey *self, tn_part *part, tn_part_head *head) {
    const tn_csv_file *file = &head->file;
    const tn_csv_findings *findings = &head->header.findings;
    if (!file->column_count) return TN_OK;
    tn_csv_names names;
    TN_TRY(tn_csv_name_columns(file, self->options, &head->header, &head->arena, &names));
    part->bookmark = tn_csv_bookmark_of(file);
    part->header_line = (uint32_t)findings->header_line;
    part->doubtful_header_line = (uint32_t)findings->doubtful_header_line;
    part->drops_lines = findings->drops_lines;
    tn_csv_expected_size(file, &part->bytes);
    pthread_mutex_lock(&self->lock);
    part->shape = shape_with(self, names);
    self->table->decoding_memory = tn_max(self->table->decoding_memory, file->decoding_memory);
    pthread_mutex_unlock(&self->lock);
    return part->shape ? TN_OK : TN_FAILED;
}

static tn_status survey_part(survey *self, tn_part *part) {
    tn_part_head head;
    tn_status status = tn_part_open(self->table, part, self->options, &head);
    if (status == TN_OK) status = record(self, part, &head);
    tn_part_close(&head);
    part->is_surveyed = status == TN_OK;
    return status;
}

/* A worker gives up in silence: it may only have lacked the memory that another held. */
static tn_status survey_parts(void *argument, unsigned worker) {
    (void)worker;
    survey *self = argument;
    tn_error *before = tn_ignore_errors();
    for (size_t i; (i = self->next++) < self->table->count;)
        if (survey_part(self, &self->table->parts[i]) != TN_OK) break;
    tn_divert_errors(before);
    return TN_OK;
}

tn_status tn_parts_survey(tn_parts *table, const tn_csv_options *options) {
    survey self = {table, options, .lock = PTHREAD_MUTEX_INITIALIZER};
    TN_TRY(tn_parallel(table->text.file.ctx,
                       tn_min(table->count / PARTS_PER_WORKER, table->workers), survey_parts,
                       &self));
    /* In order, so that the first file at fault is the one named. */
    for (size_t i = 0; i < table->count; i++)
        if (!table->parts[i].is_surveyed) TN_TRY(survey_part(&self, &table->parts[i]));
    return TN_OK;
}
