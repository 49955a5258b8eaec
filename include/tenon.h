/* tenon.h: the interface that front ends use to run a join, or SQL.
 *
 * A query is given inputs and options, then explained or run once. Options are the command's long
 * options without their dashes, so every front end offers the same ones. Nothing here exits,
 * installs a signal handler or writes anywhere but to standard output and the outputs that the
 * options name. */
#ifndef TENON_H
#define TENON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The values are the command's exit statuses. */
typedef enum {
    TENON_OK = 0,
    TENON_FAILED = 1,       /* bad data, or a run that could not finish */
    TENON_MISUSE = 2,       /* a wrong call: an unknown option, value or column */
    TENON_CHECK_FAILED = 3, /* the keys are not as "validate" or "require-match" demand */
    TENON_CANCELLED = 130,  /* by tenon_cancel */
} tenon_status;

typedef enum {
    TENON_JOIN_COMMAND = 1,
    TENON_SQL_COMMAND = 2,
    TENON_INDEX_COMMAND = 4
} tenon_command;

typedef struct {
    const char *name;  /* "on" */
    const char *value; /* what its value is called, "COLUMNS"; NULL for a switch */
    const char *group; /* the heading that it stands under in help; NULL if it is not listed */
    const char *help;
    unsigned commands; /* the sum of those that take it */
} tenon_option;

typedef struct tenon_query tenon_query;

/* Of Apache Arrow's C stream interface. tenon_arrow.h defines it, as do Arrow's own libraries. */
struct ArrowArrayStream;

const char *tenon_version(void);

/* The option at `index`, in help order; NULL past the last. */
const tenon_option *tenon_option_at(size_t index);

/* The caller owns the query, which is NULL if memory ran out. */
tenon_query *tenon_query_new(void); /* a join */
tenon_query *tenon_sql_new(void);
tenon_query *tenon_index_new(void);        /* its run writes an index beside its one input */
void tenon_query_free(tenon_query *query); /* accepts NULL */

/* Adds the left input, then the right. "-" is standard input. For SQL, gives the text of the
 * statements. Copies `input`. */
tenon_status tenon_add_input(tenon_query *query, const char *input);

/* Adds a stream of struct arrays as the next input of a join, which messages call `name`; or for
 * SQL, as the table `name`. Takes the stream over, also on failure, and is done with it when the
 * run is. With `in_memory`, its arrays exist anyway: they are all taken now and used in place,
 * which is fastest, and lets SQL read the table many times. Otherwise they are taken as they are
 * needed, by any of the query's threads, one at a time. */
tenon_status tenon_add_stream(tenon_query *query, const char *name, struct ArrowArrayStream *stream,
                              bool in_memory);

/* Sets an option; `value` is NULL for a switch. Copies `value`. */
tenon_status tenon_set(tenon_query *query, const char *name, const char *value);

/* Receives one-line remarks, such as the key that was assumed, on the thread that runs the query.
 */
typedef void tenon_note_fn(void *data, const char *note);
void tenon_on_note(tenon_query *query, tenon_note_fn *fn, void *data);

typedef struct {
    const char *phase; /* "reading", "partitioning", "joining", "sorting" or "grouping" */
    uint64_t done,
        total;        /* bytes of the inputs, and then of spilled rows; a total of 0 is unknown */
    uint64_t written; /* bytes of output */
    double seconds;   /* since the run began */
    double seconds_left; /* in this phase; negative if unknown */
} tenon_progress;

/* Once a run has taken a second, `fn` is called ten times a second, on a thread of its own. After
 * such calls it gets NULL before each note, before output to a terminal, and before the run
 * returns, so that it can take its display away. No two calls overlap, nor one with a note. With
 * "quiet" there are none. Of this interface it may call only tenon_cancel. */
typedef void tenon_progress_fn(void *data, const tenon_progress *progress);
void tenon_on_progress(tenon_query *query, tenon_progress_fn *fn, void *data);

/* From any thread or a signal handler, before or during a run: has the run end soon with
 * TENON_CANCELLED, leaving no output file. For a prompt it holds until tenon_feed is given NULL. */
void tenon_cancel(tenon_query *query);

/* Joins the inputs and writes the result to "output", or else to standard output. With "explain"
 * it only plans. For SQL, runs the script "file" and then the text, or with neither the statements
 * on standard input, up to the first that fails. A query runs once. */
tenon_status tenon_run(tenon_query *query);

/* In place of tenon_run: gives the result as a stream, whose arrays are made as it is read. Returns
 * once its schema is known. SQL may hold one query or EXPLAIN among its statements.
 * - The query may be freed at any time. Its callbacks are called until the stream is released.
 * - Releasing the stream early ends the run. Arrays outlive both, and may keep alive the arrays of
 *   an input that was in memory.
 * - A later failure is get_next's, as EIO for TENON_FAILED, EINVAL for TENON_MISUSE, EDOM for a
 *   failed check and ECANCELED. Until the stream has ended or failed, the only other calls that the
 *   query takes are tenon_cancel and tenon_query_free. */
tenon_status tenon_stream(tenon_query *query, struct ArrowArrayStream *result);

/* While tenon_stream or its result's get_next is being called, `fn` is called twenty times a
 * second on that same thread. Returning false cancels the run. */
typedef bool tenon_wait_fn(void *data);
void tenon_on_wait(tenon_query *query, tenon_wait_fn *fn, void *data);

/* For a prompt: takes more SQL, and runs the statements that it completes. After a failure what is
 * left of the text is dropped, and more may be given. NULL drops an unfinished statement. In the
 * end tenon_run, which then reads nothing, runs what is unfinished and completes the output. */
tenon_status tenon_feed(tenon_query *query, const char *text);

typedef enum {
    TENON_AWAITS_STATEMENT,
    TENON_AWAITS_REST,    /* of a statement that has begun */
    TENON_AWAITS_NOTHING, /* after \q, or when the reader of the output has gone */
} tenon_awaited;

tenon_awaited tenon_awaits(const tenon_query *query);

/* After a run with "explain" or "analyze", the plan as lines of text; otherwise NULL. */
const char *tenon_plan_text(const tenon_query *query);

/* Why the last call failed: one line, safe to show on a terminal. The query owns it. */
const char *tenon_message(const tenon_query *query);

/* Where in the SQL that was: whole lines to show under the message, or "". The query owns them. */
const char *tenon_place(const tenon_query *query);

#ifdef __cplusplus
}
#endif
#endif
