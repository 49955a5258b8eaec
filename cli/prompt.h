/* prompt.h: SQL typed at a terminal, with editing and history. */
#ifndef CLI_PROMPT_H
#define CLI_PROMPT_H

#include "tenon.h"

/* Feeds lines to the query until the input ends, and has `report` tell of statements that fail.
 * Fails only if the query cannot begin. */
tenon_status converse(tenon_query *query, void (*report)(const tenon_query *query));

#endif
