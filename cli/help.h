/* help.h: the text of --help, made from the library's table of options. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "tenon.h"

#include <stdio.h>

#define ALL_COMMANDS (TENON_JOIN_COMMAND | TENON_SQL_COMMAND | TENON_INDEX_COMMAND)

/* With the options that any of `commands` takes. */
void print_help(FILE *out, unsigned commands);

/* The option that "-o" or the like stands for; NULL if there is none. */
const char *option_of_letter(char letter);

#endif
