/* syntax.h: the parts of a parse tree that several statements have. */
#ifndef TN_SESSION_SYNTAX_H
#define TN_SESSION_SYNTAX_H

#include "session/state.h"

/* A name, and where it stands. */
typedef struct {
    const char *text;
    int location;
} tn_placed_name;

/* Where `word` first stands whole in the statement, in any case, from `from` on; else `from`. The
 * tree has no location for keywords, or for names in lists. */
int tn_locate(const tn_session *session, const char *word, int from);

/* A clause that a statement may have, but tenon does not. */
typedef struct {
    bool is_given;
    const char *name;
} tn_refused_clause;

/* Refuses the first that is given, at the first word of its name. */
TN_CHECKED tn_status tn_refuse_clauses(tn_session *session, const tn_refused_clause *clauses,
                                       size_t count);

#define TN_REFUSE_CLAUSES(session, ...)                                                            \
    tn_refuse_clauses(session, (tn_refused_clause[]){__VA_ARGS__},                                 \
                      TN_COUNT(((tn_refused_clause[]){__VA_ARGS__})))

/* Refuses the statement by its first words. */
tn_status tn_refuse_statement(tn_session *session);

/* For a name that stands after `from`. */
tn_placed_name tn_name_after(const tn_session *session, const char *identifier, int from);

TN_CHECKED tn_status tn_name_of_table(tn_session *session, const PgQuery__RangeVar *table,
                                      tn_placed_name *name);

TN_CHECKED tn_status tn_option_boolean(tn_session *session, const PgQuery__DefElem *option,
                                       bool *value);
TN_CHECKED tn_status tn_option_text(tn_session *session, const PgQuery__DefElem *option,
                                    const char **value);

#endif
