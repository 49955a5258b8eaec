/* scan.h: reads a Parquet table on all workers. */
#ifndef TN_PARQUET_SCAN_H
#define TN_PARQUET_SCAN_H

#include "data/slicer.h"
#include "data/table.h"
#include "io/parquet/files.h"
#include "tenon_arrow.h"

typedef struct {
    tn_table table;
    tn_parquet_files files;
    struct ArrowSchema schema;
    tn_arrow_type type;         /* a struct of all the columns */
    const tn_row_group *groups; /* the files', unless the table has been narrowed */
    size_t group_count;
    double row_size;
    bool can_skip; /* in every column, so workers can share a row group */
    size_t most_readers;
    tn_slicer slicer;
} tn_parquet_table;

size_t tn_count_parquet_morsels(const tn_parquet_table *table);

TN_CHECKED tn_status tn_open_parquet_scan(tn_table *table, const tn_scan_spec *spec,
                                          tn_source **source);

#endif
