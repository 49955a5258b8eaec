/* query.h: what stands behind the handle of tenon.h. */
#ifndef TN_QUERY_H
#define TN_QUERY_H

#include "api/sql.h"
#include "base/text.h"

struct tenon_query {
    atomic_uint holders; /* the caller, and the result if that is a stream */
    tn_context ctx;
    tn_request request;
    tn_script script;
    tn_rejects rejects;
    tenon_note_fn *on_note;
    tenon_progress_fn *on_progress;
    tenon_wait_fn *on_wait;
    void *note_data, *progress_data, *wait_data;
    size_t notes_made, notes_repeated; /* by this run, and by a trial before it */
    bool has_run;
    char *plan_text;
    char message[TN_MESSAGE_SIZE * TN_ESCAPE_GROWTH];
};

/* Moves the context's error, if `status` is one, to the query's message. */
tenon_status tn_conclude(tenon_query *query, tn_status status);

/* As tenon_run, for a query that leaves no trace but its result. False if it was given up, by the
 * consumer or after `seconds`; it is then still to be run. */
bool tn_try_run(tenon_query *query, double seconds, tenon_status *status);

static inline TN_CHECKED tn_status tn_check_not_run(tenon_query *query) {
    return query->has_run ? tn_fail_misuse(&query->ctx, "a query runs only once") : TN_OK;
}

#endif
