/* commands.h: what help, the manual and the completions say of the commands and their options. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "tenon.h"

#define ALL_COMMANDS (TENON_JOIN_COMMAND | TENON_SQL_COMMAND | TENON_INDEX_COMMAND)

typedef struct {
    const char *name;
    tenon_command bit;
    tenon_query *(*new_query)(void);
    const char *arguments, *brief, *description, *example;
} command;

extern const command commands[]; /* ended by one without a name */

/* The words beside the commands, which take no options. */
#define OTHER_USAGE "--help | --version | manual | completion bash|zsh"

#define EXIT_STATUSES                                                                              \
    "0 done, 1 bad data or a failed run, 2 a wrong call, 3 a failed --validate or "                \
    "--require-match."

/* The listed options that any of `bits` takes: the next from `*index` on, or NULL. */
const tenon_option *next_option(unsigned bits, size_t *index);

/* The option that "-o" or the like stands for; NULL if there is none. */
const char *option_of_letter(char letter);
bool has_letter(const tenon_option *option); /* which is then its first */

#endif
