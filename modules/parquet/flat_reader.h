// flat_reader.h: reads rows of a column of numbers or text, into buffers that it uses again.
// libparquet's column readers decode a level for each value, copy each text, and pass over rows
// only by decoding them.
#pragma once

#include "chunk_pages.h"
#include "io/parquet/module.h"

#include <parquet/arrow/schema.h>

namespace tenon {

constexpr int64_t STEP_ROWS = 1024; // whose levels and indices stay in the nearest cache

// Of the pool's memory, so slack follows it.
template <typename Item> class Room {
  public:
    explicit Room(arrow::MemoryPool *pool) : buffer_(parquet::AllocateBuffer(pool)) {}

    // Keeps the items that it has.
    Item *reserve(int64_t count) {
        const int64_t size = std::max<int64_t>(count, 1) * int64_t{sizeof(Item)};
        if (size > buffer_->size()) PARQUET_THROW_NOT_OK(buffer_->Resize(size));
        return items_ = buffer_->mutable_data_as<Item>();
    }

    operator Item *() const { return items_; }

  private:
    std::shared_ptr<arrow::ResizableBuffer> buffer_;
    Item *items_ = nullptr;
};

// This class follows the pages and the NULLs, and those derived from it the values. Methods throw,
// as libparquet's do.
class FlatReader {
  public:
    static bool can_read(const parquet::arrow::SchemaField &field,
                         const parquet::SchemaDescriptor &schema);
    static std::unique_ptr<FlatReader> open(const Chunk &chunk, const arrow::DataType &type);
    virtual ~FlatReader() = default;

    // The rows come after all that have been read. Picks count from `first`, and rise.
    void read(int64_t first, int64_t count);
    void read(int64_t first, std::span<const uint16_t> picks);

    // Drops the other rows of those that were read last.
    void keep(std::span<const uint16_t> picks);

    // What was read last. It lasts until the next call of any method.
    virtual tn_parquet_part part() = 0;

    // The bytes that a row takes, going by the latest.
    virtual int64_t width() const = 0;

  protected:
    explicit FlatReader(const Chunk &chunk);

    virtual void begin(int64_t rows) = 0;
    virtual void leave_page() {}
    virtual void take_dictionary(const Page &page) = 0;
    virtual void enter_page(const Page &page) = 0; // that is not of indices

    // Each is for at most STEP_ROWS values, and adds them after those of `filled_` rows.
    virtual void look_up(std::span<const uint32_t> indices) = 0;
    virtual void decode(int64_t count) = 0;
    virtual void pass_over(int64_t count) = 0; // without adding them

    // Moves the values that were just added to their places among that many rows.
    virtual void spread(int64_t present, int64_t rows) = 0;
    virtual void keep_values(std::span<const uint16_t> picks) = 0;

    template <typename Value>
    void spread_as(Value *all, Value null, int64_t present, int64_t rows) {
        Value *values = all + filled_;
        const bool *is_valid = is_valid_ + filled_;
        while (rows--) { // NULLs come at random, so nothing branches on them
            const Value *choices[] = {&null, &values[present -= is_valid[rows]]};
            values[rows] = *choices[is_valid[rows]];
        }
    }

    template <typename Value> static void keep_as(Value *values, std::span<const uint16_t> picks) {
        for (size_t i = 0; i < picks.size(); i++) values[i] = values[picks[i]];
    }

    static void require(bool is_sound, const char *fault) {
        if (!is_sound) [[unlikely]]
            throw parquet::ParquetException(fault);
    }

    const parquet::ColumnDescriptor &column_;
    arrow::MemoryPool *pool_;
    Room<bool> is_valid_; // with eight more flags than rows
    int64_t filled_ = 0, nulls_ = 0;

  private:
    void start(int64_t rows);
    void turn_page(int64_t row);
    int64_t read_levels(int64_t rows, bool *is_valid);
    void go_to(int64_t row);
    void append(int64_t first, int64_t count);

    ChunkPages pages_;
    Runs levels_;
    std::optional<Runs> indices_; // if the page is of those
    bool is_optional_;
    int64_t entries_ = -1; // of the dictionary
    int64_t row_ = 0, page_end_ = 0;
};

std::unique_ptr<FlatReader> open_texts(const Chunk &chunk);

using NumbersOpener = std::unique_ptr<FlatReader> (*)(const Chunk &);

// Null for a type that is not read this way.
NumbersOpener opener_of_numbers(const parquet::ColumnDescriptor &column,
                                const arrow::DataType &type);

} // namespace tenon
