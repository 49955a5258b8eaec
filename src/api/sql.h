/* sql.h: carries out a request for SQL: opens a session, and gives it the statements. */
#ifndef TN_API_SQL_H
#define TN_API_SQL_H

#include "api/request.h"
#include "session/script.h"

/* As tenon_feed and tenon_run. */
TN_CHECKED tn_status tn_sql_feed(tn_context *ctx, const tn_request *request, tn_script *script,
                                 const char *text, char **plan_text);
TN_CHECKED tn_status tn_sql_run(tn_context *ctx, const tn_request *request, tn_script *script,
                                char **plan_text);

/* A zeroed script has not begun, and is safe to close. */
void tn_sql_close(tn_script *script);

#endif
