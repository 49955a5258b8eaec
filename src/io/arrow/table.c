#include "io/arrow/table.h"

#include "io/arrow/packed.h"
#include "io/arrow/schema.h"

#include <math.h>

#define GUESSED_WIDTH 16

tn_status tn_arrow_describe(tn_context *ctx, const tn_arrow_type *rows, const double *widths,
                            tn_table *table) {
    tn_table_column *columns = TN_NEW(ctx, &ctx->arena, tn_table_column, rows->child_count);
    if (!columns) return TN_FAILED;
    table->columns = columns;
    table->column_count = rows->child_count;
    for (size_t i = 0; i < rows->child_count; i++) {
        const tn_arrow_type *type = &rows->children[i];
        columns[i] = (tn_table_column){type->name, tn_arrow_storage(type), .arrow = type};
        columns[i].width = !tn_is_text(columns[i].type) ? (double)tn_max(type->size, 1)
                           : widths                     ? widths[i]
                                                        : GUESSED_WIDTH;
        table->bytes += table->rows * (columns[i].width + 1);
    }
    ctx->progress.inputs.total += (uint64_t)table->bytes;
    if (!table->size_is_known) ctx->progress.has_stream = true;
    return TN_OK;
}

tn_status tn_arrow_check_readable(tn_context *ctx, const tn_table *table, size_t column) {
    const tn_arrow_type *type = table->columns[column].arrow;
    if (type->kind != TN_ARROW_UNREADABLE) return TN_OK;
    while (type->child_count) { /* to the part that is at fault */
        const tn_arrow_type *part = type->children, *end = part + type->child_count;
        while (part < end && part->kind != TN_ARROW_UNREADABLE) part++;
        if (part == end) break;
        type = part;
    }
    return tn_fail_misuse(ctx,
                          "%s: column \"%s\" has an Arrow type that tenon cannot read (%s); select "
                          "the other columns, or convert it",
                          table->name, table->columns[column].name, tn_arrow_kind_name(type));
}

/* A slice of views may keep far more data alive than it uses, so a few of them are looked at. */
static size_t viewed_size(const struct ArrowArray *array) {
    const tn_arrow_view *views = array->buffers[TN_VALUES_BUFFER];
    const uint8_t *validity = tn_arrow_validity(array);
    size_t length = (size_t)array->length, step = length / 16 + 1, size = 0;
    for (size_t row = 0; row < length; row += step) {
        size_t place = (size_t)array->offset + row;
        if (!validity || tn_bit(validity, place))
            size += views[place].size * tn_min(step, length - row);
    }
    return size;
}

/* As a part of a list or struct, with the size before each value. */
static double part_width(const tn_arrow_type *type, const struct ArrowArray *array) {
    return sizeof(uint32_t) +
           (double)tn_arrow_size(type, array) / (double)tn_max((size_t)array->length, 1);
}

size_t tn_arrow_size(const tn_arrow_type *type, const struct ArrowArray *array) {
    size_t length = (size_t)array->length, first = (size_t)array->offset;
    if (!length || type->kind == TN_ARROW_UNREADABLE) return 0;
    if (type->dictionary)
        return (size_t)((double)length * part_width(type->dictionary, array->dictionary));
    if (type->kind == TN_ARROW_VIEW) return viewed_size(array);
    size_t items = type->kind == TN_ARROW_STRUCT ? length : length * type->size;
    if (type->kind == TN_ARROW_BYTES || type->kind == TN_ARROW_LIST)
        items = tn_offset_in(array->buffers[TN_VALUES_BUFFER], first + length, type->size) -
                tn_offset_in(array->buffers[TN_VALUES_BUFFER], first, type->size);
    double width = !type->child_count;
    for (size_t i = 0; i < type->child_count; i++)
        width += part_width(&type->children[i], array->children[i]);
    return (size_t)((double)items * width);
}

tn_status tn_fail_stream(tn_context *ctx, const char *name, struct ArrowArrayStream *stream,
                         int code) {
    const char *reason = stream->get_last_error(stream);
    return tn_fail(ctx, "cannot read %s: %s", name, reason && *reason ? reason : strerror(code));
}

static bool has_null_rows(const struct ArrowArray *chunk) {
    struct ArrowArray counted = *chunk;
    if (counted.null_count) tn_arrow_count_nulls(&counted);
    return counted.null_count;
}

tn_status tn_arrow_pull(tn_context *ctx, const char *name, struct ArrowArrayStream *stream,
                        const tn_arrow_type *rows, struct ArrowArray *chunk) {
    for (;; tn_arrow_release(chunk)) {
        *chunk = (struct ArrowArray){0};
        TN_TRY(tn_check_cancelled(ctx));
        int code = stream->get_next(stream, chunk);
        if (code) return chunk->release = NULL, tn_fail_stream(ctx, name, stream, code);
        if (!chunk->release) return TN_OK;
        if (chunk->length) break;
    }
    const char *fault = !tn_arrow_has_shape(rows, chunk) ? "an array does not fit its schema"
                        : has_null_rows(chunk)           ? "a whole row is NULL"
                                                         : NULL;
    if (!fault) return TN_OK;
    tn_arrow_release(chunk);
    return tn_fail(ctx, "cannot read %s: %s", name, fault);
}

