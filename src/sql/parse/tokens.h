/* tokens.h: what is learnt from a statement's tokens before it is parsed. */
#ifndef TN_SQL_TOKENS_H
#define TN_SQL_TOKENS_H

#include "sql/parse/parser.h"

/* A keyword that can only be a name, as after a dot, has the kind of an identifier. */
typedef struct {
    int kind; /* TN_TOKEN(...), or the character itself */
    int start, end;
    bool is_file; /* a string that stands where a table does */
} tn_token;

/* Without comments. */
typedef struct {
    tn_token *items;
    size_t count;
} tn_tokens;

/* The token at which the tree may get deeper than TN_MAX_DEPTH, or NULL. libpg_query and protobuf
 * recurse without a check, so this has to be known beforehand. */
const tn_token *tn_tokens_too_deep(tn_tokens tokens);

/* Sets `is_file`. The tokens are not too deep. */
void tn_tokens_mark_files(tn_tokens tokens);

#endif
