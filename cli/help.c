#include "help.h"

#include <string.h>

#define HELP_COLUMN 26
#define LINE_WIDTH 80
#define QUERIES (TENON_JOIN_COMMAND | TENON_SQL_COMMAND)

static void print_wrapped(FILE *out, int column, const char *text) {
    if (column + 2 > HELP_COLUMN) {
        fputc('\n', out);
        column = 0;
    }
    for (; *text; column = 0) {
        int size = (int)strlen(text);
        if (size > LINE_WIDTH - HELP_COLUMN)
            for (size = LINE_WIDTH - HELP_COLUMN; text[size] != ' ';) size--;
        fprintf(out, "%*s%.*s\n", HELP_COLUMN - column, "", size, text);
        text += size + (text[size] == ' ');
    }
}

const char *option_of_letter(char letter) {
    return letter == 'o' ? "output" : letter == 'f' ? "file" : letter == 't' ? "table" : NULL;
}

static void print_option(FILE *out, const tenon_option *option) {
    const char *abbreviated = option_of_letter(*option->name);
    int column = fprintf(out, "  ");
    if (abbreviated && strcmp(abbreviated, option->name) == 0)
        column += fprintf(out, "-%c, ", *option->name);
    column += fprintf(out, "--%s %s", option->name, option->value ? option->value : "");
    print_wrapped(out, column, option->help);
}

static void print_options(FILE *out, unsigned commands) {
    const char *group = "";
    const tenon_option *option;
    for (size_t i = 0; (option = tenon_option_at(i)); i++) {
        if (!option->group || !(option->commands & commands)) continue;
        if (strcmp(option->group, group) != 0) {
            bool is_own = commands == ALL_COMMANDS && (option->commands & QUERIES) != QUERIES;
            fprintf(out, "\n%s%s:\n", option->group,
                    !is_own                                 ? ""
                    : option->commands == TENON_SQL_COMMAND ? ", for sql"
                                                            : ", for join");
        }
        group = option->group;
        print_option(out, option);
    }
}

void print_help(FILE *out, unsigned commands) {
    fputs("Usage: tenon join LEFT RIGHT [MORE...] [options]\n"
          "       tenon sql [QUERY] [-f SCRIPT] [-t NAME=PATH]... [options]\n"
          "       tenon index FILE --on COLUMNS [options]\n"
          "       tenon --help | --version\n"
          "\n"
          "join joins two CSV or TSV files of any size. An input is a path, a pipe, or -\n"
          "for standard input. For example:\n"
          "\n"
          "  tenon join orders.csv customers.csv --on customer --left -o out.csv\n"
          "\n"
          "sql runs PostgreSQL's dialect on such files; without QUERY or SCRIPT, from\n"
          "standard input or a prompt. For example:\n"
          "\n"
          "  tenon sql \"select customer, count(*) from 'orders.csv' group by 1\"\n"
          "\n"
          "index writes a B+ tree beside FILE. A join of a few rows with FILE on those\n"
          "columns, or on the first of them, then reads only the rows that match.\n",
          out);
    print_options(out, commands);
    fputs("\nExit status: 0 done, 1 bad data or a failed run, 2 a wrong call.\n", out);
}
