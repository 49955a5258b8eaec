/* cuts.h: proves where a file's records start, from stretches that are surveyed independently.
 *
 * The start of a line is either that of a record, or within quotes. A stretch is whole lines, and
 * is indexed under both suppositions. Whoever has all of them follows the true one from the file's
 * first row, so no text can pass for what it is not. */
#ifndef TN_CSV_CUTS_H
#define TN_CSV_CUTS_H

#include "base/context.h"

typedef struct {
    uint64_t start; /* of its first line */
    uint64_t lines;
    bool ends_in_quotes[2]; /* by whether it starts in them */
    /* If it starts in quotes: where the next record does, or 0, and the lines before that. */
    uint64_t next_record, lines_before;
    bool is_too_long; /* a line is, to be read; the other fields then mean nothing */
} tn_csv_stretch;

/* Surveys the lines that start in [from, to) of a plain file, whose rows start at `first`. */
TN_CHECKED tn_status tn_csv_survey_stretch(tn_context *ctx, const char *path, char delimiter,
                                           uint64_t first, uint64_t from, uint64_t to,
                                           tn_csv_stretch *stretch);

#endif
