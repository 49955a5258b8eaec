/* spell.h: values as text. */
#ifndef TN_SPELL_H
#define TN_SPELL_H

#include "expr/kernel.h"

static inline char *tn_format_boolean(char *to, int64_t truth) {
    *to = truth ? 't' : 'f';
    return to + 1;
}

/* Writes a value that is not text, with the room that value/format.h asks for. */
char *tn_format_value(char *to, tn_sql_type type, tn_vector values, size_t row);

/* The text that the output shows for a value. Text and cells stay as they are. */
const tn_expr *tn_spelled(tn_context *ctx, const tn_expr *value);

/* The cast of a value that is not text, or is binary: that is spelled as "\x00ff",
 * unless it is a UUID. */
const tn_expr *tn_cast_to_text(tn_context *ctx, const tn_expr *value);

#endif
