/* session.h: runs SQL statements one after another, and keeps the tables that they make. */
#ifndef TN_SESSION_H
#define TN_SESSION_H

#include "io/arrow/input.h"
#include "io/csv/reader.h"
#include "write/format.h"

#define TN_MIN_SQL_MEMORY (32 * TN_MIB)

/* Resident, but outside the budget: libpg_query's code and tables, and a short statement's parse.
 */
#define TN_PARSER_BYTES (2 * TN_MIB)

static inline void tn_leave_room_for_parser(tn_limits *limits) {
    limits->allocations -= TN_PARSER_BYTES;
    limits->work_mem = tn_min(limits->work_mem, tn_spare_memory(limits));
}

typedef struct tn_named_file tn_named_file;
struct tn_named_file {
    const tn_named_file *next;
    const char *name, *path;
    tn_arrow_input *stream; /* if not NULL, in place of the file */
};

/* What these point to outlives the session. */
typedef struct {
    tn_resources resources;
    tn_csv_options reading; /* of every text file, unless read_csv says otherwise */
    const tn_named_file *files;
    const char *output; /* of queries; NULL for standard output */
    tn_format format;
    bool explain, analyze; /* every query, into `*plan_text` */
    char **plan_text;
} tn_session_options;

typedef struct tn_session tn_session;

/* Sets the context's limits. NULL if memory ran out. */
tn_session *tn_session_new(tn_context *ctx, const tn_session_options *options);
void tn_session_free(tn_session *session);

/* Runs one statement, or one command that starts with a backslash. TN_STOP if no more are wanted.
 * On failure `*error_at` is the byte that is at fault, or SIZE_MAX, and no table has changed. */
TN_CHECKED tn_status tn_session_execute(tn_session *session, tn_text text, size_t *error_at);

/* Keeps statements from reading this descriptor's file, as they themselves come from it. */
TN_CHECKED tn_status tn_session_reserve_input(tn_session *session, int fd);

/* After the last statement: puts the output file in its place. */
TN_CHECKED tn_status tn_session_commit(tn_session *session);

#endif
