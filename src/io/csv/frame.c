#include "io/csv/frame.h"

#include "base/text.h"
#include "io/csv/line_at.h"

/* Whether a row is empty in the columns that have no name, of which it has some. */
static bool is_empty_past_names(const tn_csv_file *file, const char *bytes, const uint32_t *ends) {
    return tn_csv_is_no_row(bytes + ends[file->named_count - 1], file->dialect.delimiter);
}

/* The first field in the records of [from, to) that has text after its closing quote, if any. */
static tn_text find_broken_field(const tn_csv_file *file, const tn_csv_block *block, size_t from,
                                 size_t to) {
    const tn_csv_marks *marks = tn_csv_block_marks(block);
    for (size_t odd;
         block->summary.has_odd && (odd = tn_csv_find(marks, TN_CSV_ODD, from, to)) < to;) {
        size_t end;
        while ((end = tn_csv_find(marks, TN_CSV_SEPARATORS, from, to)) < odd) from = end + 1;
        tn_text field = {block->bytes + from, end - from};
        field.size -= field.size && field.data[field.size - 1] == '\r';
        if (tn_csv_field_read(field, file->dialect.delimiter).broken) return field;
        from = end + 1;
    }
    return (tn_text){0};
}

static void look_for_header(tn_csv_parser *parser, const tn_csv_block *block, size_t start,
                            size_t end) {
    if (tn_csv_repeats_header(&parser->file->header,
                              (tn_text){block->bytes + start, end - start}) &&
        !parser->repeated_header)
        parser->repeated_header = tn_csv_block_line(block, start);
}

/* Finds rows on the assumption that every record is one, with the right number of fields. Returns
 * their number, or 0 if that is not so. */
static size_t frame_regular_rows(tn_csv_parser *parser, const tn_csv_block *block, size_t *at) {
    const tn_csv_file *file = parser->file;
    const size_t width = file->column_count;
    const char delimiter = file->dialect.delimiter, *bytes = block->bytes;
    size_t record_ends;
    size_t found = file->scanner->list(tn_csv_block_marks(block), *at, block->summary.whole_size,
                                       parser->batch_rows * width, parser->ends, &record_ends);
    size_t count = tn_min(found / width, parser->batch_rows);
    for (size_t i = count * width; i < found; i++)
        record_ends -= bytes[parser->ends[i]] != delimiter;
    if (record_ends != count || (count < parser->batch_rows && found > count * width)) return 0;

    const uint64_t header_mask = file->header.mask,
                   header_start = file->header.size ? file->header.start : 1;
    uint32_t start = (uint32_t)*at;
    const uint32_t *end = parser->ends + width - 1;
    for (size_t row = 0; row < count; row++, end += width) {
        if (TN_UNLIKELY(bytes[*end] == delimiter)) return 0;
        const uint64_t first = tn_load64(bytes + start);
        if (TN_UNLIKELY(parser->may_start_no_row[(uint8_t)first] ||
                        (first & header_mask) == header_start)) {
            if (tn_csv_is_no_row(bytes + start, delimiter)) return 0;
            look_for_header(parser, block, start, *end);
        }
        parser->starts[row] = start;
        start = *end + 1;
    }
    for (size_t row = 0; file->named_count < width && row < count; row++)
        if (!is_empty_past_names(file, bytes, parser->ends + row * width)) return 0;
    if (file->keeps_rejects && find_broken_field(file, block, *at, start).data) return 0;
    *at = start;
    return count;
}

/* A record, and where its first fields end. */
typedef struct {
    size_t start, end;
    const uint32_t *ends;
    size_t fields; /* one more than the columns stands for any more */
} record;

static bool has_only_empty_surplus(const tn_csv_file *file, const char *bytes, record row) {
    const char *at = bytes + row.ends[file->column_count - 1];
    while (*at == file->dialect.delimiter) at++;
    return tn_csv_is_line_end(*at);
}

static bool fits(const tn_csv_file *file, const char *bytes, record row) {
    if (row.fields <= file->named_count) return file->is_ragged || row.fields == file->named_count;
    return is_empty_past_names(file, bytes, row.ends) &&
           (row.fields <= file->column_count ||
            (file->is_ragged && has_only_empty_surplus(file, bytes, row)));
}

static tn_status fail_bad_row(const tn_csv_file *file, const tn_csv_block *block, record row) {
    uint64_t line = tn_csv_line_at(file, block, row.start);
    tn_text broken = find_broken_field(file, block, row.start, row.end);
    if (broken.data) return tn_csv_fail_broken(file, line, broken);
    size_t fields = 0, expected = file->named_count;
    for (size_t at = row.start; at <= row.end; fields++)
        at = tn_csv_find(tn_csv_block_marks(block), TN_CSV_SEPARATORS, at, row.end) + 1;
    if (fields > expected && fields <= file->column_count && !file->names_are_given)
        return tn_fail_at(file->ctx, file->input.name, line,
                          "this row has %zu fields, but the header names %zu, and the first rows "
                          "have no value past those; name that column, in the file or with --names",
                          fields, expected);
    tn_csv_file ragged = {.dialect = file->dialect,
                          .column_count = file->column_count,
                          .named_count = file->named_count,
                          .is_ragged = true};
    const char *advice = file->column_count == 1 && line < file->data_line + 10
                             ? "if the first lines are a title, pass over them with --skip"
                         : !fits(&ragged, block->bytes, row) ? "--rejects PATH sets such rows aside"
                         : fields < expected
                             ? "--ragged pads short rows, and --rejects PATH sets them aside"
                             : "--ragged drops surplus fields that are empty";
    return tn_fail_at(file->ctx, file->input.name, line, "this row has %zu field%s, but %s %zu; %s",
                      fields, tn_plural(fields),
                      file->names_are_given ? "--names gives" : "the header has", expected, advice);
}

