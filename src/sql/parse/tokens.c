#include "sql/parse/tokens.h"

/* What lies between a pair of brackets, or CASE and END. Its items are separated by commas, AND, OR
 * and the like, which make lists and not depth. */
typedef struct {
    bool is_case, is_query, has_and, has_or;
    bool in_between;   /* the next AND is BETWEEN's */
    unsigned links;    /* joins and set operations, which may be above any item */
    unsigned finished; /* the depth of the deepest item before this one */
    unsigned operators, deepest_operand;
} group;

static unsigned item_depth(const group *g) {
    return (unsigned)tn_max(g->finished, g->operators + g->deepest_operand);
}

static unsigned depth_of(const group *g) {
    return item_depth(g) + g->links + g->is_query + g->has_and + g->has_or;
}

static void end_item(group *g) {
    g->finished = item_depth(g);
    g->operators = g->deepest_operand = 0;
}

static bool is_operator(int kind) {
    switch (kind) {
    case TN_TOKEN(Op):
    case TN_TOKEN(OPERATOR):
    case TN_TOKEN(TYPECAST):
    case TN_TOKEN(LESS_EQUALS):
    case TN_TOKEN(GREATER_EQUALS):
    case TN_TOKEN(NOT_EQUALS):
    case TN_TOKEN(NOT):
    case TN_TOKEN(IS):
    case TN_TOKEN(ISNULL):
    case TN_TOKEN(NOTNULL):
    case TN_TOKEN(IN_P):
    case TN_TOKEN(BETWEEN):
    case TN_TOKEN(LIKE):
    case TN_TOKEN(ILIKE):
    case TN_TOKEN(SIMILAR):
    case TN_TOKEN(ESCAPE):
    case TN_TOKEN(COLLATE):
    case TN_TOKEN(AT): return true;
    default: return kind < 128 && strchr("+-*/%^<>=", kind);
    }
}

static void count_token(group *g, int previous, int kind) {
    bool is_star =
        kind == '*' && (previous == TN_TOKEN(SELECT) || previous == ',' || previous == '.');
    g->operators += is_operator(kind) && !is_star;
    switch (kind) {
    case TN_TOKEN(JOIN):
    case TN_TOKEN(UNION):
    case TN_TOKEN(INTERSECT):
    case TN_TOKEN(EXCEPT):
        g->links++;
        end_item(g);
        break;
    case TN_TOKEN(SELECT):
    case TN_TOKEN(VALUES):
    case TN_TOKEN(WITH): g->is_query = true; break;
    case TN_TOKEN(BETWEEN): g->in_between = true; break;
    case TN_TOKEN(AND):
        g->has_and |= !g->in_between;
        if (!g->in_between) end_item(g);
        g->in_between = false;
        break;
    case TN_TOKEN(OR):
        g->has_or = true;
        end_item(g);
        break;
    case TN_TOKEN(FROM):
        if (previous != TN_TOKEN(DISTINCT)) end_item(g);
        break;
    case TN_TOKEN(WHERE):
    case TN_TOKEN(HAVING):
    case TN_TOKEN(ON):
    case TN_TOKEN(WHEN):
    case TN_TOKEN(THEN):
    case TN_TOKEN(ELSE):
    case ',': end_item(g); break;
    default: break;
    }
}

static group *close_group(group *inner) {
    group *outer = inner - 1;
    outer->deepest_operand = (unsigned)tn_max(outer->deepest_operand, depth_of(inner) + 1);
    return outer;
}

const tn_token *tn_tokens_too_deep(tn_tokens tokens) {
    group groups[TN_MAX_DEPTH + 2], *top = groups;
    *top = (group){0};
    for (size_t i = 0; i < tokens.count; i++) {
        int kind = tokens.items[i].kind;
        if (kind == '(' || kind == '[' || kind == TN_TOKEN(CASE)) {
            *++top = (group){.is_case = kind == TN_TOKEN(CASE)};
        } else if (kind == ')' || kind == ']') {
            while (top->is_case) top = close_group(top); /* that CASE was a column's label */
            if (top > groups) top = close_group(top);
        } else if (kind == TN_TOKEN(END_P) && top->is_case) {
            top = close_group(top);
        } else {
            count_token(top, i ? tokens.items[i - 1].kind : 0, kind);
        }
        if ((size_t)(top - groups) + depth_of(top) > TN_MAX_DEPTH) return &tokens.items[i];
    }
    while (top > groups) top = close_group(top);
    return depth_of(top) > TN_MAX_DEPTH ? &tokens.items[tokens.count - 1] : NULL;
}

/* The part of a query that the text within one pair of brackets has come to. */
typedef enum { ELSEWHERE, IN_SELECT_LIST, IN_FROM } clause;

static clause clause_after(clause current, int previous, int kind, bool at_table) {
    switch (kind) {
    case TN_TOKEN(SELECT): return IN_SELECT_LIST;
    case TN_TOKEN(FROM):
        return current == IN_SELECT_LIST && previous != TN_TOKEN(DISTINCT) ? IN_FROM : current;
    case TN_TOKEN(VALUES):
    case TN_TOKEN(WITH): return at_table ? ELSEWHERE : current;
    case TN_TOKEN(GROUP_P): return previous == TN_TOKEN(WITHIN) ? current : ELSEWHERE;
    case TN_TOKEN(WHERE):
    case TN_TOKEN(HAVING):
    case TN_TOKEN(WINDOW):
    case TN_TOKEN(ORDER):
    case TN_TOKEN(LIMIT):
    case TN_TOKEN(OFFSET):
    case TN_TOKEN(FETCH):
    case TN_TOKEN(RETURNING):
    case TN_TOKEN(UNION):
    case TN_TOKEN(INTERSECT):
    case TN_TOKEN(EXCEPT): return ELSEWHERE;
    default: return current;
    }
}

static bool may_precede_query(int kind) {
    return !kind || kind == '(' || kind == TN_TOKEN(AS) || kind == TN_TOKEN(UNION) ||
           kind == TN_TOKEN(ALL) || kind == TN_TOKEN(EXPLAIN);
}

void tn_tokens_mark_files(tn_tokens tokens) {
    clause clauses[TN_MAX_DEPTH + 2], *top = clauses;
    *top = ELSEWHERE;
    bool at_table = false;
    int previous = 0;
    for (size_t i = 0; i < tokens.count; i++) {
        int kind = tokens.items[i].kind;
        tokens.items[i].is_file = at_table && kind == TN_TOKEN(SCONST);
        if (kind == '(' || kind == '[') {
            *++top = at_table ? IN_FROM : ELSEWHERE;
        } else if (kind == ')' || kind == ']') {
            if (top > clauses) top--;
            at_table = false;
        } else {
            clause before = *top;
            *top = clause_after(before, previous, kind, at_table);
            at_table =
                *top == IN_FROM && (before != IN_FROM || kind == ',' || kind == TN_TOKEN(JOIN));
            at_table |= kind == TN_TOKEN(TABLE) && may_precede_query(previous);
        }
        previous = kind;
    }
}
