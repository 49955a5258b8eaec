/* script.h: cuts text into statements as it arrives, and has the session run each at once.
 * Only an unfinished statement is held. A command that starts with a backslash ends with its line.
 */
#ifndef TN_SESSION_SCRIPT_H
#define TN_SESSION_SCRIPT_H

#include "session/caret.h"
#include "session/session.h"

/* Zeroed but for the first two, it is ready. */
typedef struct {
    tn_context *ctx;
    tn_session *session;
    const char *name; /* of the file that is being read */
    tn_buffer held;
    size_t size;         /* of what is held */
    uint64_t lines_done; /* before that */
    bool has_ended;      /* no more statements are wanted */
    tn_caret place;      /* of the last error; may be empty */
} tn_script;

/* These stop at the first statement that fails, and drop the text after it. */
TN_CHECKED tn_status tn_script_feed(tn_script *script, tn_text text);
TN_CHECKED tn_status tn_script_finish(tn_script *script); /* runs what lacks only a semicolon */
TN_CHECKED tn_status tn_script_run_file(tn_script *script, const char *path);

void tn_script_drop(tn_script *script);
void tn_script_free(tn_script *script);

#endif
