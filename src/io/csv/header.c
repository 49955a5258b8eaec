#include "io/csv/header.h"

#include "io/csv/columns.h"
#include "io/decode/text.h"

#include <ctype.h>
#include <strings.h>

#define RECORDS_SEARCHED 100
#define LINES_OF_DETAILS 20
#define LEAST_ROWS_UNDER_TITLE 2

/* The header as it would be with one delimiter. */
typedef struct {
    char delimiter;
    tn_csv_record header; /* without fields if there is no whole record */
    bool has_keys;
    bool agrees;           /* the record after it has as many fields */
    bool under_title;      /* found without keys */
    bool cut_short;        /* the search ran out of records, so more of them may change it */
    size_t first_start;    /* of the first record, which may be a title */
    size_t doubtful_start; /* if not 0, the start of a later record that may be the header */
} candidate;

static bool holds_keys(const tn_csv_file *file, const tn_csv_block *block,
                       const tn_csv_record *line, const tn_csv_options *options) {
    for (size_t key = 0; key < options->key_count; key++) {
        bool held = false;
        for (size_t at = line->start; !held && at <= line->end;)
            held = tn_csv_field_equals(tn_csv_next_name(file, block, line, &at),
                                       tn_text_of(options->keys[key]), true);
        if (!held) return false;
    }
    return true;
}

static bool holds_only_names(const tn_csv_file *file, const tn_csv_block *block,
                             const tn_csv_record *line) {
    for (size_t at = line->start; at <= line->end;) {
        tn_text name = tn_csv_next_name(file, block, line, &at).text;
        if (!name.size || isdigit((unsigned char)*name.data)) return false;
    }
    return true;
}

/* One of two cells may be a header that lacks a name, unless a blank row sets it apart. */
static bool may_be_title(const tn_csv_file *file, const tn_csv_block *block, tn_csv_record line) {
    if (line.filled != 1 || line.fields != 2) return line.filled == 1;
    for (int seen = 0; line.fields && seen < RECORDS_SEARCHED; seen++) {
        tn_csv_record next = tn_csv_record_at(file, block, line.next);
        if (next.filled > 1)
            return next.start != line.next &&
                   tn_csv_record_at(file, block, next.next).start == next.next;
        line = next;
    }
    return false;
}

/* Beyond doubt, a title has a single cell to a line, and stands above several names and rows that
 * all agree with them; or most, if irregular rows are expected. */
static void pass_over_title(const tn_csv_file *file, const tn_csv_block *block, candidate *found) {
    tn_csv_record header = found->header;
    for (int seen = 0; may_be_title(file, block, header) && seen < RECORDS_SEARCHED; seen++)
        header = tn_csv_record_at(file, block, header.next);
    found->cut_short |= !header.fields;
    if (header.start == found->header.start || header.fields < 2 ||
        !holds_only_names(file, block, &header))
        return;
    int rows = 0, odd_rows = 0;
    for (tn_csv_record row = tn_csv_record_at(file, block, header.next);
         row.fields && rows + odd_rows < RECORDS_SEARCHED;
         row = tn_csv_record_at(file, block, row.next))
        row.fields == header.fields ? rows++ : odd_rows++;
    if (odd_rows > (file->is_ragged || file->keeps_rejects ? rows : 0)) return;
    found->cut_short |= rows + odd_rows < RECORDS_SEARCHED;
    found->under_title = rows >= LEAST_ROWS_UNDER_TITLE;
    if (found->under_title) found->header = header;
}

/* The start of a line of names soon after `header` that makes it look like a title, or 0. */
static size_t likelier_header(const tn_csv_file *file, const tn_csv_block *block,
                              tn_csv_record header) {
    tn_csv_record line = tn_csv_record_at(file, block, header.next);
    for (int seen = 0; line.fields && seen < LINES_OF_DETAILS; seen++) {
        tn_csv_record next = tn_csv_record_at(file, block, line.next);
        if (line.filled > header.filled) {
            bool is_wider = line.fields > header.fields || line.filled > 2 * header.filled;
            return is_wider && next.fields == line.fields && holds_only_names(file, block, &line)
                       ? line.start
                       : 0;
        }
        line = next;
    }
    return 0;
}

