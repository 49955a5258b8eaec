/* request.h: a command as the user gave it: inputs and options, checked but not yet resolved. */
#ifndef TN_REQUEST_H
#define TN_REQUEST_H

#include "io/csv/reader.h"
#include "io/glob/paths.h"
#include "plan/logical/logical.h"
#include "session/session.h"
#include "tenon.h"

/* What is unset for a side is taken from the options for both. */
typedef struct {
    char delimiter;
    bool has_skip, no_header, ragged;
    size_t skip;
    const char *names, *encoding, *rejects;
    const tn_csv_null *nulls; /* a side's include those for both */
} tn_reading_request;

enum { TN_BOTH_SIDES = 2 };

/* A row goes through all the steps of a join on one stack. */
#define TN_MAX_INPUTS 128

typedef struct {
    tenon_command command;
    const char *inputs[TN_MAX_INPUTS];      /* of SQL, the query */
    tn_arrow_input *streams[TN_MAX_INPUTS]; /* where not NULL, the input is only its name */
    size_t input_count;
    const char *on[TN_MAX_INPUTS - 1]; /* one for all steps, or one for each */
    size_t on_count;
    const char *two_sided_option;  /* one that was given, and has a meaning only for two inputs */
    tn_reading_request reading[3]; /* by side, then for both */
    tn_rejects *rejects;           /* the query's */
    const char *scanner;
    const char *select, *suffix, *fill, *unmatched, *when, *where, *as_of;
    const char *kind_option; /* the one that set the kind, if any */
    tn_join_kind kind;
    bool cross, nulls_equal, unordered, first, indicator, count;
    unsigned matching; /* of value/matching.h */
    bool is_unique[2], requires_match, summary;
    tn_hints hints;
    const char *output;
    tn_format_kind format;
    tn_arrow_consumer *consumer; /* if the result is a stream */
    bool drops_dictionaries;
    tn_resources resources;
    bool explain, analyze, quiet;
    const char *trace;
    const char *script;
    const tn_named_file *files;
    const char *task;           /* see task/task.h */
    const tn_paths *paths[2];   /* a task's, by side: as for tn_table_open_sliceable */
    struct tn_run_hooks *hooks; /* a task's */
} tn_request;

/* Whether cells are read as more than their spelling. */
static inline bool tn_request_reads_cells(const tn_request *request) {
    return request->when || request->where || request->as_of;
}

/* options.c: sets an option by its name. `value` is copied. */
TN_CHECKED tn_status tn_request_set(tn_context *ctx, tn_request *request, const char *name,
                                    const char *value);

/* Gives SQL a table: the stream, or if that is NULL the file. Copies `name`, but not `path`. */
TN_CHECKED tn_status tn_request_name_table(tn_context *ctx, tn_request *request, const char *name,
                                           const char *path, tn_arrow_input *stream);

static inline TN_CHECKED tn_status tn_request_format(tn_context *ctx, const tn_request *request,
                                                     tn_format *format) {
    TN_TRY(tn_choose_format(ctx, request->format, request->output, format));
    format->consumer = request->consumer;
    return TN_OK;
}

/* How to read one side's input, or with TN_BOTH_SIDES any input. */
tn_csv_options tn_request_reading(const tn_request *request, size_t side);

#endif
