#include "api/sql.h"

#ifdef TN_WITH_SQL

static tn_status begin(tn_context *ctx, const tn_request *request, tn_script *script,
                       char **plan_text) {
    tn_session_options options = {
        .resources = request->resources,
        .reading = tn_request_reading(request, TN_BOTH_SIDES),
        .files = request->files,
        .output = request->output,
        .explain = request->explain,
        .analyze = request->analyze,
        .plan_text = plan_text,
    };
    tn_context_limit(ctx, (tn_limits[]){tn_limits_from(request->resources)}); /* for the format */
    TN_TRY(tn_request_format(ctx, request, &options.format));
    *script = (tn_script){.ctx = ctx, .session = tn_session_new(ctx, &options)};
    return script->session ? TN_OK : TN_FAILED;
}

tn_status tn_sql_feed(tn_context *ctx, const tn_request *request, tn_script *script,
                      const char *text, char **plan_text) {
    if (!script->session) TN_TRY(begin(ctx, request, script, plan_text));
    if (text) return tn_script_feed(script, tn_text_of(text));
    tn_script_drop(script);
    return TN_OK;
}

tn_status tn_sql_run(tn_context *ctx, const tn_request *request, tn_script *script,
                     char **plan_text) {
    bool was_fed = script->session != NULL;
    if (!was_fed) TN_TRY(begin(ctx, request, script, plan_text));
    TN_TRY(tn_script_finish(script));
    if (request->script || !(was_fed || request->input_count))
        TN_TRY(tn_script_run_file(script, request->script ? request->script : "-"));
    if (request->input_count) {
        TN_TRY(tn_script_feed(script, tn_text_of(*request->inputs)));
        TN_TRY(tn_script_finish(script));
    }
    TN_TRY(tn_rejects_publish(ctx, request->rejects));
    return tn_session_commit(script->session);
}

void tn_sql_close(tn_script *script) {
    if (!script->session) return;
    tn_script_free(script);
    tn_session_free(script->session);
}

#else

tn_status tn_sql_feed(tn_context *ctx, const tn_request *request, tn_script *script,
                      const char *text, char **plan_text) {
    (void)text;
    return tn_sql_run(ctx, request, script, plan_text);
}

tn_status tn_sql_run(tn_context *ctx, const tn_request *request, tn_script *script,
                     char **plan_text) {
    (void)request, (void)script, (void)plan_text;
    return tn_fail_misuse(ctx, "there is no tenon sql: this tenon was built without SQL");
}

void tn_sql_close(tn_script *script) { (void)script; }

#endif
