// overrides.cc: functions of libarrow's that the module defines again. Arrow's libraries call
// these, because the module comes before them in the loader's search.
#include <arrow/memory_pool.h>
#include <arrow/util/crc32.h>

#ifdef TN_WITH_ISAL
#include <isa-l/crc.h>

// Arrow's own uses no vector instructions, and takes up to a tenth of a join's time.
uint32_t arrow::internal::crc32(uint32_t prev, const void *data, size_t length) {
    return crc32_gzip_refl(prev, static_cast<const unsigned char *>(data), length);
}
#endif

#ifdef TN_TRIMMED_ARROW
// Little is taken from this pool, and starting Arrow's own allocator clears a huge page. Libraries
// that are not trimmed may be pyarrow's too.
arrow::MemoryPool *arrow::default_memory_pool() { return system_memory_pool(); }
#endif
