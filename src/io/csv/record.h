/* record.h: walks a block one record and one field at a time. The slow path, for a few records. */
#ifndef TN_CSV_RECORD_H
#define TN_CSV_RECORD_H

#include "io/csv/block.h"

/* The least that is looked at, from the first line that is neither skipped nor blank. */
#define TN_CSV_FIRST_PEEK (32 * TN_KIB)

typedef struct {
    size_t start, end; /* without its line end */
    size_t next;       /* where the record after it starts */
    size_t fields, filled;
    size_t used; /* the fields up to the last that is more than blanks */
} tn_csv_record;

/* The first record from `at` on that is not blank; one without fields if there is none. */
tn_csv_record tn_csv_record_at(const tn_csv_file *file, const tn_csv_block *block, size_t at);

/* The same within the first peek of an input's head, which is alike for a file and a pipe. */
tn_csv_record tn_csv_first_row_at(const tn_csv_file *file, const tn_csv_block *block, size_t at);

/* The bytes of the field at `*at`, which moves to the next one. */
tn_text tn_csv_next_field(const tn_csv_block *block, const tn_csv_record *in, size_t *at);

/* The same, read as a column's name: blanks around it are no part of it, even within quotes. */
tn_csv_field tn_csv_next_name(const tn_csv_file *file, const tn_csv_block *block,
                              const tn_csv_record *in, size_t *at);

#endif
