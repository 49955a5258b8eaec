#include "write/writer.h"

tn_status tn_writer_open(tn_context *ctx, tn_format format, const tn_result *result,
                         tn_output *output, tn_writer **writer) {
    static tn_writer_opener *const openers[] = {
        [TN_ANY_FORMAT] = tn_open_csv_writer,
        [TN_CSV_FORMAT] = tn_open_csv_writer,
        [TN_TSV_FORMAT] = tn_open_csv_writer,
    };
    *writer = NULL;
    return openers[format.kind](ctx, result, output, writer);
}

tn_status tn_writer_close(tn_writer *writer, tn_status status) {
    if (!writer) return status;
    if (status != TN_FAILED) status = writer->finish(writer);
    writer->destroy(writer);
    return status;
}