tn_status tn_arrow_keep_entries(tn_context *ctx, tn_arena *arena, tn_arrow_type *type,
                                const struct ArrowArray *array) {
    if (!tn_has_ordered_entries(type) || type->entries) return TN_OK;
    tn_text *entries = TN_NEW(ctx, arena, tn_text, (size_t)array->dictionary->length);
    if (!(type->entries = entries)) return TN_FAILED;
    for (size_t i = 0; i < (size_t)array->dictionary->length; i++) {
        tn_text entry;
        TN_TRY(tn_arrow_pack(ctx, arena, type->dictionary, array->dictionary, i, &entry));
        if (!entry.data) continue;
        if (!(entry.data = tn_arena_string(ctx, arena, entry))) return TN_FAILED;
        entries[type->entry_count++] = entry;
    }
    return TN_OK;
}

struct tn_arrow_scanner {
    _Alignas(TN_CACHE_LINE) tn_origin origin;
    uint64_t line; /* of the batch's first row */
    tn_arrow_decoder decoder;
};

static void find_lines(const tn_origin *origin, size_t count, uint64_t *lines) {
    for (size_t row = 0; row < count; row++)
        lines[row] = ((const tn_arrow_scanner *)origin)->line + row;
}

static tn_status prepare(tn_arrow_scan *scan) {
    tn_context *ctx = scan->ctx;
    const tn_schema schema = scan->spec->schema;
    scan->children = TN_NEW(ctx, &scan->arena, size_t, schema.count);
    scan->scanners = TN_NEW(ctx, &scan->arena, tn_arrow_scanner, ctx->limits.threads);
    if (!scan->children || !scan->scanners) return TN_FAILED;
    for (size_t i = 0; i < schema.count; i++) {
        scan->children[i] = scan->spec->columns[i].first;
        TN_TRY(tn_arrow_check_readable(ctx, scan->table, scan->children[i]));
    }
    for (unsigned i = 0; i < ctx->limits.threads; i++) {
        tn_arrow_scanner *own = &scan->scanners[i];
        own->origin = (tn_origin){scan->table->name, find_lines};
        TN_TRY(tn_arrow_decoder_init(ctx, &scan->arena, &own->decoder, scan->table->name, schema));
    }
    /* The stages above count on a batch having no more text than a chunk of a file. */
    scan->batch_rows =
        tn_clamp((size_t)((double)ctx->limits.output_size / (tn_schema_width(schema) + 1)), 1,
                 ctx->batch_rows);
    return TN_OK;
}

void *tn_arrow_scan_new(tn_context *ctx, const tn_table *table, const tn_scan_spec *spec,
                        size_t size) {
    tn_arena arena = {0};
    tn_arrow_scan *scan = tn_arena_zeroed(ctx, &arena, size);
    if (!scan) return NULL;
    *scan = (tn_arrow_scan){
        {.close = tn_arrow_scan_free, .workers = table->morsels}, ctx, table, spec, .arena = arena};
    if (prepare(scan) == TN_OK) return scan;
    tn_arrow_scan_free(&scan->source);
    return NULL;
}

void tn_arrow_scan_free(tn_source *source) {
    tn_arrow_scan *scan = (tn_arrow_scan *)source;
    for (unsigned i = 0; scan->scanners && i < scan->ctx->limits.threads; i++)
        tn_arrow_decoder_free(&scan->scanners[i].decoder);
    tn_arena_free(scan->ctx, &scan->arena);
}

tn_arrow_decoder *tn_arrow_scan_decoder(const tn_arrow_scan *scan, unsigned worker) {
    return &scan->scanners[worker].decoder;
}

static TN_VECTORISED void number_rows(int64_t *numbers, int64_t first, size_t count) {
    TN_EACH_IN_BATCH(row, count, numbers[row] = first + (int64_t)row);
}

tn_status tn_arrow_scan_slice(tn_arrow_scan *scan, unsigned worker, tn_arrow_slice slice,
                              tn_sink *sink) {
    tn_arrow_scanner *own = &scan->scanners[worker];
    tn_arrow_decoder *decoder = &own->decoder;
    if (!slice.number) tn_arrow_decoder_forget(decoder); /* the last chunk may be gone */
    for (size_t done = 0; done < slice.count; done += scan->batch_rows) {
        size_t count = tn_min(slice.count - done, scan->batch_rows);
        TN_TRY(tn_check_cancelled(scan->ctx));
        for (size_t i = 0; i < scan->spec->schema.count; i++) {
            tn_scan_column column = scan->spec->columns[i];
            if (column.form == TN_AS_OFFSET)
                number_rows(tn_vectors_fill(&decoder->vectors, i), slice.number + (int64_t)done,
                            count);
            else
                TN_TRY(tn_arrow_decode(decoder, i, scan->table->columns[column.first].arrow,
                                       slice.chunk->children[scan->children[i]],
                                       (size_t)slice.chunk->offset + slice.first + done, count));
        }
        own->line = slice.line + done;
        TN_TRY(sink->push(sink, worker,
                          &(tn_batch){count, decoder->vectors.columns,
                                      .origin = slice.line ? &own->origin : NULL}));
        tn_arena_reset(scan->ctx, &decoder->copies);
    }
    scan->ctx->progress.inputs.done +=
        (uint64_t)((double)slice.count * scan->table->bytes / fmax(scan->table->rows, 1));
    return TN_OK;
}
