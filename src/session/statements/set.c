/* set.c: SET and RESET. */
#include "session/memory.h"
#include "session/statements.h"
#include "value/parse.h"

#include <stdlib.h>
#include <strings.h>

static const char *text_of(tn_session *session, const PgQuery__AConst *value) {
    switch (value->val_case) {
    case PG_QUERY__A__CONST__VAL_SVAL: return value->sval->sval;
    case PG_QUERY__A__CONST__VAL_FVAL: return value->fval->fval;
    case PG_QUERY__A__CONST__VAL_IVAL:
        return tn_arena_printf(session->ctx, &session->ctx->arena, "%d", value->ival->ival);
    default: return "";
    }
}

static tn_status read_work_mem(tn_session *session, const PgQuery__AConst *value, size_t *bytes) {
    static const struct {
        const char *name;
        double kilobytes;
    } units[] = {{"", 1},        {"B", 0x1p-10}, {"kB", 1},
                 {"MB", 0x1p10}, {"GB", 0x1p20}, {"TB", 0x1p30}};
    const char *text = text_of(session, value);
    if (!text) return TN_FAILED;
    char *end;
    double number = strtod(text, &end);
    for (size_t i = 0; end != text && i < TN_COUNT(units); i++) {
        if (strcmp(end + strspn(end, " "), units[i].name) != 0) continue;
        double kilobytes = number * units[i].kilobytes + 0.5;
        if (!(kilobytes * TN_KIB >= TN_MIN_WORK_MEM && kilobytes <= INT32_MAX + 0.5))
            return tn_fail_here(session, value->location,
                                "%s is outside the valid range for parameter \"work_mem\" "
                                "(64 kB .. 2147483647 kB)",
                                text);
        *bytes = (size_t)kilobytes * TN_KIB;
        return TN_OK;
    }
    return tn_fail_here(session, value->location,
                        "invalid value for parameter \"work_mem\": \"%s\"; valid units are B, kB, "
                        "MB, GB and TB",
                        text);
}

/* The algorithms that a setting turns on and off; 0 if it is no such setting. */
static unsigned algorithms_of(const char *name) {
    static const struct {
        const char *name;
        unsigned algorithms;
    } switches[] = {
        {"enable_hashjoin",
         1U << TN_HASH_ALGORITHM | 1U << TN_GRACE_ALGORITHM | 1U << TN_ANY_KEY_ALGORITHM},
        {"enable_mergejoin", 1U << TN_MERGE_ALGORITHM | 1U << TN_RANGE_ALGORITHM},
        {"enable_nestloop", 1U << TN_NESTED_LOOP_ALGORITHM | 1U << TN_BLOCK_NESTED_LOOP_ALGORITHM},
        {"enable_indexscan", 1U << TN_INDEX_ALGORITHM},
    };
    for (size_t i = 0; i < TN_COUNT(switches); i++)
        if (strcasecmp(name, switches[i].name) == 0) return switches[i].algorithms;
    return 0;
}

static tn_status set_algorithms(tn_session *session, const char *name,
                                const PgQuery__AConst *value) {
    int64_t enabled = true;
    const char *text = value ? text_of(session, value) : NULL;
    const char *padded =
        text ? tn_arena_string(session->ctx, &session->ctx->arena, tn_text_of(text)) : NULL;
    if (value && !padded) return TN_FAILED;
    if (value && tn_parse_boolean(tn_text_of(padded), &enabled) != TN_PARSED)
        return tn_fail_here(session, value->location, "parameter \"%s\" requires a Boolean value",
                            name);
    session->ctx->disabled_algorithms &= ~algorithms_of(name);
    if (!enabled) session->ctx->disabled_algorithms |= algorithms_of(name);
    return TN_OK;
}

tn_status tn_run_set(tn_session *session, const PgQuery__VariableSetStmt *set) {
    bool resets_all = set->kind == PG_QUERY__VARIABLE_SET_KIND__VAR_RESET_ALL;
    if (!resets_all && strcasecmp(set->name, "work_mem") != 0 && !algorithms_of(set->name))
        return tn_fail_here(
            session, tn_locate(session, set->name, 0),
            "the setting \"%s\" is not supported; work_mem, enable_hashjoin and its siblings are",
            set->name);
    TN_TRY(TN_REFUSE_CLAUSES(
        session, {set->is_local, "SET LOCAL"},
        {set->kind == PG_QUERY__VARIABLE_SET_KIND__VAR_SET_CURRENT, "FROM CURRENT"}));
    const PgQuery__AConst *value = NULL;
    if (set->kind == PG_QUERY__VARIABLE_SET_KIND__VAR_SET_VALUE) {
        if (set->n_args != 1 || set->args[0]->node_case != PG_QUERY__NODE__NODE_A_CONST)
            return tn_fail_here(session, 0, "SET %s takes only one argument", set->name);
        value = set->args[0]->a_const;
    }
    if (resets_all)
        session->ctx->disabled_algorithms = 0;
    else if (algorithms_of(set->name))
        return set_algorithms(session, set->name, value);
    size_t work_mem = session->options.resources.work_mem;
    if (value) TN_TRY(read_work_mem(session, value, &work_mem));
    tn_divide_memory(session, work_mem);
    return TN_OK;
}
