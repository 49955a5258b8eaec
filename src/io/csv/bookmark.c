#include "io/csv/bookmark.h"

#include "io/decode/text.h"

#define SKIPPED_AT_ONCE (16 * TN_KIB)

tn_csv_bookmark tn_csv_bookmark_of(const tn_csv_file *file) {
    return (tn_csv_bookmark){.path = file->input.name,
                             .edition = tn_input_edition(&file->input),
                             .start = file->input.origin + file->data_offset,
                             .line = file->data_line,
                             .header = file->header,
                             .column_count = (uint32_t)file->column_count,
                             .named_count = (uint32_t)file->named_count,
                             .delimiter = file->dialect.delimiter,
                             .is_stream = !file->input.seekable};
}

static tn_status skip(tn_context *ctx, tn_input *input, uint64_t size) {
    if (input->seekable && !input->head_size && size <= input->size) {
        input->origin += size;
        input->size -= size;
        return TN_OK;
    }
    for (size_t step; size; size -= step) {
        TN_TRY(tn_input_peek(ctx, input, step = tn_min(size, SKIPPED_AT_ONCE)));
        if (input->head_size < step)
            return tn_fail(ctx, "%s: the file shrank while it was being read", input->name);
        tn_input_drop(input, step);
    }
    return TN_OK;
}

tn_status tn_csv_reopen(const tn_csv_file *like, const tn_csv_bookmark *bookmark,
                        tn_csv_file *file) {
    /* Not a copy: another worker may be reading the input of `like`. */
    *file = (tn_csv_file){.ctx = like->ctx,
                          .scanner = like->scanner,
                          .dialect = like->dialect,
                          .nulls = like->nulls,
                          .encoding = like->encoding,
                          .is_ragged = like->is_ragged,
                          .keeps_rejects = like->keeps_rejects,
                          .names_are_given = like->names_are_given,
                          .column_count = bookmark->column_count,
                          .named_count = bookmark->named_count,
                          .header = bookmark->header,
                          .data_line = bookmark->line};
    file->dialect.delimiter = bookmark->delimiter;
    TN_TRY(tn_input_reopen(file->ctx, &file->input, bookmark->path));
    TN_TRY(tn_input_resume(file->ctx, &file->input, &bookmark->edition));
    if (bookmark->is_stream)
        TN_TRY(tn_decode_text(file->ctx, &file->input, file->encoding, &file->decoding_memory));
    TN_TRY(skip(file->ctx, &file->input, bookmark->start));
    if (bookmark->size) file->input.size = bookmark->size;
    return TN_OK;
}