static tn_status reject(tn_csv_parser *parser, const tn_csv_block *block, record row) {
    tn_csv_rejected *rejected = &parser->rejected;
    if (block->offset + row.start < rejected->from) return TN_OK;
    size_t size = row.end - row.start;
    size -= block->bytes[row.end - 1] == '\r';
    TN_TRY(tn_buffer_grow(parser->file->ctx, &rejected->bytes, rejected->size + size + 1,
                          rejected->size));
    *(char *)mempcpy(rejected->bytes.data + rejected->size, block->bytes + row.start, size) = '\n';
    rejected->size += size + 1;
    rejected->from = block->offset + row.start + 1;
    if (!rejected->count++ && rejected->wants_line)
        rejected->first_line = tn_csv_block_line(block, row.start);
    return TN_OK;
}

/* Finds rows one at a time. */
static tn_status frame_any_rows(tn_csv_parser *parser, const tn_csv_block *block, size_t *at,
                                tn_csv_frame *frame) {
    const tn_csv_file *file = parser->file;
    const tn_csv_marks *marks = tn_csv_block_marks(block);
    const size_t width = file->column_count, size = block->summary.whole_size;
    while (frame->count < parser->batch_rows && *at < size) {
        uint32_t *ends = parser->ends + frame->count * width;
        record row = {*at, tn_csv_find(marks, TN_CSV_ENDS, *at, size), ends, 0};
        *at = row.end + 1;
        if (tn_csv_is_no_row(block->bytes + row.start, file->dialect.delimiter)) {
            parser->blank_rows++;
            continue;
        }
        look_for_header(parser, block, row.start, row.end);
        size_t record_ends;
        row.fields = file->scanner->list(marks, row.start, *at, width, ends, &record_ends);
        if (row.fields >= width) row.fields = width + (ends[width - 1] != row.end);
        if (fits(file, block->bytes, row) &&
            !find_broken_field(file, block, row.start, row.end).data) {
            frame->has_short_rows |= row.fields < width;
            ends[width - 1] = row.fields < width ? (uint32_t)row.end : ends[width - 1];
            parser->fields[frame->count] = (uint32_t)tn_min(row.fields, width);
            parser->starts[frame->count++] = (uint32_t)row.start;
        } else if (parser->passes_over_faults) {
            continue;
        } else if (file->keeps_rejects) {
            TN_TRY(reject(parser, block, row));
        } else {
            if (!frame->count) return fail_bad_row(file, block, row);
            *at = row.start; /* the rows before it may have a fault too */
            break;
        }
    }
    return TN_OK;
}

tn_status tn_csv_frame_rows(tn_csv_parser *parser, const tn_csv_block *block, size_t *at,
                            tn_csv_frame *frame) {
    *frame = (tn_csv_frame){.count = frame_regular_rows(parser, block, at)};
    if (!frame->count) TN_TRY(frame_any_rows(parser, block, at, frame));
    const size_t width = parser->file->column_count,
                 count = block->summary.has_cr ? frame->count : 0;
    uint32_t *end = parser->ends + width - 1;
    for (size_t row = 0; row < count; row++, end += width) *end -= block->bytes[*end - 1] == '\r';
    return TN_OK;
}

tn_status tn_csv_pad_rows(tn_csv_parser *parser, const tn_csv_block *block, size_t count) {
    const tn_csv_file *file = parser->file;
    const size_t width = file->column_count;
    size_t room = parser->ends[count * width - 1] - parser->starts[0] + count * width;
    TN_TRY(tn_buffer_reserve(file->ctx, &parser->padded_bytes, room));
    char *const bytes = parser->padded_bytes.data, *to = bytes;
    uint32_t *ends = parser->ends;
    for (size_t row = 0; row < count; row++, ends += width) {
        const uint32_t from = parser->starts[row], start = (uint32_t)(to - bytes);
        to = tn_copy(to, (tn_text){block->bytes + from, ends[width - 1] - from});
        size_t field = 0;
        for (; field + 1 < parser->fields[row]; field++) ends[field] += start - from;
        for (; field < width; field++) {
            ends[field] = (uint32_t)(to - bytes);
            *to++ = file->dialect.delimiter;
        }
        to[-1] = '\n';
        parser->starts[row] = start;
    }
    parser->padded.bytes = bytes;
    parser->padded.summary = (tn_csv_summary){.has_quotes = block->summary.has_quotes};
    if (!block->summary.has_odd && !parser->empties_nulls) return TN_OK;
    return tn_csv_block_index(file, &parser->padded, bytes, (size_t)(to - bytes));
}
