#include "io/glob/table.h"

#include "base/text.h"
#include "io/csv/find_line.h"
#include "io/glob/parts.h"

#include <sys/resource.h>

/* Of the descriptors and of the spare memory, a scan takes this part at most. */
#define SHARE 4

static size_t most_open_files(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? tn_max(limit.rlim_cur / SHARE, 1) : 1;
}

/* Decoders come and go during a scan, so the operators must be told to leave room for them. */
static void reserve_decoders(tn_parts *self) {
    tn_limits *limits = &self->text.file.ctx->limits;
    size_t each = self->decoding_memory, spare = tn_spare_memory(limits);
    if (!each) return;
    self->workers = tn_clamp(spare / SHARE / each, 1, tn_min(self->workers, self->count));
    limits->reserved += tn_min(self->workers * each, spare);
}

static tn_status leave_out_empty(tn_parts *self, const char *pattern) {
    tn_context *ctx = self->text.file.ctx;
    const char *first = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (self->parts[i].shape)
            self->parts[kept++] = self->parts[i];
        else if (!first)
            first = self->parts[i].bookmark.path;
    }
    if (!kept)
        return tn_fail(ctx, "%s: all files that match are empty, so there is no header", pattern);
    if (first)
        tn_remark(ctx, "%s is empty, and left out (%zu of the %zu files)", first,
                  self->count - kept, self->count);
    self->count = kept;
    return TN_OK;
}

static tn_phrase share_of(const tn_parts *self, size_t count) {
    tn_phrase share;
    snprintf(share.text, sizeof share.text, " (%zu of the %zu files)", count, self->count);
    return share;
}

static void note_headers(const tn_parts *self, const tn_csv_options *options) {
    tn_context *ctx = self->text.file.ctx;
    const tn_part *dropping = NULL, *doubtful = NULL;
    size_t drops = 0, doubts = 0;
    for (const tn_part *part = self->parts; part < self->parts + self->count; part++) {
        if (part->drops_lines && !drops++) dropping = part;
        if (part->doubtful_header_line && !doubts++) doubtful = part;
    }
    if (dropping)
        tn_csv_note_dropped_lines(ctx, options, dropping->bookmark.path, dropping->header_line,
                                  share_of(self, drops).text);
    if (doubtful && options->finds_title)
        tn_csv_note_likelier_header(ctx, doubtful->bookmark.path, doubtful->header_line,
                                    doubtful->doubtful_header_line, share_of(self, doubts).text);
}

static uint64_t find_line(const tn_table *table, size_t column, tn_text value, const char **file) {
    const tn_parts *self = (const tn_parts *)table;
    for (const tn_part *part = self->parts; part < self->parts + self->count; part++) {
        size_t source = tn_source_of(part->shape, column);
        if (source == TN_NO_COLUMN) continue;
        uint64_t line = tn_csv_find_line_again(&self->text.file, &part->bookmark, source, value);
        if (!line) continue;
        *file = part->bookmark.path;
        return line;
    }
    return 0;
}

static void close_table(tn_table *table) { (void)table; }

static void offer_access(tn_parts *self) {
    tn_table *table = &self->text.table;
    table->seekable = true;
    table->morsels = 0;
    for (const tn_part *part = self->parts; part < self->parts + self->count; part++) {
        table->seekable &=
            !part->bookmark.is_stream; /* decoding again would cost more than a copy */
        table->morsels +=
            tn_part_is_small(self, part) ? 1 : part->bytes / self->text.chunk_size + 1;
    }
    table->open_scan = tn_parts_open_scan;
    table->find_line = find_line;
    table->close = close_table;
}

static tn_parts *owner_of(const tn_slicer *slicer) {
    return (tn_parts *)((const char *)slicer - offsetof(tn_parts, slicer));
}

static tn_table_file file_at(const tn_slicer *slicer, size_t index) {
    const tn_part *part = &owner_of(slicer)->files[index];
    const tn_csv_bookmark *mark = &part->bookmark;
    return (tn_table_file){
        .path = mark->path,
        .unit = mark->is_stream ? TN_STREAM_UNIT : TN_BYTE_UNITS,
        .rows = mark->is_stream
                    ? (tn_slice){index, 0, 1, mark->line}
                    : (tn_slice){index, mark->start, mark->start + part->bytes, mark->line},
        .bytes = (double)part->bytes,
        .delimiter = mark->delimiter,
        .defines_columns = part->defines_columns,
    };
}

static tn_status narrow(tn_slicer *slicer, const tn_slice *slices, size_t count) {
    tn_parts *self = owner_of(slicer);
    tn_context *ctx = self->text.file.ctx;
    tn_table *table = &self->text.table;
    if (!(self->parts = TN_NEW(ctx, &ctx->arena, tn_part, count))) return TN_FAILED;
    self->count = count;
    const double rows_per_byte = table->bytes > 0 ? table->rows / table->bytes : 0;
    table->bytes = 0;
    for (size_t i = 0; i < count; i++) {
        tn_part *part = &self->parts[i];
        *part = self->files[slices[i].file];
        if (!part->bookmark.is_stream) {
            part->bookmark.start = slices[i].from;
            part->bookmark.line = slices[i].line;
            part->bookmark.size = part->bytes = slices[i].to - slices[i].from;
        }
        table->bytes += (double)part->bytes;
    }
    table->rows = table->bytes * rows_per_byte;
    offer_access(self);
    return TN_OK;
}

tn_status tn_glob_open(tn_context *ctx, const char *pattern, tn_paths paths,
                       const tn_csv_options *options, tn_table **table, tn_csv_findings *findings) {
    *table = NULL;
    tn_parts *self = TN_NEW(ctx, &ctx->arena, tn_parts, 1);
    if (!self || !(self->parts = TN_NEW(ctx, &ctx->arena, tn_part, paths.count))) return TN_FAILED;
    self->count = paths.count;
    self->workers = tn_min(ctx->limits.threads, most_open_files());
    for (size_t i = 0; i < paths.count; i++) {
        if (options->rejects) TN_TRY(tn_rejects_check(ctx, options->rejects, paths.items[i]));
        self->parts[i].bookmark.path = paths.items[i];
    }
    tn_csv_options told = *options;
    told.is_one_of_many = true;
    TN_TRY(tn_csv_table_init(ctx, &self->text, &told));
    TN_TRY(tn_parts_survey(self, &told));
    TN_TRY(leave_out_empty(self, pattern));
    note_headers(self, options);
    tn_csv_description found;
    TN_TRY(tn_parts_merge(self, &told, &found));
    const tn_csv_bookmark *first = &self->parts->bookmark;
    self->text.file.dialect = (tn_csv_dialect){first->delimiter, first->delimiter, false};
    TN_TRY(tn_csv_table_describe(&self->text, pattern, &told, &found));
    reserve_decoders(self);
    offer_access(self);
    self->files = self->parts;
    self->slicer = (tn_slicer){self->count, file_at, narrow};
    self->text.table.slicer = &self->slicer;
    *findings = (tn_csv_findings){.delimiter = first->delimiter,
                                  .header_line = self->parts->header_line,
                                  .doubtful_header_line = self->parts->doubtful_header_line};
    *table = &self->text.table;
    return TN_OK;
}
