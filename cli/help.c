#include "help.h"

#include "tenon.h"

#include <string.h>

#define HELP_COLUMN 26
#define LINE_WIDTH 80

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

void print_help(FILE *out) {
    fputs("Usage: tenon join LEFT RIGHT [options]\n"
          "       tenon --help | --version\n"
          "\n"
          "Joins two CSV or TSV files of any size. An input is a path, a pipe, or - for\n"
          "standard input. For example:\n"
          "\n"
          "  tenon join orders.csv customers.csv --on customer --left -o out.csv\n",
          out);
    const char *group = "";
    const tenon_option *option;
    for (size_t i = 0; (option = tenon_option_at(i)); i++) {
        if (!option->group) continue;
        if (strcmp(option->group, group) != 0) fprintf(out, "\n%s:\n", option->group);
        group = option->group;
        int column = fprintf(out, "  %s--%s %s", strcmp(option->name, "output") == 0 ? "-o, " : "",
                             option->name, option->value ? option->value : "");
        print_wrapped(out, column, option->help);
    }
    fputs("\nExit status: 0 done, 1 bad data or a failed run, 2 a wrong call.\n", out);
}
