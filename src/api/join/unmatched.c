#include "api/join/unmatched.h"

void tn_leave_room_for_unmatched(tn_limits *limits, const tn_request *request) {
    if (!request->unmatched) return;
    /* The two writers share a worker's buffers, but each needs two. */
    const size_t had = limits->output_buffers;
    limits->output_buffers = tn_max((had + 1) / 2, 2);
    limits->reserved += limits->threads * (2 * limits->output_buffers - had) * limits->output_size;
    limits->work_mem = tn_min(limits->work_mem, tn_spare_memory(limits));
    tn_leave_room_for_format(limits, tn_format_of(TN_ANY_FORMAT, request->unmatched));
}

tn_status tn_unmatched_init(tn_context *ctx, const tn_request *request, const tn_join_input *left,
                            tn_dialect result, tn_unmatched *unmatched) {
    if (!(unmatched->path = request->unmatched)) return TN_OK;
    TN_TRY(tn_choose_format(ctx, TN_ANY_FORMAT, unmatched->path, &unmatched->format));
    tn_dialect own = {tn_format_delimiter(unmatched->format, left->findings.delimiter),
                      tn_format_has_nulls(unmatched->format)};
    unmatched->diversion = (tn_diversion){
        .removes = tn_rules_of(request->kind).alone[TN_LEFT] != TN_UNMATCHED_ALONE,
        .dialect = own,
        .has_own_dialect = own.delimiter != result.delimiter ||
                           (own.bare_nulls != result.bare_nulls && request->reading[TN_LEFT].nulls),
    };
    unmatched->rows = (tn_result){.delimiter = own.delimiter,
                                  .count = left->names.count,
                                  .names = left->names.items,
                                  .ordered = true};
    return TN_OK;
}

tn_status tn_unmatched_open(tn_context *ctx, tn_unmatched *unmatched, const tn_output *result) {
    if (!unmatched->path) return TN_OK;
    tn_output *output = &unmatched->output;
    TN_TRY(tn_output_open(ctx, output, unmatched->path));
    if (result && (tn_outputs_collide(output, result) || tn_outputs_mingle(output, result)))
        return tn_fail_misuse(
            ctx, "the result and --unmatched would both go to %s; give each its own file",
            output->name);
    unmatched->rows.schema = unmatched->diversion.schema;
    unmatched->rows.typed = unmatched->diversion.typed;
    unmatched->rows.columns = unmatched->diversion.columns.items;
    TN_TRY(tn_writer_open(ctx, unmatched->format, &unmatched->rows, output, &unmatched->writer));
    unmatched->diversion.sink = &unmatched->writer->sink;
    return TN_OK;
}

tn_status tn_unmatched_close(tn_unmatched *unmatched, tn_status status) {
    if (!unmatched->output.ctx) return status;
    tn_status own = tn_writer_close(unmatched->writer, status == TN_STOP ? TN_OK : status);
    if (own == TN_OK) own = tn_output_commit(&unmatched->output);
    tn_output_close(&unmatched->output);
    return own == TN_FAILED ? own : status;
}
