/* completion.h: scripts with which shells complete a call, made from the table of options. */
#ifndef CLI_COMPLETION_H
#define CLI_COMPLETION_H

#include <stdbool.h>

/* To standard output. False if `shell` is neither "bash" nor "zsh". */
bool print_completion(const char *shell);

#endif
