#include "io/csv/header.h"

#include "io/csv/candidate.h"
#include "io/csv/columns.h"
#include "io/decode/text.h"

#include <strings.h>

static tn_status index_with(tn_csv_file *file, tn_csv_block *block, char delimiter) {
    file->dialect = (tn_csv_dialect){.delimiter = delimiter, .output_delimiter = delimiter};
    return tn_csv_block_index(file, block, block->bytes, block->size);
}

/* Leaves the block indexed with the best candidate's delimiter. */
static tn_status choose(tn_csv_file *file, tn_csv_block *block, const tn_csv_options *options,
                        tn_csv_candidate *best) {
    const char *extension = strrchr(file->input.name, '.');
    const char *delimiters = options->delimiter ? (char[]){options->delimiter, '\0'}
                             : extension && strcasecmp(extension, ".tsv") == 0 ? "\t,;|"
                                                                               : ",\t;|";
    bool any_cut_short = false;
    for (const char *delimiter = delimiters; *delimiter; delimiter++) {
        bool first = delimiter == delimiters;
        if (!first && !memchr(block->bytes, *delimiter, block->size)) continue;
        TN_TRY(index_with(file, block, *delimiter));
        tn_csv_candidate found = tn_csv_consider(file, block, options);
        if (first || tn_csv_is_likelier(&found, best)) *best = found;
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
    tn_input_drop(input, tn_byte_order_mark_size((tn_text){input->head.data, input->head_size}));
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

/* Drops a line such as "sep=;", by which a spreadsheet is told the delimiter, and obeys it. Saved
 * again, it may have been quoted or padded. */
static void take_sep_line(tn_input *input, tn_csv_options *options, uint64_t *line) {
    const char *head = input->head.data;
    if (input->head_size < 7) return;
    size_t at = 4 + (*head == '"');
    if (strncasecmp(head + at - 4, "sep=", 4) != 0) return;
    const char delimiter = tn_csv_delimiter_named((char[]){head[at], '\0'});
    while (at < input->head_size && (head[at] == delimiter || head[at] == '"')) at++;
    if (!delimiter || at + 1 >= input->head_size || !tn_csv_is_line_end(head[at])) return;
    if (!options->delimiter) options->delimiter = delimiter;
    tn_input_drop(input, at + 1 + (head[at] == '\r' && head[at + 1] == '\n'));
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
                        tn_csv_candidate *best) {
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
    tn_csv_candidate best = {0};
    TN_TRY(tn_decode_text(file->ctx, &file->input, file->encoding, &file->decoding_memory));
    TN_TRY(skip_lines(file, options->skip, &block->line));
    tn_csv_options told = *options;
    take_sep_line(&file->input, &told, &block->line);
    TN_TRY(search(file, &told, block, &best));
    if (!best.header.fields) return TN_OK;
    header->line = best.header;
    const tn_csv_first_line role = tn_csv_role_of(file, options, block, &best.header);
    if (role == TN_CSV_FIRST_ROW)
        header->line.next = best.header.start;
    else
        file->header = tn_csv_fingerprint_of(
            (tn_text){block->bytes + best.header.start, best.header.end - best.header.start});
    header->findings = (tn_csv_findings){
        .delimiter = best.delimiter,
        .header_line = tn_csv_block_line(block, best.header.start),
        .drops_lines = best.header.start != best.first_start || role == TN_CSV_OTHER_NAMES,
        .doubtful_header_line =
            best.doubtful_start ? tn_csv_block_line(block, best.doubtful_start) : 0,
    };
    tn_csv_count_columns(file, options, header);
    file->data_offset = tn_min(header->line.next, file->input.head_size);
    file->data_line = tn_csv_block_line(block, header->line.next);
    return tn_csv_afford_columns(file->ctx, file->input.name, file->column_count,
                                 file->column_count * TN_COLUMN_BYTES);
}
