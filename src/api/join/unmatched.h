/* unmatched.h: the second output of --unmatched, which has the left input's columns. */
#ifndef TN_UNMATCHED_H
#define TN_UNMATCHED_H

#include "api/join/inputs.h"
#include "join/diversion.h"
#include "write/writer.h"

/* Zeroed, there is none, and all of these do nothing. */
typedef struct {
    const char *path;
    tn_format format;
    tn_diversion diversion;
    tn_result rows;
    tn_output output;
    tn_writer *writer;
} tn_unmatched;

/* Sets aside what a second writer needs, if the request has one. */
void tn_leave_room_for_unmatched(tn_limits *limits, const tn_request *request);

/* Before planning. `result` is the dialect of the result's raw cells. */
TN_CHECKED tn_status tn_unmatched_init(tn_context *ctx, const tn_request *request,
                                       const tn_join_input *left, tn_dialect result,
                                       tn_unmatched *unmatched);

/* After planning. `result` is the result's open output, or NULL if it has none. */
TN_CHECKED tn_status tn_unmatched_open(tn_context *ctx, tn_unmatched *unmatched,
                                       const tn_output *result);

/* Follows an open, also one that failed. The file appears unless `status`, that of the run, is a
 * failure. Returns the status of the whole. */
TN_CHECKED tn_status tn_unmatched_close(tn_unmatched *unmatched, tn_status status);

#endif
