#include "sql/scope.h"

#include "base/suggest.h"
#include "expr/inspect.h"

#include <stdlib.h>
#include <strings.h>

tn_status tn_range_add(tn_context *ctx, tn_range *range, tn_named column) {
    if (!column.value) return TN_FAILED;
    range->columns = tn_grown(ctx, range->columns, range->count, sizeof column);
    if (!range->columns) return TN_FAILED;
    column.is_shared = false;
    range->columns[range->count++] = column;
    return TN_OK;
}

tn_status tn_range_add_visible(tn_context *ctx, tn_range *range, const tn_range *list) {
    for (; list; list = list->next)
        for (size_t i = 0; i < list->count && !list->only_qualified; i++)
            TN_TRY(tn_range_add(ctx, range, list->columns[i]));
    return TN_OK;
}

tn_status tn_range_rename(tn_binder *binder, tn_range *range, tn_node *const *names, size_t count,
                          const char *what, int location) {
    if (count > range->count)
        return tn_reject(binder, location,
                         "%s \"%s\" has %zu columns available but %zu columns specified", what,
                         range->alias, range->count, count);
    for (size_t i = 0; i < count; i++) {
        range->columns[i].name = tn_node_name(binder->statement, names[i]);
        range->columns[i].any_case = false;
    }
    return TN_OK;
}

static bool has_chosen_alias(const tn_range *range) {
    return range->alias && !range->alias_is_stem;
}

tn_status tn_ranges_append(tn_binder *binder, tn_range **list, tn_range *more, int location) {
    for (; *list; list = &(*list)->next)
        for (const tn_range *other = more; other && has_chosen_alias(*list); other = other->next)
            if (has_chosen_alias(other) && strcmp(other->alias, (*list)->alias) == 0)
                return tn_reject(binder, location, "table name \"%s\" specified more than once",
                                 other->alias);
    *list = more;
    return TN_OK;
}

static int compare_names(const void *a, const void *b) {
    return strcasecmp((*(const tn_named *const *)a)->name, (*(const tn_named *const *)b)->name);
}

static tn_status index_names(tn_context *ctx, tn_range *range) {
    if (range->by_name) return TN_OK;
    range->by_name = TN_NEW(ctx, &ctx->arena, tn_named *, range->count);
    if (!range->by_name) return TN_FAILED;
    for (size_t i = 0; i < range->count; i++) range->by_name[i] = &range->columns[i];
    qsort(range->by_name, range->count, sizeof(tn_named *), compare_names);
    return TN_OK;
}

