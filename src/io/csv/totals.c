#include "io/csv/totals.h"

#include "io/csv/record.h"

static bool is_label(tn_csv_field cell) {
    static const char *const labels[] = {
        "total", "totals", "grand total", "sum",  "summe", "gesamt", "totale", "totaal",
        "summa", "Итого",  "合计",        "合計", "总计",  "総計",   "합계",
    };
    cell.text.size -= cell.text.data[cell.text.size - 1] == ':';
    for (size_t i = 0; i < TN_COUNT(labels); i++)
        if (tn_csv_field_equals(cell, tn_text_of(labels[i]), true)) return true;
    return false;
}

static tn_csv_record last_row(const tn_csv_file *file, const tn_csv_block *block) {
    for (size_t start = block->summary.whole_size; start--;) {
        if (start && tn_csv_find(tn_csv_block_marks(block), TN_CSV_ENDS, start - 1, start) == start)
            continue;
        if (!tn_csv_is_no_row(block->bytes + start, file->dialect.delimiter))
            return tn_csv_record_at(file, block, start);
    }
    return (tn_csv_record){0};
}

uint64_t tn_csv_totals_line(const tn_csv_file *file, const tn_csv_block *block) {
    const tn_csv_record row = last_row(file, block);
    for (size_t at = row.start; row.filled > 1 && at <= row.end;) {
        tn_csv_field cell = tn_csv_next_name(file, block, &row, &at);
        if (cell.text.size) return is_label(cell) ? tn_csv_block_line(block, row.start) : 0;
    }
    return 0;
}
