#include "session/script.h"

#include "base/file.h"
#include "io/input.h"
#include "sql/parse/parser.h"

#include <errno.h>

#define LEAST_READ (32 * TN_KIB)

static void advance(tn_script *script, tn_text *rest, size_t size) {
    for (size_t at = 0; at < size; at++) script->lines_done += rest->data[at] == '\n';
    *rest = tn_text_after(*rest, size);
}

/* As tn_sql_split, for a command too. */
static bool split(tn_text rest, tn_text *statement) {
    if (*rest.data != '\\') return tn_sql_split(rest, statement);
    for (*statement = (tn_text){rest.data, 0}; statement->size < rest.size;) {
        char byte = rest.data[statement->size++];
        if (byte == '\n' || byte == ';') return true;
    }
    return false;
}

static tn_status execute(tn_script *script, tn_text statement) {
    size_t error_at;
    tn_status status = tn_session_execute(script->session, statement, &error_at);
    script->has_ended = status == TN_STOP;
    if (status != TN_FAILED) return TN_OK;
    /* In a script, an error without a place is shown at its statement's start. */
    if (script->name || error_at != SIZE_MAX)
        tn_caret_draw(&script->place, script->name, script->lines_done + 1, statement,
                      error_at == SIZE_MAX ? 0 : error_at);
    return TN_FAILED;
}

/* An unfinished statement that is too long already is handed on as well, to be refused. */
static tn_status run_held(tn_script *script, bool is_all) {
    tn_text rest = {script->held.data, script->size}, statement;
    *script->place.text = '\0';
    while (!script->has_ended) {
        for (size_t gap; (gap = tn_sql_gap(rest));) advance(script, &rest, gap);
        if (!rest.size) break;
        if (!split(rest, &statement) && !is_all &&
            rest.size <= tn_longest_statement(&script->ctx->limits))
            break;
        if (execute(script, statement) != TN_OK) {
            tn_script_drop(script);
            return TN_FAILED;
        }
        advance(script, &rest, statement.size);
    }
    script->size = script->has_ended ? 0 : rest.size;
    if (script->size) memmove(script->held.data, rest.data, rest.size);
    return TN_OK;
}

tn_status tn_script_feed(tn_script *script, tn_text text) {
    if (!script->size) script->lines_done = 0;
    TN_TRY(tn_buffer_grow(script->ctx, &script->held, script->size + text.size, script->size));
    memcpy(script->held.data + script->size, text.data, text.size);
    script->size += text.size;
    return run_held(script, false);
}

tn_status tn_script_finish(tn_script *script) { return run_held(script, true); }

/* Takes what there is, so that a statement from a pipe runs as soon as it is whole. */
static tn_status read_some(tn_script *script, const tn_input *input, size_t *got) {
    size_t wanted = tn_max(script->size, LEAST_READ);
    TN_TRY(tn_buffer_grow(script->ctx, &script->held, script->size + wanted, script->size));
    ssize_t count =
        tn_read_some(&script->ctx->cancelled, input->fd, script->held.data + script->size, wanted);
    if (count < 0) return tn_fail(script->ctx, "%s: %s", input->name, strerror(errno));
    script->size += *got = (size_t)count;
    return TN_OK;
}

static tn_status run_input(tn_script *script, const tn_input *input) {
    TN_TRY(tn_session_reserve_input(script->session, input->fd));
    for (size_t got = 1; got && !script->has_ended;) {
        TN_TRY(read_some(script, input, &got));
        TN_TRY(run_held(script, got == 0));
    }
    return TN_OK;
}

tn_status tn_script_run_file(tn_script *script, const char *path) {
    tn_input input;
    tn_status status = tn_input_open(script->ctx, &input, path);
    script->name = input.name;
    script->lines_done = 0;
    if (status == TN_OK) status = run_input(script, &input);
    script->name = NULL;
    tn_input_close(script->ctx, &input);
    return status;
}

void tn_script_drop(tn_script *script) { script->size = 0; }

void tn_script_free(tn_script *script) { tn_buffer_free(script->ctx, &script->held); }
