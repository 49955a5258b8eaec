/* parts.h: a table that is several text files, and the steps of making and reading it.
 * No file stays open: each is opened once for its header, and again for each scan. */
#ifndef TN_GLOB_PARTS_H
#define TN_GLOB_PARTS_H

#include "data/slicer.h"
#include "io/csv/bookmark.h"
#include "io/csv/table.h"

#define TN_NO_COLUMN SIZE_MAX

/* A header, which any number of files share. */
typedef struct tn_shape {
    struct tn_shape *next;
    tn_csv_names names;
    size_t *sources; /* for the table's first `source_count` columns: which of these each is */
    size_t source_count;
    bool is_whole; /* these are the table's columns, in its order */
} tn_shape;

static inline size_t tn_source_of(const tn_shape *shape, size_t column) {
    return column < shape->source_count ? shape->sources[column] : TN_NO_COLUMN;
}

typedef struct {
    tn_csv_bookmark bookmark;
    tn_shape *shape; /* NULL if the file is empty */
    size_t bytes;    /* of its rows; an estimate, if it is a stream */
    uint32_t header_line, doubtful_header_line;
    bool drops_lines, is_surveyed, defines_columns;
} tn_part;

typedef struct {
    tn_csv_table text;
    tn_part *parts;
    size_t count;
    size_t decoding_memory; /* the most that one of them takes */
    size_t workers;         /* how many may be open at once */
    tn_slicer slicer;
    const tn_part *files; /* the parts, before any narrowing */
} tn_parts;

/* Whether it is one morsel. A stream can be decoded beside others only as a whole. Its rows then
 * wait for their turn, so it should fit a worker's output buffers. */
static inline bool tn_part_is_small(const tn_parts *self, const tn_part *part) {
    size_t chunks = part->bookmark.is_stream ? self->text.file.ctx->limits.output_buffers / 2 : 1;
    return part->bytes <= chunks * self->text.chunk_size;
}

/* Reads all headers, on all workers. The parts have only their paths so far. */
TN_CHECKED tn_status tn_parts_survey(tn_parts *self, const tn_csv_options *options);

/* Opens a part's file and finds its header. Whether or not that fails, it is then closed with
 * tn_part_close. */
typedef struct {
    tn_csv_file file;
    tn_csv_header header;
    tn_arena arena;
} tn_part_head;

TN_CHECKED tn_status tn_part_open(const tn_parts *self, const tn_part *part,
                                  const tn_csv_options *options, tn_part_head *head);
void tn_part_close(tn_part_head *head);

/* Matches the shapes' columns by name, and describes the table. No part is empty. */
TN_CHECKED tn_status tn_parts_merge(tn_parts *self, const tn_csv_options *options,
                                    tn_csv_description *found);

TN_CHECKED tn_status tn_parts_open_scan(tn_table *table, const tn_scan_spec *spec,
                                        tn_source **source);

#endif
