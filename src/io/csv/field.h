/* field.h: one field's value, and its spelling in another dialect. The slow, exact path. */
#ifndef TN_CSV_FIELD_H
#define TN_CSV_FIELD_H

#include "io/csv/index.h"

typedef struct {
    tn_text text; /* if quoted, what is between the quotes; else the whole field */
    bool quoted;
    bool escaped; /* `text` holds doubled quotes */
    bool broken;  /* text follows the closing quote, so its value is in doubt */
} tn_csv_field;

tn_text tn_csv_trim(tn_text text, char delimiter);

/* A text that stands for NULL, in a list. */
typedef struct tn_csv_null {
    const struct tn_csv_null *next;
    tn_text text;
} tn_csv_null;

/* Puts a copy of `text`, which lasts as the query does, at the front of `*list`. */
TN_CHECKED tn_status tn_csv_add_null(tn_context *ctx, const tn_csv_null **list, tn_text text);

/* `bytes` are all that lies between two separators. */
tn_csv_field tn_csv_field_read(tn_text bytes, char delimiter);

/* The same without the blanks around an unquoted field, as a key is read. */
tn_csv_field tn_csv_field_read_trimmed(tn_text bytes, char delimiter);

bool tn_csv_field_equals(tn_csv_field field, tn_text value, bool any_case);
bool tn_csv_field_is_among(tn_csv_field field, const tn_csv_null *nulls);

/* Writes the value, at most `field.text.size` bytes, and returns its end. */
char *tn_csv_field_value(char *to, tn_csv_field field);

/* Writes the field, quoted only if it needs to be or would lose blanks, and returns its end. */
char *tn_csv_field_write(char *to, tn_csv_field field, char delimiter);

static inline size_t tn_csv_written_size_max(size_t size) { return 2 * size + 2; }

#endif
