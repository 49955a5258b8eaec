/* parquet.h: the memory that writing a Parquet file takes. */
#ifndef TN_WRITE_PARQUET_H
#define TN_WRITE_PARQUET_H

#include "base/limits.h"

size_t tn_parquet_writer_size(const tn_limits *limits);

#endif
