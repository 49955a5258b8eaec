/* manual.h: the page tenon(1), made from the library's table of options. */
#ifndef CLI_MANUAL_H
#define CLI_MANUAL_H

/* To standard output, in the man macros. */
void print_manual(void);

#endif
