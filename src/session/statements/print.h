/* print.h: plain text for standard output, such as a plan. It is written whole, or not at all. */
#ifndef TN_SESSION_PRINT_H
#define TN_SESSION_PRINT_H

#include "session/state.h"

/* TN_STOP if the reader has gone. */
TN_CHECKED tn_status tn_print(tn_session *session, const char *title,
                              tn_status (*compose)(FILE *out, void *argument), void *argument);

#endif
