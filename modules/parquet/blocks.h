// blocks.h: an output stream that keeps its bytes in the pool's memory until they are poured out.
#pragma once

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <functional>

namespace tenon {

class Blocks final : public arrow::io::OutputStream {
  public:
    using Taker = std::function<arrow::Status(std::string_view)>;

    // `start` is the position of the first byte.
    explicit Blocks(arrow::MemoryPool *pool, int64_t start = 0)
        : pool_(pool), start_(start), end_(start) {}

    using OutputStream::Write;
    arrow::Status Write(const void *from, int64_t size) override;
    arrow::Result<int64_t> Tell() const override { return end_; }
    arrow::Status Close() override { return arrow::Status::OK(); }
    bool closed() const override { return false; }

    // Of bytes that it still has.
    arrow::Status show(int64_t from, int64_t to, const Taker &take) const;

    // Shows all that it has, and drops that.
    arrow::Status pour(const Taker &take);

    std::function<arrow::Status()> on_full; // is called before it grows, and may pour

  private:
    arrow::MemoryPool *pool_;
    arrow::BufferVector blocks_;
    int64_t start_, end_;
};

} // namespace tenon
