#include "session/syntax.h"
#include "sql/parse/tree.h"

#include <ctype.h>
#include <strings.h>

static bool is_in_word(char byte) { return isalnum((unsigned char)byte) || byte == '_'; }

static int locate(const tn_session *session, tn_text word, int from) {
    tn_text text = session->statement.text;
    for (size_t at = (size_t)from, end; (end = at + word.size) <= text.size; at++)
        if (strncasecmp(text.data + at, word.data, word.size) == 0 &&
            (at == 0 || !is_in_word(text.data[at - 1])) &&
            (end == text.size || !is_in_word(text.data[end])))
            return (int)at;
    return from;
}

int tn_locate(const tn_session *session, const char *word, int from) {
    return locate(session, tn_text_of(word), from);
}

tn_status tn_refuse_clauses(tn_session *session, const tn_refused_clause *clauses, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *name = clauses[i].name;
        if (clauses[i].is_given)
            return tn_refuse_here(session, locate(session, (tn_text){name, strcspn(name, " ")}, 0),
                                  name);
    }
    return TN_OK;
}

static bool needs_next_word(const char *word) {
    static const char *const words[] = {"CREATE", "ALTER",        "DROP",    "OR",    "REPLACE",
                                        "TEMP",   "MATERIALIZED", "FOREIGN", "START", "TEMPORARY"};
    for (size_t i = 0; i < TN_COUNT(words); i++)
        if (strcmp(word, words[i]) == 0) return true;
    return false;
}

tn_status tn_refuse_statement(tn_session *session) {
    tn_text text = session->statement.text;
    char name[64] = "";
    size_t size = 0, word = 0;
    for (size_t at = 0; at < text.size && size + 1 < sizeof name; at++) {
        if (isalpha((unsigned char)text.data[at])) {
            name[size++] = (char)toupper((unsigned char)text.data[at]);
        } else if (size > word) {
            if (!needs_next_word(name + word)) break;
            name[size++] = ' ';
            word = size;
        }
    }
    return tn_refuse_here(session, 0, name);
}

tn_placed_name tn_name_after(const tn_session *session, const char *identifier, int from) {
    const char *name = tn_statement_name(&session->statement, identifier);
    return (tn_placed_name){name, tn_locate(session, name, from)};
}

tn_status tn_name_of_table(tn_session *session, const PgQuery__RangeVar *table,
                           tn_placed_name *name) {
    *name =
        (tn_placed_name){tn_statement_name(&session->statement, table->relname), table->location};
    if (tn_is_in_other_schema(table))
        return tn_refuse_here(session, table->location, "a name with a schema");
    return TN_OK;
}

tn_status tn_option_boolean(tn_session *session, const PgQuery__DefElem *option, bool *value) {
    const PgQuery__Node *given = option->arg;
    *value = true;
    if (!given) return TN_OK;
    if (given->node_case == PG_QUERY__NODE__NODE_BOOLEAN) {
        *value = given->boolean->boolval;
        return TN_OK;
    }
    if (given->node_case == PG_QUERY__NODE__NODE_INTEGER) {
        *value = given->integer->ival == 1;
        if (*value || given->integer->ival == 0) return TN_OK;
    }
    if (given->node_case == PG_QUERY__NODE__NODE_STRING) {
        const char *word = given->string->sval;
        *value = strcasecmp(word, "true") == 0 || strcasecmp(word, "on") == 0;
        if (*value || strcasecmp(word, "false") == 0 || strcasecmp(word, "off") == 0) return TN_OK;
    }
    return tn_fail_here(session, option->location, "%s requires a Boolean value", option->defname);
}

tn_status tn_option_text(tn_session *session, const PgQuery__DefElem *option, const char **value) {
    if (!option->arg || option->arg->node_case != PG_QUERY__NODE__NODE_STRING)
        return tn_fail_here(session, option->location, "%s requires a string", option->defname);
    *value = option->arg->string->sval;
    return TN_OK;
}
