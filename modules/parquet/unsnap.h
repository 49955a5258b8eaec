// unsnap.h: Snappy decompression with AVX-512, for the processors that have it.
// A page of numbers has two short elements for each value. The library finds each element only once
// it has read the one before, which takes half of a scan's time.
#pragma once

#include <arrow/buffer.h>

#include <span>

namespace tenon {

bool can_unsnap();

// Gives `to` its size and contents. Throws if the bytes are not Snappy's.
void unsnap(std::span<const uint8_t> from, arrow::ResizableBuffer *to);

} // namespace tenon
