#include "categories.h"

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/array/util.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/exec.h>

#include <numeric>

namespace tenon {
namespace {

using arrow::DictionaryArray;
using arrow::Result;
using arrow::Status;

const DictionaryArray &coded(const std::shared_ptr<arrow::Array> &piece) {
    return static_cast<const DictionaryArray &>(*piece);
}

bool have_same_entries(const std::shared_ptr<arrow::Array> &a,
                       const std::shared_ptr<arrow::Array> &b) {
    return coded(a).dictionary()->Equals(coded(b).dictionary());
}

// In one piece, whose indices are of 32 bits and are the caller's to change.
Result<std::shared_ptr<arrow::Array>> united(const arrow::ArrayVector &pieces,
                                             arrow::DictionaryUnifier *unifier,
                                             arrow::MemoryPool *pool) {
    const auto &own = static_cast<const arrow::DictionaryType &>(*pieces[0]->type());
    auto type = arrow::dictionary(arrow::int32(), own.value_type(), own.ordered());
    arrow::ArrayVector indices;
    std::shared_ptr<arrow::Buffer> places;
    for (size_t i = 0; i < pieces.size(); i++) {
        const DictionaryArray &piece = coded(pieces[i]);
        if (!i || !have_same_entries(pieces[i - 1], pieces[i]))
            ARROW_RETURN_NOT_OK(unifier->Unify(*piece.dictionary(), &places));
        if (!piece.dictionary()->length()) { // and so nothing to look its NULLs' indices up in
            ARROW_ASSIGN_OR_RAISE(indices.emplace_back(),
                                  arrow::MakeArrayOfNull(arrow::int32(), piece.length(), pool));
            continue;
        }
        ARROW_ASSIGN_OR_RAISE(auto moved, piece.Transpose(type, piece.dictionary(),
                                                          places->data_as<int32_t>(), pool));
        indices.push_back(coded(moved).indices());
    }
    std::shared_ptr<arrow::Array> entries;
    ARROW_RETURN_NOT_OK(unifier->GetResultWithIndexType(arrow::int32(), &entries));
    ARROW_ASSIGN_OR_RAISE(auto all, arrow::Concatenate(indices, pool));
    return std::make_shared<DictionaryArray>(type, all, entries);
}

Result<std::shared_ptr<arrow::Array>> in_order_of_use(const DictionaryArray &column, size_t fixed,
                                                      arrow::MemoryPool *pool) {
    std::vector<int32_t> places(column.dictionary()->length(), -1);
    std::vector<int32_t> order(std::min(fixed, places.size()));
    std::iota(order.begin(), order.end(), 0);
    std::copy(order.begin(), order.end(), places.begin());
    const auto &indices = static_cast<const arrow::Int32Array &>(*column.indices());
    auto *values = indices.data()->GetMutableValues<int32_t>(1);
    for (int64_t row = 0; row < indices.length(); row++) {
        if (indices.IsNull(row)) continue;
        int32_t &place = places[values[row]];
        if (place < 0) {
            place = static_cast<int32_t>(order.size());
            order.push_back(values[row]);
        }
        values[row] = place;
    }
    arrow::compute::ExecContext context(pool);
    ARROW_ASSIGN_OR_RAISE(
        auto entries,
        arrow::compute::Take(*column.dictionary(),
                             arrow::Int32Array(std::ssize(order), arrow::Buffer::Wrap(order)),
                             arrow::compute::TakeOptions::Defaults(), &context));
    return std::make_shared<DictionaryArray>(column.type(), column.indices(), entries);
}

} // namespace

Status unite_categories(arrow::ArrayVector *pieces, size_t fixed, arrow::MemoryPool *pool) {
    auto unifier =
        arrow::DictionaryUnifier::Make(coded(pieces->front()).dictionary()->type(), pool);
    std::shared_ptr<arrow::Array> whole;
    if (fixed != SIZE_MAX && unifier.ok()) {
        ARROW_ASSIGN_OR_RAISE(whole, united(*pieces, unifier->get(), pool));
        ARROW_ASSIGN_OR_RAISE(whole, in_order_of_use(coded(whole), fixed, pool));
    } else if (std::equal(pieces->begin() + 1, pieces->end(), pieces->begin(), have_same_entries)) {
        ARROW_ASSIGN_OR_RAISE(whole, arrow::Concatenate(*pieces, pool));
    }
    if (whole) *pieces = {whole};
    return Status::OK();
}

} // namespace tenon
