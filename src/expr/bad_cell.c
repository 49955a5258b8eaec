#include "expr/bad_cell.h"

#include "expr/cells.h"
#include "value/likeness.h"

/* Each search reads a file again. */
#define MOST_SEARCHES 16

/* Moves `*origin` to the column that holds the cell. 0 if none is known to. */
static uint64_t find_cell(const tn_cell_origin **origin, tn_text cell, const char **file,
                          unsigned *searches) {
    const tn_cell_origin *here = *origin;
    if (!here->merged[0]) {
        ++*searches;
        const tn_table *table = here->table;
        *file = table->name;
        return table->find_line ? table->find_line(table, here->column, cell, file) : 0;
    }
    for (size_t i = 0; i < 2 && *searches < MOST_SEARCHES; i++) {
        const tn_cell_origin *part = here->merged[i];
        uint64_t line = find_cell(&part, cell, file, searches);
        if (!line) continue;
        *origin = part;
        return line;
    }
    return 0;
}

static const char *remedy_for(tn_text cell) {
    switch (tn_likeness_of(cell)) {
    case TN_LIKE_NULL: return "if it stands for a missing value, give it with --null or nullif()";
    case TN_LIKE_COMMA_NUMBER:
        return "it has a decimal comma, so read it with replace(replace(x, '.', ''), ',', "
               "'.')::numeric, or use ::text for its spelling";
    case TN_LIKE_GROUPED_NUMBER:
        return "drop a thousands separator as in replace(x, ',', '')::numeric, change a decimal "
               "comma with replace(x, ',', '.')::numeric, or use ::text for its spelling";
    case TN_LIKE_MARKED_NUMBER:
        return "it has a currency, percent or other sign, so drop that as in replace(x, '$', "
               "'')::numeric, or use ::text for its spelling";
    case TN_LIKE_DATE:
        return "dates are read as YYYY-MM-DD only, as day-first and month-first ones look alike, "
               "so reorder it as in concat_ws('-', split_part(x, '/', 3), split_part(x, '/', 2), "
               "split_part(x, '/', 1))::date, or use ::text for its spelling";
    default: return "use ::text for its spelling, or make it NULL with nullif() or --null";
    }
}

void tn_raise_bad_cell(tn_context *ctx, const tn_cell_origin *origin, tn_text cell,
                       const char *fault, const char *remedy) {
    if (tn_errors_are_ignored()) return; /* finding the line takes a pass over the file */
    unsigned searches = 0;
    const char *file = NULL;
    uint64_t line = find_cell(&origin, cell, &file, &searches);
    tn_phrase column = tn_name_of_origin(origin);
    tn_phrase value = tn_excerpt(cell);
    char message[TN_MESSAGE_SIZE];
    if (!remedy) remedy = remedy_for(cell);
    snprintf(message, sizeof message, "\"%s\" in column \"%s\"%s %s; %s", value.text, column.text,
             origin->merged[0] ? ", or one merged with it," : "", fault, remedy);
    if (line)
        tn_raise(ctx, false, file, line, "%s", message);
    else
        tn_raise(ctx, false, NULL, 0, "%s: %s", origin->table->name, message);
}
