#include "io/csv/record.h"

tn_text tn_csv_next_field(const tn_csv_block *block, const tn_csv_record *in, size_t *at) {
    size_t end = tn_csv_find(tn_csv_block_marks(block), TN_CSV_SEPARATORS, *at, in->end);
    tn_text bytes = {block->bytes + *at, end - *at};
    *at = end + 1;
    return bytes;
}

tn_csv_field tn_csv_next_name(const tn_csv_file *file, const tn_csv_block *block,
                              const tn_csv_record *in, size_t *at) {
    tn_csv_field name =
        tn_csv_field_read(tn_csv_next_field(block, in, at), file->dialect.delimiter);
    name.text = tn_csv_trim(name.text, 0);
    return name;
}

tn_csv_record tn_csv_record_at(const tn_csv_file *file, const tn_csv_block *block, size_t at) {
    for (size_t size = block->summary.whole_size; at < size;) {
        size_t end = tn_csv_find(tn_csv_block_marks(block), TN_CSV_ENDS, at, size);
        tn_csv_record found = {.start = at, .end = end, .next = end + 1};
        at = found.next;
        if (tn_csv_is_no_row(block->bytes + found.start, file->dialect.delimiter)) continue;
        found.end -= block->bytes[end - 1] == '\r';
        for (size_t from = found.start; from <= found.end; found.fields++) {
            tn_csv_field name = tn_csv_next_name(file, block, &found, &from);
            found.filled += name.text.size > 0;
            if (name.text.size || name.quoted) found.used = found.fields + 1;
        }
        return found;
    }
    return (tn_csv_record){0};
}

tn_csv_record tn_csv_first_row_at(const tn_csv_file *file, const tn_csv_block *block, size_t at) {
    tn_csv_record row = tn_csv_record_at(file, block, at);
    return row.next < TN_CSV_FIRST_PEEK ? row : (tn_csv_record){0};
}
