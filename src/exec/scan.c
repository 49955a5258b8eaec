#include "exec/scan.h"

#include "exec/tap.h"

static tn_status run(const tn_operator *op, tn_sink *sink) {
    const tn_scan *scan = (const tn_scan *)op;
    if (scan->table->taps && !scan->spec.sample_bytes)
        return tn_scan_past_taps(scan, scan->table->taps, sink);
    return tn_scan_pump(scan, sink);
}

tn_status tn_scan_pump(const tn_scan *scan, tn_sink *sink) {
    tn_source *source;
    TN_TRY(scan->table->open_scan(scan->table, &scan->spec, &source));
    tn_status status = tn_pump(scan->op.ctx, source, sink);
    source->close(source);
    return status;
}

tn_field tn_scan_field(const tn_table *table, tn_scan_column column) {
    if (tn_is_place(column.form)) return (tn_field){.type = TN_INT64, .cells = 1};
    if (column.form == TN_AS_OUTPUT && table->padding)
        return (tn_field){TN_RAW, column.cells, .padding = table->padding(table, column.cells)};
    return (tn_field){.type = table->columns[column.first].type, .cells = 1};
}

tn_scan *tn_scan_new(tn_context *ctx, tn_table *table, const tn_scan_column *columns,
                     size_t count) {
    tn_scan *scan = TN_NEW(ctx, &ctx->arena, tn_scan, 1);
    tn_field *fields = TN_NEW(ctx, &ctx->arena, tn_field, count);
    if (!scan || !fields) return NULL;
    for (size_t i = 0; i < count; i++) {
        fields[i] = tn_scan_field(table, columns[i]);
        fields[i].width = tn_is_text(fields[i].type) ? 0 : (double)tn_value_size(fields[i].type);
        for (size_t cell = 0; tn_is_text(fields[i].type) && cell < columns[i].cells; cell++)
            fields[i].width += table->columns[columns[i].first + cell].width;
    }
    tn_schema schema = {count, fields};
    tn_estimate estimate = {table->rows, table->morsels, !table->size_is_known};
    *scan = (tn_scan){
        .op = {run, ctx, schema, estimate, .repeatable = table->seekable},
        .table = table,
        .spec = {.columns = columns, .schema = schema},
    };
    return scan;
}
