/* memory.h: how a session's memory is divided between its tables and a statement's operators. */
#ifndef TN_SESSION_MEMORY_H
#define TN_SESSION_MEMORY_H

#include "session/state.h"

/* The most that libpg_query allocates for each byte of a statement: that of "1,1,1,...". */
#define TN_PARSE_GROWTH 112

/* `work_mem` is 0 if only --memory bounds the operators. */
void tn_divide_memory(tn_session *session, size_t work_mem);

/* Sets the limits for a plan: its operators have what the tables leave. */
void tn_limit_statement(tn_session *session, bool adds_rows);

#endif
