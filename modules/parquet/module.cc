// module.cc: the reader and the writer behind the C interface, which no exception may cross.
#include "reader.h"
#include "writer.h"

#include <arrow/c/bridge.h>

namespace {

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

class Guarded final : public arrow::RecordBatchReader {
  public:
    explicit Guarded(std::shared_ptr<RecordBatchReader> inner) : inner_(std::move(inner)) {}

    std::shared_ptr<arrow::Schema> schema() const override { return inner_->schema(); }

    Status ReadNext(std::shared_ptr<arrow::RecordBatch> *out) override {
        return caught([&] { return inner_->ReadNext(out); });
    }

  private:
    std::shared_ptr<RecordBatchReader> inner_;
};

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

const char *reader_open(tn_parquet_reader *reader, size_t file, tn_parquet_source source,
                        size_t row_group, const size_t *columns, size_t count,
                        ArrowArrayStream *stream) {
    return failure_of([&] {
        ARROW_ASSIGN_OR_RAISE(auto batches, reader->open(file, source, static_cast<int>(row_group),
                                                         {columns, count}));
        return arrow::ExportRecordBatchReader(std::make_shared<Guarded>(batches), stream);
    });
}

void reader_free(tn_parquet_reader *reader) { delete reader; }

const char *writer_new(tn_parquet_memory memory, tn_parquet_target target, size_t encoders,
                       size_t group_bytes, ArrowSchema *schema, tn_parquet_writer **writer) {
    return failure_of([&] {
        ARROW_ASSIGN_OR_RAISE(auto imported, arrow::ImportSchema(schema));
        *writer = new tn_parquet_writer(memory, target, encoders, group_bytes, imported);
        return Status::OK();
    });
}

const char *writer_add(tn_parquet_writer *writer, ArrowArray *array) {
    return failure_of([&] {
        ARROW_ASSIGN_OR_RAISE(auto batch, arrow::ImportRecordBatch(array, writer->schema()));
        return writer->add(std::move(batch));
    });
}

const char *writer_finish(tn_parquet_writer *writer) {
    return failure_of([&] { return writer->finish(); });
}

void writer_free(tn_parquet_writer *writer) { delete writer; }

} // namespace

const tn_parquet_module TN_PARQUET_MODULE = {
    reader_new,  reader_add, reader_schema, reader_column, reader_open,
    reader_free, writer_new, writer_add,    writer_finish, writer_free,
};
