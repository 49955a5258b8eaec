// module.cc: the reader and the writer behind the C interface, which no exception may cross.
#include "cursor.h"
#include "reader.h"
#include "writer.h"

#include <arrow/c/bridge.h>

namespace {

// Measured, with a margin.
#ifdef TN_TRIMMED_ARROW
constexpr size_t LIBRARY_BYTES = 28 << 20;
#else
constexpr size_t LIBRARY_BYTES = 48 << 20;
#endif

using arrow::Status;

Status caught(const auto &work) noexcept {
    try {
        return work();
    } catch (const std::exception &error) {
        return Status::Invalid(error.what());
    }
}

const char *failure_of(const auto &work) noexcept {
    thread_local std::array<char, 512> message;
    Status status = caught(work);
    if (status.ok()) return nullptr;
    message[status.message().copy(message.data(), message.size() - 1)] = '\0';
    return message.data();
}

const char *reader_new(tn_parquet_memory memory, tn_parquet_reader **reader) {
    return failure_of([&] {
        *reader = new tn_parquet_reader(memory);
        return Status::OK();
    });
}

const char *reader_add(tn_parquet_reader *reader, tn_parquet_source source,
                       tn_parquet_extent *extent, bool *is_at_odds) {
    return failure_of([&] { return reader->add(source, extent, is_at_odds); });
}

const char *reader_schema(tn_parquet_reader *reader, ArrowSchema *schema) {
    return failure_of([&] { return arrow::ExportSchema(reader->schema(), schema); });
}

tn_parquet_column reader_column(const tn_parquet_reader *reader, size_t column) {
    return reader->column(column);
}

void reader_free(tn_parquet_reader *reader) { delete reader; }

const char *cursor_new(tn_parquet_reader *reader, size_t file, tn_parquet_source source,
                       const size_t *columns, size_t count, tn_parquet_cursor **cursor) {
    return failure_of([&] {
        ARROW_ASSIGN_OR_RAISE(auto footer, reader->footer_of(file, source));
        *cursor = new tn_parquet_cursor(std::move(footer), reader->pool());
        return (*cursor)->open(source, reader->schema(), {columns, count});
    });
}

const char *cursor_advance(tn_parquet_cursor *cursor, tn_parquet_rows rows,
                           tn_parquet_stretch *stretch) {
    return failure_of([&] { return cursor->advance(rows, stretch); });
}

const char *cursor_read(tn_parquet_cursor *cursor, size_t column, tn_parquet_picks picks,
                        tn_parquet_part *part) {
    return failure_of([&] { return cursor->read(column, {picks.rows, picks.count}, part); });
}

bool cursor_bounds(const tn_parquet_cursor *cursor, size_t group, size_t column, int64_t *least,
                   int64_t *most) {
    bool are_known = false;
    return !failure_of([&] {
        are_known = cursor->find_bounds(group, column, least, most);
        return Status::OK();
    }) && are_known;
}

void cursor_free(tn_parquet_cursor *cursor) { delete cursor; }

const char *writer_new(tn_parquet_memory memory, tn_parquet_target target, size_t encoders,
                       ArrowSchema *schema, const size_t *fixed_entries,
                       tn_parquet_writer **writer) {
    return failure_of([&] {
        ARROW_ASSIGN_OR_RAISE(auto imported, arrow::ImportSchema(schema));
        *writer = new tn_parquet_writer(memory, target, encoders, imported, fixed_entries);
        return Status::OK();
    });
}

const char *writer_add(tn_parquet_writer *writer, ArrowArray *array) {
    return failure_of([&] { return writer->add(array); });
}

const char *writer_finish(tn_parquet_writer *writer) {
    return failure_of([&] { return writer->finish(); });
}

void writer_free(tn_parquet_writer *writer) { delete writer; }

} // namespace

const tn_parquet_module TN_PARQUET_MODULE = {
    LIBRARY_BYTES, reader_new, reader_add,     reader_schema, reader_column,
    reader_free,   cursor_new, cursor_advance, cursor_read,   cursor_bounds,
    cursor_free,   writer_new, writer_add,     writer_finish, writer_free,
};
