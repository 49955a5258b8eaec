/* load.h: the Parquet module, which is loaded on first use, and the memory that it is lent. */
#ifndef TN_PARQUET_LOAD_H
#define TN_PARQUET_LOAD_H

#include "base/context.h"
#include "io/parquet/module.h"

#define TN_MIN_PARQUET_MEMORY (128 * TN_MIB)

/* Charges Arrow's libraries to the budget, once. `path` is the file that needs the module. NULL,
 * with the context's error set, if there is no module or the budget is too small. */
const tn_parquet_module *tn_parquet_load(tn_context *ctx, const char *path);

tn_parquet_memory tn_parquet_memory_of(tn_context *ctx, size_t most_idle);

#endif
