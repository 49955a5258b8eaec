// file.h: one Parquet file, opened with libparquet over tenon's file access.
#pragma once

#include "pool.h"

#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>

namespace tenon {

constexpr int64_t READ_BYTES = 16 << 10; // of a column at a time, unless a page is larger

struct Footer {
    std::shared_ptr<parquet::FileMetaData> metadata;
    Charge charge;
};

std::shared_ptr<arrow::io::RandomAccessFile> bytes_of(tn_parquet_source source, Pool *pool);

parquet::ReaderProperties reading_properties(arrow::MemoryPool *pool);

arrow::Result<Footer> read_footer(tn_parquet_source source, Pool *pool);

arrow::Result<std::unique_ptr<parquet::arrow::FileReader>>
open_file(tn_parquet_source source, const Footer &footer, Pool *pool);

// Appends the numbers of the file's columns that hold the field.
void add_leaves(const parquet::arrow::SchemaField &field, std::vector<int> *leaves);

} // namespace tenon
