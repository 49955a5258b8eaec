/* functions.h: the operators and functions that are found by name and by their operands' types.
 * Each table ends with an entry that has no name. Of two that fit equally well, the first wins. */
#ifndef TN_FUNCTIONS_H
#define TN_FUNCTIONS_H

#include "expr/kernel.h"

extern const tn_function tn_arithmetic_functions[], tn_power_functions[], tn_text_functions[],
    tn_like_functions[], tn_time_functions[];

/* These take any number of operands, as text. */
extern const tn_function tn_concat_function, tn_concat_ws_function;

/* An entry's kernel, result and parameters. */
#define TN_SIGNATURE(function, to, ...)                                                            \
    .kernel = (function), .result = (to), .parameters = {__VA_ARGS__}

static inline bool tn_is_operator(const char *name) { return strchr("+-*/%^|~!<>=@#&?`", *name); }

#endif
