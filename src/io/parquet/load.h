/* load.h: the Parquet module, which is loaded on first use, and the memory that it is lent. */
#ifndef TN_PARQUET_LOAD_H
#define TN_PARQUET_LOAD_H

#include "base/context.h"
#include "io/parquet/module.h"

#define TN_MIN_PARQUET_MEMORY (128 * TN_MIB)

/* The most that a module says its libraries take. */
#define TN_PARQUET_LIBRARY_BYTES (48 * TN_MIB)

/* How much of `wanted` to keep from the operators. Readers and writers reserve for the worst case,
 * which is rare, and an operator that is left with next to nothing takes very long. */
static inline size_t tn_parquet_reserve(const tn_limits *limits, size_t wanted) {
    size_t spare = tn_spare_memory(limits), kept = TN_PARQUET_LIBRARY_BYTES + limits->memory / 8;
    return tn_min(wanted, spare - tn_min(kept, spare));
}

/* Charges Arrow's libraries to the budget, once. `path` is the file that needs the module. NULL,
 * with the context's error set, if there is no module or the budget is too small. */
const tn_parquet_module *tn_parquet_load(tn_context *ctx, const char *path);

tn_parquet_memory tn_parquet_memory_of(tn_context *ctx, size_t most_idle);

#endif
