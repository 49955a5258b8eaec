/* candidate.h: a text input's header as it would be with one delimiter.
 * With keys, it is the first line that holds them, unless that looks like a row. Without, it is the
 * first line that is not blank, unless that and the next few are beyond doubt a title. */
#ifndef TN_CSV_CANDIDATE_H
#define TN_CSV_CANDIDATE_H

#include "io/csv/reader.h"
#include "io/csv/record.h"

typedef struct {
    char delimiter;
    tn_csv_record header; /* without fields if there is no whole record */
    bool has_keys;
    bool agrees;            /* the record after it has as many fields */
    bool under_title;       /* found without keys */
    bool cut_short;         /* the search ran out of records, so more of them may change it */
    size_t bare_delimiters; /* in the header */
    size_t first_start;     /* of the first record, which may be a title */
    size_t doubtful_start;  /* if not 0, the start of a later record that may be the header */
} tn_csv_candidate;

/* `block` is the input's head, indexed with the file's delimiter. */
tn_csv_candidate tn_csv_consider(const tn_csv_file *file, const tn_csv_block *block,
                                 const tn_csv_options *options);

/* Whether `later` is likelier than `earlier`, whose delimiter is the more usual one. */
bool tn_csv_is_likelier(const tn_csv_candidate *later, const tn_csv_candidate *earlier);

#endif
