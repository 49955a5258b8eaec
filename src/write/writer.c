#include "write/writer.h"

tn_status tn_writer_open(tn_context *ctx, tn_format format, const tn_result *result,
                         tn_output *output, tn_writer **writer) {
    static tn_writer_opener *const openers[] = {
        [TN_ANY_FORMAT] = tn_open_csv_writer,         [TN_CSV_FORMAT] = tn_open_csv_writer,
        [TN_TSV_FORMAT] = tn_open_csv_writer,         [TN_JSONL_FORMAT] = tn_open_jsonl_writer,
        [TN_TABLE_FORMAT] = tn_open_table_writer,     [TN_COUNT_FORMAT] = tn_open_count_writer,
        [TN_PARQUET_FORMAT] = tn_open_parquet_writer,
    };
    *writer = NULL;
    tn_progress_end_planning(&ctx->progress);
    if (format.consumer) return tn_open_arrow_writer(ctx, result, format.consumer, writer);
    if (!format.compression) return openers[format.kind](ctx, result, output, writer);
    TN_TRY(tn_output_begin_compressing(output, format.compression));
    if (openers[format.kind](ctx, result, output, writer) != TN_OK)
        return tn_output_end_compressing(output, TN_FAILED);
    (*writer)->compressed = output;
    return TN_OK;
}

tn_status tn_writer_close(tn_writer *writer, tn_status status) {
    if (!writer) return status;
    if (status != TN_FAILED) status = writer->finish(writer);
    if (writer->compressed) status = tn_output_end_compressing(writer->compressed, status);
    writer->destroy(writer);
    return status;
}
