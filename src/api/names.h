/* names.h: column names as users type them: in lists, quoted or not, in any case, or misspelt. */
#ifndef TN_NAMES_H
#define TN_NAMES_H

#include "base/name_table.h"
#include "base/suggest.h"
#include "base/text.h"
#include "data/table.h"

/* Takes the text before the first `separator` that is outside double quotes off `*rest`, and trims
 * it. `rest->data` becomes NULL if there was no separator. */
tn_text tn_split_off(tn_text *rest, const char *separator);

/* The name that `text` spells, without its double quotes. Lasts as the query does. */
const char *tn_name_of(tn_context *ctx, tn_text text);

/* A list such as a,b=c, split but not yet looked up. */
typedef struct {
    const char *text;
    size_t count;
    const char **whole;    /* each item as one name, in case a column's name holds "=" */
    const char **names[2]; /* on the left and on the right */
} tn_key_names;

TN_CHECKED tn_status tn_split_keys(tn_context *ctx, const char *text, tn_key_names *keys);

typedef struct {
    const char *const *items;
    size_t count;
    const tn_name_table *index; /* if not NULL, two: by spelling, and in any case */
} tn_names;

#define TN_NAME_MISSING SIZE_MAX
#define TN_NAME_AMBIGUOUS (SIZE_MAX - 1)

/* The names of a table's columns. They last as the query does. */
TN_CHECKED tn_status tn_names_of_table(tn_context *ctx, const tn_table *table, tn_names *names);

/* For many look-ups: makes each take constant time, for as long as `arena` lasts. */
TN_CHECKED tn_status tn_index_names(tn_context *ctx, tn_arena *arena, tn_names *names);

/* In any case. */
bool tn_has_name(tn_names names, const char *name);

/* The index of the one name spelled so, or else of the one that differs only in case, or else of
 * the one that lacks its outer blanks. */
size_t tn_find_name(tn_names names, const char *name);

/* Fails as a wrong call, saying why `name` was not found in `where` and what is there. */
tn_status tn_fail_lookup(tn_context *ctx, tn_names names, const char *name, const char *where,
                         const char *advice);

/* "a, b, c", cut short if there are many. */
tn_phrase tn_list_names(tn_names names);

#endif
