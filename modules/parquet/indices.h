// indices.h: index types that can number all the values of a file's dictionary columns.
// Each batch may have a dictionary of its own, but readers unite them, under the index type of the
// stored schema. pandas gives up to 127 categories an int8.
#pragma once

#include <arrow/type_fwd.h>

#include <unordered_set>

namespace tenon {

class IndexTypes {
  public:
    explicit IndexTypes(const arrow::Schema &schema);

    void add(const arrow::RecordBatch &batch);

    // With int32 for the indices that have been outgrown.
    std::shared_ptr<arrow::Schema> widened(const arrow::Schema &schema) const;

  private:
    struct Narrow {
        int column;
        size_t most; // values that its indices can number
        std::shared_ptr<arrow::Array> latest;
        std::unordered_set<size_t> hashes; // of the values, until they are more than that
    };

    std::vector<Narrow> narrow_;
};

} // namespace tenon
