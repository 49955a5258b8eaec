/* help.h: the text of --help, made from the library's table of options. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include <stdio.h>

/* Of the commands among `bits`, and the options that any of them takes. */
void print_help(FILE *out, unsigned bits);

#endif
