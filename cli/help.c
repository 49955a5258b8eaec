#include "help.h"

#include "commands.h"

#include <string.h>

#define HELP_COLUMN 26
#define LINE_WIDTH 80
#define QUERIES (TENON_JOIN_COMMAND | TENON_SQL_COMMAND)

/* Goes on from `column`, and starts further lines at `margin`. */
static void print_wrapped(FILE *out, int column, int margin, const char *text) {
    for (; *text; column = 0) {
        int start = column > margin ? column : margin, size = (int)strlen(text);
        if (size > LINE_WIDTH - start)
            for (size = LINE_WIDTH - start; text[size] != ' ';) size--;
        fprintf(out, "%*s%.*s\n", start - column, "", size, text);
        text += size + (text[size] == ' ');
    }
}

static void print_option(FILE *out, const tenon_option *option) {
    int column = fprintf(out, "  ");
    if (has_letter(option)) column += fprintf(out, "-%c, ", *option->name);
    column += fprintf(out, "--%s", option->name);
    if (option->value) column += fprintf(out, " %s", option->value);
    if (column + 2 > HELP_COLUMN) {
        fputc('\n', out);
        column = 0;
    }
    print_wrapped(out, column, HELP_COLUMN, option->help);
}

static void print_options(FILE *out, unsigned bits) {
    const char *group = "";
    const tenon_option *option;
    for (size_t i = 0; (option = next_option(bits, &i));) {
        if (strcmp(option->group, group) != 0) {
            bool is_own = bits == ALL_COMMANDS && (option->commands & QUERIES) != QUERIES;
            fprintf(out, "\n%s%s:\n", option->group,
                    !is_own                                 ? ""
                    : option->commands == TENON_SQL_COMMAND ? ", for sql"
                                                            : ", for join");
        }
        group = option->group;
        print_option(out, option);
    }
}

void print_help(FILE *out, unsigned bits) {
    for (const command *one = commands; one->name; one++)
        fprintf(out, "%-6s tenon %s %s [options]\n", one == commands ? "Usage:" : "", one->name,
                one->arguments);
    fputs("       tenon " OTHER_USAGE "\n", out);
    for (const command *one = commands; one->name; one++) {
        if (!(one->bit & bits)) continue;
        print_wrapped(out, fprintf(out, "\n%s ", one->name) - 1, 0, one->description);
        fprintf(out, "\n  tenon %s %s\n", one->name, one->example);
    }
    print_options(out, bits);
    fputc('\n', out);
    print_wrapped(out, 0, 0, "Exit status: " EXIT_STATUSES);
}
