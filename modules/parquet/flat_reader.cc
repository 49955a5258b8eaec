#include "flat_reader.h"

#include "texts.h"

#include <algorithm>

namespace tenon {
namespace {

using parquet::Encoding;

// Only libparquet's Arrow layer gives an ordered dictionary's entries.
bool holds_texts(const parquet::ColumnDescriptor &column, const arrow::DataType &type) {
    if (type.id() != arrow::Type::DICTIONARY)
        return column.physical_type() == parquet::Type::BYTE_ARRAY && is_text(type.id());
    const auto &coded = static_cast<const arrow::DictionaryType &>(type);
    return !coded.ordered() && holds_texts(column, *coded.value_type());
}

} // namespace

bool FlatReader::can_read(const parquet::arrow::SchemaField &field,
                          const parquet::SchemaDescriptor &schema) {
    if (!field.is_leaf()) return false;
    const parquet::ColumnDescriptor &column = *schema.Column(field.column_index);
    const arrow::DataType &type = *field.field->type();
    return !column.max_repetition_level() && column.max_definition_level() <= 1 &&
           (holds_texts(column, type) || opener_of_numbers(column, type));
}

std::unique_ptr<FlatReader> FlatReader::open(const Chunk &chunk, const arrow::DataType &type) {
    return holds_texts(chunk.column, type) ? open_texts(chunk)
                                           : opener_of_numbers(chunk.column, type)(chunk);
}

FlatReader::FlatReader(const Chunk &chunk)
    : column_(chunk.column), pool_(chunk.pool), is_valid_(pool_), pages_(chunk),
      is_optional_(column_.max_definition_level()) {}

void FlatReader::turn_page(int64_t row) {
    leave_page();
    Page page = pages_.next(row);
    for (; page.is_dictionary; page = pages_.next(row)) {
        require(entries_ < 0, "a column has two dictionaries");
        require((page.encoding == Encoding::PLAIN || page.encoding == Encoding::PLAIN_DICTIONARY) &&
                    page.count <= 8 * std::ssize(page.values),
                "a dictionary is damaged");
        entries_ = page.count;
        page.encoding = Encoding::PLAIN;
        take_dictionary(page);
    }
    row_ = page.first_row;
    page_end_ = row_ + page.count;
    levels_ = page.levels;
    indices_.reset();
    if (page.encoding != Encoding::RLE_DICTIONARY && page.encoding != Encoding::PLAIN_DICTIONARY)
        enter_page(page);
    else
        indices_ = page.values.empty() ? Runs() : Runs(page.values.subspan(1), page.values[0]);
}

// Returns how many are not NULL.
int64_t FlatReader::read_levels(int64_t rows, bool *is_valid) {
    row_ += rows;
    if (!is_optional_ || levels_.skip_ones(rows)) return rows;
    std::array<uint32_t, STEP_ROWS> levels;
    levels_.read(rows, levels.data());
    uint32_t present = 0;
    for (int64_t i = 0; i < rows; i++) present += levels[i];
    for (int64_t i = 0; is_valid && i < rows; i++) is_valid[i] = levels[i];
    return present;
}

void FlatReader::go_to(int64_t row) {
    if (row >= page_end_) turn_page(row);
    while (row_ < row) {
        const int64_t present = read_levels(std::min(row - row_, STEP_ROWS), nullptr);
        if (indices_)
            indices_->skip(present);
        else if (present)
            pass_over(present);
    }
}

void FlatReader::append(int64_t first, int64_t count) {
    for (int64_t rows; count; first += rows, count -= rows, filled_ += rows) {
        go_to(first);
        rows = std::min({count, page_end_ - first, STEP_ROWS});
        const int64_t present = read_levels(rows, is_valid_ + filled_);
        if (indices_) {
            std::array<uint32_t, STEP_ROWS> indices;
            indices_->read(present, indices.data());
            const auto last = static_cast<uint32_t>(std::max<int64_t>(entries_, 0) - 1);
            uint32_t signs = 0;
            for (int64_t i = 0; i < present; i++) signs |= indices[i] | (last - indices[i]);
            require(signs <= INT32_MAX, "an index lies outside its dictionary");
            look_up(std::span(indices).first(present));
        } else {
            decode(present);
        }
        if (present < rows) spread(present, rows);
        nulls_ += rows - present;
    }
}

void FlatReader::start(int64_t rows) {
    std::fill_n(is_valid_.reserve(rows + 8), rows + 8, true);
    begin(rows);
    filled_ = nulls_ = 0;
}

void FlatReader::read(int64_t first, int64_t count) {
    start(count);
    append(first, count);
}

void FlatReader::read(int64_t first, std::span<const uint16_t> picks) {
    start(std::ssize(picks));
    for (uint16_t pick : picks) append(first + pick, 1);
}

void FlatReader::keep(std::span<const uint16_t> picks) {
    keep_values(picks);
    keep_as<bool>(is_valid_, picks);
    filled_ = std::ssize(picks);
    nulls_ = std::count(&is_valid_[0], &is_valid_[filled_], false);
}

} // namespace tenon
