/* slicer.h: a table's files, for someone who has several processes share the reading of them. */
#ifndef TN_SLICER_H
#define TN_SLICER_H

#include "base/common.h"

/* What a place in a file counts. A stream, which is compressed or converted, is one unit. */
typedef enum { TN_BYTE_UNITS, TN_ROW_GROUP_UNITS, TN_STREAM_UNIT } tn_slice_unit;

typedef struct {
    size_t file;
    uint64_t from, to; /* in text, each is the start of a record or the file's end */
    uint64_t line;     /* that `from` is on */
} tn_slice;

typedef struct {
    const char *path;
    tn_slice_unit unit;
    tn_slice rows; /* all of them */
    double bytes;  /* of those; an estimate, unless the units are bytes */
    char delimiter;
    bool defines_columns; /* without it, the table's names or types might be others */
} tn_table_file;

typedef struct tn_slicer tn_slicer;
struct tn_slicer {
    size_t file_count;
    tn_table_file (*file)(const tn_slicer *slicer, size_t index);
    /* Makes these slices, in this order, the table's rows. There is at least one, and each lies
     * within its file. Its columns stay as they are. May be called again between scans. */
    tn_status (*narrow)(tn_slicer *slicer, const tn_slice *slices, size_t count);
};

#endif
