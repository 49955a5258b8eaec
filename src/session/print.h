/* print.h: plain text for standard output, such as a plan. It is written whole, or not at all. */
#ifndef TN_SESSION_PRINT_H
#define TN_SESSION_PRINT_H

#include "base/context.h"

/* TN_STOP if the reader has gone. */
TN_CHECKED tn_status tn_print(tn_context *ctx, tn_status (*compose)(FILE *out, void *argument),
                              void *argument);

#endif
