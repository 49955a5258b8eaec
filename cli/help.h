/* help.h: the text of --help, made from the library's table of options. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include <stdio.h>

void print_help(FILE *out);

#endif
