/* commands.c: \q, and \d in psql's layout. */
#include "session/files.h"
#include "session/statements.h"
#include "session/statements/print.h"
#include "write/glyphs.h"

#include <ctype.h>
#include <stdlib.h>

#define GRID_COLUMNS 3

typedef struct {
    const char *cells[GRID_COLUMNS];
} grid_row;

typedef struct {
    tn_session *session;
    const char *name;
} description;

/* Escapes a name, which may come from a file, and returns its width. `out` may be NULL. */
static size_t show(FILE *out, const char *name) {
    const tn_csv_field cell = {.text = tn_text_of(name)};
    return out ? tn_show_cell(out, cell, SIZE_MAX) : tn_shown_width(cell);
}

static void show_between(FILE *out, const char *before, const char *name, const char *after) {
    fputs(before, out);
    show(out, name);
    fputs(after, out);
}

static void print_row(FILE *out, const grid_row *row, const size_t *widths) {
    const char *const *cells = row->cells;
    for (size_t i = 0; i + 1 < GRID_COLUMNS; i++) {
        fputc(' ', out);
        fprintf(out, "%*s |", (int)(widths[i] - show(out, cells[i])), "");
    }
    show_between(out, *cells[GRID_COLUMNS - 1] ? " " : "", cells[GRID_COLUMNS - 1], "\n");
}

static void print_grid(FILE *out, grid_row heading, const grid_row *rows, size_t count) {
    size_t widths[GRID_COLUMNS];
    for (size_t i = 0; i < GRID_COLUMNS; i++) {
        widths[i] = show(NULL, heading.cells[i]);
        for (size_t row = 0; row < count; row++)
            widths[i] = tn_max(widths[i], show(NULL, rows[row].cells[i]));
    }
    print_row(out, &heading, widths);
    for (size_t i = 0; i < GRID_COLUMNS; i++) {
        for (size_t dash = 0; dash < widths[i] + 2; dash++) fputc('-', out);
        fputc(i + 1 < GRID_COLUMNS ? '+' : '\n', out);
    }
    for (size_t row = 0; row < count; row++) print_row(out, &rows[row], widths);
}

static int by_name(const void *a, const void *b) {
    return strcmp(*((const grid_row *)a)->cells, *((const grid_row *)b)->cells);
}

static tn_status list_tables(FILE *out, void *argument) {
    tn_session *session = argument;
    size_t count = 0;
    for (const tn_entry *entry = session->entries; entry; entry = entry->next) count++;
    for (const tn_named_file *file = session->options.files; file; file = file->next) count++;
    grid_row *rows = TN_STATEMENT_NEW(session, grid_row, count), *row = rows;
    if (!rows) return TN_FAILED;
    for (const tn_entry *entry = session->entries; entry; entry = entry->next)
        *row++ = (grid_row){{entry->table->name, "table", ""}};
    for (const tn_named_file *file = session->options.files; file; file = file->next)
        *row++ = (grid_row){{file->name, file->stream ? "stream" : "file", file->path}};
    qsort(rows, count, sizeof *rows, by_name);
    fputs("List of relations\n", out);
    print_grid(out, (grid_row){{"Name", "Type", "Path"}}, rows, count);
    return TN_OK;
}

static const char *type_name(tn_context *ctx, tn_source_table source, size_t column) {
    static const char *const patterns[] = {
        [TN_CELLS_TEXT] = "text",
        [TN_CELLS_NUMBERS] = "text (numbers)",
        [TN_CELLS_TIMES] = "text (dates or timestamps)",
        [TN_CELLS_MOSTLY_NUMBERS] = "text (mostly numbers)",
        [TN_CELLS_MOSTLY_TIMES] = "text (mostly dates or timestamps)",
    };
    tn_sql_type type;
    if (source.types)
        type = source.types[column];
    else if (tn_column_type(ctx, source.table, column, &type) != TN_OK)
        return NULL;
    return type.kind == TN_SQL_CELL && type.origin ? patterns[type.origin->pattern]
                                                   : tn_sql_type_name(ctx, type);
}

static void print_indexes(FILE *out, const tn_entry *entry) {
    static const char *const kinds[] = {
        [TN_PLAIN_INDEX] = "",
        [TN_UNIQUE_INDEX] = "UNIQUE, ",
        [TN_UNIQUE_CONSTRAINT] = "UNIQUE CONSTRAINT, ",
        [TN_PRIMARY_KEY] = "PRIMARY KEY, ",
    };
    if (entry->indexes) fputs("Indexes:\n", out);
    for (const tn_declared_index *index = entry->indexes; index; index = index->next) {
        show_between(out, "    \"", index->name, "\" ");
        fprintf(out, "%sbtree (", kinds[index->kind]);
        for (size_t i = 0; i < index->columns.count; i++)
            show_between(out, i ? ", " : "", entry->table->columns[index->columns.items[i]].name,
                         "");
        fputs(")\n", out);
    }
}

static tn_status describe_table(FILE *out, void *argument) {
    const description *self = argument;
    tn_session *session = self->session;
    const tn_entry *entry = tn_find_entry(session, self->name);
    tn_source_table source;
    TN_TRY(tn_open_named(&session->catalog, self->name, &source));
    const tn_table *table = source.table;
    grid_row *rows = TN_STATEMENT_NEW(session, grid_row, table->column_count);
    if (!rows) return TN_FAILED;
    for (size_t i = 0; i < table->column_count; i++) {
        const char *type = type_name(session->ctx, source, i);
        if (!type) return TN_FAILED;
        rows[i] = (grid_row){
            {table->columns[i].name, type, entry && entry->not_null[i] ? "not null" : ""}};
    }
    show_between(out, entry ? "Table \"" : "File \"", table->name, "\"\n");
    print_grid(out, (grid_row){{"Column", "Type", "Nullable"}}, rows, table->column_count);
    if (entry) print_indexes(out, entry);
    return TN_OK;
}

tn_status tn_run_command(tn_session *session, tn_text command) {
    while (command.data[command.size - 1] == ';' ||
           isspace((unsigned char)command.data[command.size - 1]))
        command.size--;
    char *word = tn_arena_string(session->ctx, &session->ctx->arena, command);
    if (!word) return TN_FAILED;
    char *end = word + strcspn(word, " \t"), *name = end + strspn(end, " \t");
    bool has_name = *name != '\0';
    *end = '\0';
    if (strcmp(word, "\\q") == 0 && !has_name) return TN_STOP;
    if (strcmp(word, "\\d") != 0)
        return tn_fail_here(session, 0,
                            "the command %.*s is not supported; \\d, \\d NAME and \\q are",
                            (int)tn_min(command.size, 100), command.data);
    if (!has_name) return tn_print(session, "text", list_tables, session);
    tn_fold_name(name);
    return tn_placed(session, (int)(name - word),
                     tn_print(session, "text", describe_table, &(description){session, name}));
}