static candidate consider(const tn_csv_file *file, const tn_csv_block *block,
                          const tn_csv_options *options) {
    tn_csv_record line = tn_csv_record_at(file, block, 0);
    candidate found = {
        .delimiter = file->dialect.delimiter, .header = line, .first_start = line.start};
    const size_t given = options->given_names.count;
    size_t most_filled_above = 0;
    for (int seen = 0; line.fields && seen < RECORDS_SEARCHED; seen++) {
        if (options->no_header || given) {
            found.has_keys = !given || (line.filled <= given && given <= line.fields);
            break;
        }
        if (holds_keys(file, block, &line, options)) {
            found.has_keys = seen == 0 || line.filled > most_filled_above;
            if (found.has_keys) found.header = line;
            if (!found.has_keys) found.doubtful_start = line.start;
            break;
        }
        most_filled_above = tn_max(most_filled_above, line.filled);
        line = tn_csv_record_at(file, block, line.next);
    }
    found.cut_short = !line.fields;
    if (options->finds_title && !options->no_header && !given) {
        pass_over_title(file, block, &found);
        found.doubtful_start = likelier_header(file, block, found.header);
    }
    size_t next_fields = tn_csv_record_at(file, block, found.header.next).fields;
    found.agrees = found.header.fields > 1 && (!next_fields || next_fields == found.header.fields);
    return found;
}

static bool is_better(const candidate *a, const candidate *b) {
    if (a->under_title != b->under_title) return a->under_title ? !b->agrees : a->agrees;
    if (a->has_keys != b->has_keys) return a->has_keys;
    if (a->has_keys && a->header.start != b->header.start) return a->header.start < b->header.start;
    if (a->agrees != b->agrees) return a->agrees;
    return a->header.fields > b->header.fields;
}

static tn_status index_with(tn_csv_file *file, tn_csv_block *block, char delimiter) {
    file->dialect = (tn_csv_dialect){.delimiter = delimiter, .output_delimiter = delimiter};
    return tn_csv_block_index(file, block, block->bytes, block->size);
}

/* Leaves the block indexed with the best candidate's delimiter. */
static tn_status choose(tn_csv_file *file, tn_csv_block *block, const tn_csv_options *options,
                        candidate *best) {
    const char *extension = strrchr(file->input.name, '.');
    const char *delimiters = options->delimiter ? (char[]){options->delimiter, '\0'}
                             : extension && strcasecmp(extension, ".tsv") == 0 ? "\t,;|"
                                                                               : ",\t;|";
    bool any_cut_short = false;
    for (const char *delimiter = delimiters; *delimiter; delimiter++) {
        bool first = delimiter == delimiters;
        if (!first && !memchr(block->bytes, *delimiter, block->size)) continue;
        TN_TRY(index_with(file, block, *delimiter));
        candidate found = consider(file, block, options);
        if (first || is_better(&found, best)) *best = found;
        any_cut_short |= found.cut_short;
    }
    best->cut_short |= any_cut_short && !(best->has_keys && best->agrees);
    return file->dialect.delimiter == best->delimiter ? TN_OK
                                                      : index_with(file, block, best->delimiter);
}

/* Drops a byte-order mark and the lines to skip, which may be of any size. Counts them in `*line`.
 */
static tn_status skip_lines(tn_csv_file *file, size_t skip, uint64_t *line) {
    tn_input *input = &file->input;
    TN_TRY(tn_input_peek(file->ctx, input, TN_CSV_FIRST_PEEK));
    if (input->head_size >= 3 && memcmp(input->head.data, "\xef\xbb\xbf", 3) == 0)
        tn_input_drop(input, 3);
    for (*line = 1; *line <= skip && input->head_size;) {
        const char *head = input->head.data;
        size_t at = 0, size = input->head_size;
        size_t known = size - !input->head_is_all; /* a last CR may have an LF after it */
        for (; *line <= skip && at < known; at++)
            *line +=
                head[at] == '\n' || (head[at] == '\r' && at + 1 < size && head[at + 1] != '\n');
        tn_input_drop(input, at);
        TN_TRY(tn_input_peek(file->ctx, input, TN_CSV_FIRST_PEEK));
    }
    return TN_OK;
}