static size_t first_not_below(const tn_range *range, const char *name) {
    size_t low = 0, high = range->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcasecmp(range->by_name[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

typedef struct {
    tn_name_match exact, in_any_case;
} matches;

static tn_name_match best_of(matches found) {
    return found.exact.count ? found.exact : found.in_any_case;
}

static tn_status match_in(tn_context *ctx, tn_range *range, const char *name, matches *found) {
    TN_TRY(index_names(ctx, range));
    for (size_t i = first_not_below(range, name); i < range->count; i++) {
        tn_named *column = range->by_name[i];
        if (strcasecmp(column->name, name) != 0) break;
        bool is_exact = strcmp(column->name, name) == 0;
        if (!is_exact && !column->any_case) continue;
        tn_name_match *match = is_exact ? &found->exact : &found->in_any_case;
        if (!match->count++) match->column = column;
        match->differ |= !tn_expr_same(match->column->value, column->value);
    }
    return TN_OK;
}

tn_status tn_ranges_find(tn_context *ctx, tn_range *list, const char *name, tn_name_match *match) {
    matches found = {0};
    for (; list; list = list->next)
        if (!list->only_qualified) TN_TRY(match_in(ctx, list, name, &found));
    *match = best_of(found);
    return TN_OK;
}

static size_t count_aliased(tn_range *list, const char *alias, bool any_case, tn_range **found) {
    size_t count = 0;
    for (; list; list = list->next) {
        if (!list->alias || (any_case && !list->alias_is_stem)) continue;
        if ((any_case ? strcasecmp : strcmp)(list->alias, alias) != 0) continue;
        *found = list;
        count++;
    }
    return count;
}

static tn_status fail_missing_range(tn_binder *binder, const tn_scope *scope, const char *alias,
                                    int location) {
    tn_suggestion nearest = tn_suggestion_for(alias);
    for (; scope; scope = scope->outer)
        for (const tn_range *range = scope->ranges; range; range = range->next)
            if (range->alias) tn_suggest(&nearest, range->alias);
    if (!nearest.name)
        return tn_reject(binder, location, "missing FROM-clause entry for table \"%s\"", alias);
    return tn_reject(binder, location,
                     "missing FROM-clause entry for table \"%s\"; did you mean \"%s\"?", alias,
                     nearest.name);
}

tn_range *tn_scope_range(tn_binder *binder, const tn_scope *scope,
                         const PgQuery__ColumnRef *reference, const tn_scope **home) {
    int location = reference->location;
    if (reference->n_fields > 2)
        return TN_NULL_AFTER(tn_refuse(binder, location, "a name with a schema"));
    const char *alias = tn_node_name(binder->statement, reference->fields[0]);
    for (*home = scope; *home; *home = (*home)->outer) {
        tn_range *range = NULL;
        size_t count = count_aliased((*home)->ranges, alias, false, &range);
        if (!count) count = count_aliased((*home)->ranges, alias, true, &range);
        if (count > 1)
            return TN_NULL_AFTER(
                tn_reject(binder, location, "table reference \"%s\" is ambiguous", alias));
        if (count) return range;
    }
    return TN_NULL_AFTER(fail_missing_range(binder, scope, alias, location));
}

static void suggest_from(tn_suggestion *nearest, const tn_range *range) {
    for (size_t i = 0; i < range->count; i++) tn_suggest(nearest, range->columns[i].name);
}

/* `range` is NULL for a bare name. */
static tn_status fail_missing_column(tn_binder *binder, const tn_scope *scope,
                                     const tn_range *range, const char *name, int location) {
    tn_suggestion nearest = tn_suggestion_for(name);
    if (range) suggest_from(&nearest, range);
    for (; scope && !range; scope = scope->outer) {
        tn_range *table;
        if (count_aliased(scope->ranges, name, false, &table))
            return tn_reject(binder, location,
                             "a whole row as a value is not supported; write %s.* for its columns",
                             name);
        for (table = scope->ranges; table; table = table->next) suggest_from(&nearest, table);
    }
    char advice[TN_MESSAGE_SIZE / 2] = "";
    if (nearest.name) snprintf(advice, sizeof advice, "; did you mean \"%s\"?", nearest.name);
    if (range)
        return tn_reject(binder, location, "column %s.%s does not exist%s", range->alias, name,
                         advice);
    return tn_reject(binder, location, "column \"%s\" does not exist%s", name, advice);
}

const tn_named *tn_scope_column(tn_binder *binder, const tn_scope *scope,
                                const PgQuery__ColumnRef *reference, const tn_scope **home) {
    int location = reference->location;
    if (tn_is_star(reference))
        return TN_NULL_AFTER(tn_refuse(binder, location, "a whole row as a value"));
    const char *name = tn_node_name(binder->statement, reference->fields[reference->n_fields - 1]);
    tn_range *range = NULL;
    tn_name_match match = {0};
    if (reference->n_fields > 1) {
        matches found = {0};
        range = tn_scope_range(binder, scope, reference, home);
        if (!range || match_in(binder->ctx, range, name, &found) != TN_OK) return NULL;
        match = best_of(found);
    }
    for (const tn_scope *level = scope; level && !range && !match.count; level = level->outer) {
        if (tn_ranges_find(binder->ctx, level->ranges, name, &match) != TN_OK) return NULL;
        *home = level;
    }
    if (match.count > 1)
        return TN_NULL_AFTER(
            tn_reject(binder, location, "column reference \"%s\" is ambiguous", name));
    if (!match.count) fail_missing_column(binder, scope, range, name, location);
    return match.column;
}

const char *tn_scope_describe(tn_context *ctx, const tn_scope *scope, const tn_expr *column) {
    for (const tn_range *range = scope->ranges; range; range = range->next)
        for (size_t i = 0; i < range->count; i++)
            if (range->columns[i].value == column)
                return tn_arena_printf(ctx, &ctx->arena, "%s%s%s", range->alias ? range->alias : "",
                                       range->alias ? "." : "", range->columns[i].name);
    return column->name ? column->name : "?column?";
}
