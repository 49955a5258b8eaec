/* files.h: the tables that a statement reads. A file is opened for each use, and stays open until
 * the statement ends. */
#ifndef TN_SESSION_FILES_H
#define TN_SESSION_FILES_H

#include "session/state.h"

/* The methods of the session's catalog. */
tn_status tn_open_named(tn_catalog *catalog, const char *name, tn_source_table *table);
tn_status tn_open_file(tn_catalog *catalog, const char *path, const tn_named_argument *arguments,
                       size_t count, tn_source_table *table);

/* Comes before `path` is opened. Fails if it is a pipe that has been read before. */
TN_CHECKED tn_status tn_spend_input(tn_session *session, const char *path);

tn_status tn_keep_rows(tn_catalog *catalog, const char *name, tn_bound_query query,
                       tn_source_table *table);
tn_status tn_fill_kept(tn_catalog *catalog, const tn_relation *reader);

void tn_close_files(tn_session *session);

#endif