/* Drops a line such as "sep=;", by which a spreadsheet is told the delimiter, and obeys it. */
static void take_sep_line(tn_input *input, tn_csv_options *options, uint64_t *line) {
    const char *head = input->head.data;
    if (input->head_size < 7 || strncasecmp(head, "sep=", 4) != 0 ||
        !tn_csv_delimiter_named((char[]){head[4], '\0'}) || !tn_csv_is_line_end(head[5]))
        return;
    if (!options->delimiter) options->delimiter = head[4];
    tn_input_drop(input, 6 + (head[5] == '\r' && head[6] == '\n'));
    ++*line;
}

static tn_status fail_without_header(const tn_csv_file *file, const tn_csv_options *options,
                                     const tn_csv_block *block) {
    uint64_t line = tn_csv_block_line(block, block->summary.whole_size);
    if (!file->input.head_is_all)
        return tn_csv_fail_too_long(file, line, block->summary.ends_in_quotes);
    if (block->summary.ends_in_quotes) return tn_csv_fail_unclosed(file, line);
    if (options->is_one_of_many) return TN_OK;
    return tn_fail(
        file->ctx, "%s: the file is empty%s, so it has no %s; %s", file->input.name,
        options->skip ? " after the skipped lines" : "", options->no_header ? "columns" : "header",
        options->skip ? "give a lower --skip" : "a table without rows still needs a line of names");
}

/* Peeks further until more could not change the choice, or the head is as long as a record may be.
 */
static tn_status search(tn_csv_file *file, const tn_csv_options *options, tn_csv_block *block,
                        candidate *best) {
    const tn_limits *limits = &file->ctx->limits;
    tn_input *input = &file->input;
    /* More of a stream is read ahead, so that a small one is known to be small. */
    bool reads_ahead = !input->seekable && !options->is_one_of_many;
    for (size_t size = reads_ahead ? tn_min(limits->memory / 64, TN_MIB) : TN_CSV_FIRST_PEEK;;) {
        TN_TRY(tn_input_peek(file->ctx, input, size));
        block->bytes = input->head.data;
        block->size = input->head_size;
        if (input->head_is_all) block->bytes[block->size++] = '\n';
        TN_TRY(choose(file, block, options, best));
        size_t blank = best->header.fields ? best->first_start : block->summary.whole_size;
        if (blank && (best->header.fields || !input->head_is_all)) {
            block->line = tn_csv_block_line(block, blank);
            tn_input_drop(input, blank);
            continue;
        }
        if (input->head_is_all || size >= limits->record_size)
            return best->header.fields ? TN_OK : fail_without_header(file, options, block);
        if (!best->cut_short && tn_csv_record_at(file, block, best->header.next).fields)
            return TN_OK;
        size = tn_min(2 * size, limits->record_size);
    }
}

tn_status tn_csv_find_header(tn_csv_file *file, const tn_csv_options *options,
                             tn_csv_header *header) {
    tn_csv_block *block = &header->block;
    candidate best = {0};
    TN_TRY(tn_decode_text(file->ctx, &file->input, file->encoding, &file->decoding_memory));
    TN_TRY(skip_lines(file, options->skip, &block->line));
    tn_csv_options told = *options;
    take_sep_line(&file->input, &told, &block->line);
    TN_TRY(search(file, &told, block, &best));
    if (!best.header.fields) return TN_OK;
    header->line = best.header;
    if (!tn_csv_is_header(file, options, block, &best.header))
        header->line.next = best.header.start;
    header->findings = (tn_csv_findings){
        .delimiter = best.delimiter,
        .header_line = tn_csv_block_line(block, best.header.start),
        .has_title = best.header.start != best.first_start,
        .doubtful_header_line =
            best.doubtful_start ? tn_csv_block_line(block, best.doubtful_start) : 0,
    };
    uint64_t likelier = header->findings.doubtful_header_line;
    if (likelier && options->finds_title && !options->is_one_of_many)
        tn_remark(file->ctx,
                  "%s: line %" PRIu64 " is taken as the header; if it is line %" PRIu64
                  ", give --skip %" PRIu64,
                  file->input.name, header->findings.header_line, likelier, likelier - 1);
    tn_csv_count_columns(file, options, header);
    file->data_offset = tn_min(header->line.next, file->input.head_size);
    file->data_line = tn_csv_block_line(block, header->line.next);
    return tn_csv_afford_columns(file->ctx, file->input.name, file->column_count,
                                 file->column_count * TN_COLUMN_BYTES);
}
