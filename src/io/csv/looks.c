#include "io/csv/looks.h"

#include "value/digits.h"
#include "value/likeness.h"

#include <ctype.h>

#define ROWS_COMPARED 100
#define COLUMNS_COMPARED 64

bool tn_csv_fits_under(const tn_csv_record *header, const tn_csv_record *row) {
    return row->fields == header->fields ||
           (row->fields == header->fields + 1 && row->used <= header->used) ||
           (row->fields == header->fields - 1 && row->fields == header->used);
}

static bool is_figure(tn_text cell) {
    size_t sign = cell.size > 1 && (*cell.data == '-' || *cell.data == '+' || *cell.data == '$');
    return cell.size && isdigit((unsigned char)cell.data[sign]);
}

static bool is_word(tn_text cell) {
    return !is_figure(cell) && tn_likeness_of(cell) == TN_LIKE_TEXT;
}

static bool is_year(tn_text cell) {
    return cell.size == 4 && (!memcmp(cell.data, "19", 2) || !memcmp(cell.data, "20", 2)) &&
           tn_take_digits(&cell).size == 4;
}

bool tn_csv_holds_only_names(const tn_csv_file *file, const tn_csv_block *block,
                             const tn_csv_record *line) {
    size_t years = 0;
    for (size_t at = line->start, column = 0; column < line->used; column++) {
        tn_text name = tn_csv_next_name(file, block, line, &at).text;
        if (is_year(name))
            years++;
        else if (name.size ? is_figure(name) : column > 0)
            return false;
    }
    return years != 1; /* a lone one is likelier a value */
}

/* Which of the `among` columns have a cell that passes the test, with a bit for each. */
static uint64_t columns_where(const tn_csv_file *file, const tn_csv_block *block,
                              const tn_csv_record *line, uint64_t among, bool (*test)(tn_text)) {
    uint64_t found = 0;
    for (size_t at = line->start, i = 0; i < tn_min(line->used, COLUMNS_COMPARED); i++) {
        tn_text cell = tn_csv_next_name(file, block, line, &at).text;
        if (among >> i & 1) found |= (uint64_t)test(cell) << i;
    }
    return found;
}

bool tn_csv_heads_figures(const tn_csv_file *file, const tn_csv_block *block,
                          const tn_csv_record *line) {
    uint64_t columns = columns_where(file, block, line, UINT64_MAX, is_word), once = 0, twice = 0;
    tn_csv_record row = tn_csv_first_row_at(file, block, line->next);
    for (int seen = 0; columns && row.fields && seen < ROWS_COMPARED; seen++) {
        uint64_t figures = columns_where(file, block, &row, columns, is_figure);
        columns &= ~columns_where(file, block, &row, columns & ~figures, is_word);
        twice |= once & figures;
        once |= figures;
        row = tn_csv_first_row_at(file, block, row.next);
    }
    return columns & twice;
}

bool tn_csv_stands_apart(const tn_csv_file *file, const tn_csv_block *block,
                         const tn_csv_record *above, const tn_csv_record *line) {
    return line->start != above->next &&
           tn_csv_record_at(file, block, line->next).start == line->next;
}

size_t tn_csv_count_bare_delimiters(const tn_csv_block *block, const tn_csv_record *line) {
    size_t count = 0;
    for (size_t at = line->start, field = 1; field < line->fields; field++) {
        tn_text before = tn_csv_next_field(block, line, &at);
        count += before.size && !strchr(",;|", before.data[before.size - 1]) &&
                 !strchr(",;| \t", block->bytes[at]);
    }
    return count;
}
