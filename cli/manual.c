#include "manual.h"

#include "commands.h"

#include <stdio.h>
#include <string.h>

/* Hyphens and quotes stay as they are typed, so that they can be searched for and copied. */
static void print_text(const char *text) {
    for (; *text; text++)
        if (*text == '-')
            fputs("\\-", stdout);
        else if (*text == '\'')
            fputs("\\(aq", stdout);
        else if (*text == '\\')
            fputs("\\e", stdout);
        else if (*text == '|')
            fputs("|\\:", stdout);
        else
            putchar(*text);
}

/* `before` and `after` are markup. */
static void print_between(const char *before, const char *text, const char *after) {
    fputs(before, stdout);
    print_text(text);
    fputs(after, stdout);
}

static void print_commands(void) {
    puts(".SH SYNOPSIS");
    for (const command *one = commands; one->name; one++) {
        print_between("\\fBtenon ", one->name, "\\fR ");
        print_between("", one->arguments, " [options]\n.br\n");
    }
    print_between("\\fBtenon\\fR ", OTHER_USAGE, "\n.SH DESCRIPTION\n");
    for (const command *one = commands; one->name; one++) {
        print_between("\\fBtenon ", one->name, "\\fR\n");
        print_between("", one->description, "\n.PP\n");
    }
    puts("Keys match when they are spelled the same, cells come out as they went in, and the rows\n"
         "are in the order of the left input.\n"
         "What does not fit into memory is spilled to temporary files.\n"
         ".PP\n"
         "\\fBtenon manual\\fR prints the source of this page, and \\fBtenon completion\\fR a "
         "script for a shell.");
}

static void print_option(const tenon_option *option) {
    puts(".TP");
    if (has_letter(option)) printf("\\fB\\-%c\\fR, ", *option->name);
    print_between("\\fB\\-\\-", option->name, "\\fR");
    if (option->value) print_between(" \\fI", option->value, "\\fR");
    print_between("\n\\&", option->help, "\n");
    if (option->commands == ALL_COMMANDS) return;
    const char *separator = "(";
    for (const command *one = commands; one->name; one++) {
        if (!(option->commands & one->bit)) continue;
        printf("%s%s", separator, one->name);
        separator = ", ";
    }
    puts(")");
}

static void print_options(void) {
    puts(".SH OPTIONS\nAn option that not every command takes is followed by those that do.");
    const char *group = "";
    const tenon_option *option;
    for (size_t i = 0; (option = next_option(ALL_COMMANDS, &i)); group = option->group) {
        if (strcmp(option->group, group) != 0) print_between(".SS ", option->group, "\n");
        print_option(option);
    }
}

void print_manual(void) {
    printf(".TH TENON 1 \"\" \"tenon %s\" \"User Commands\"\n.nh\n.ad l\n", tenon_version());
    puts(".SH NAME\ntenon \\- join tables of any size within a memory budget");
    print_commands();
    print_options();
    print_between(".SH EXIT STATUS\n", EXIT_STATUSES, "\n");
    puts(".SH ENVIRONMENT\n"
         ".TP\n.B TMPDIR\nWhere to spill, unless \\fB\\-\\-temp\\-dir\\fR is given.\n"
         ".TP\n.B NO_COLOR\nIf it is not empty, a table has no bold or faint text.\n"
         ".SH EXAMPLES\n.nf");
    for (const command *one = commands; one->name; one++) {
        printf("tenon %s ", one->name);
        print_between("", one->example, "\n");
    }
    puts(".fi\n.SH SEE ALSO\n.BR join (1),\n.BR psql (1)\n.PP\n"
         "The full manual is installed in share/doc/tenon.");
}
