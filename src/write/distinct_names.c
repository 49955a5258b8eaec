#include "write/distinct_names.h"

#include <stdlib.h>

typedef struct {
    const char *name;
    size_t column;
} entry;

static int by_name(const void *a, const void *b) {
    return strcmp(((const entry *)a)->name, ((const entry *)b)->name);
}

static int by_name_and_column(const void *a, const void *b) {
    int order = by_name(a, b);
    return order ? order : ((const entry *)a)->column < ((const entry *)b)->column ? -1 : 1;
}

const char **tn_distinct_names(tn_context *ctx, const char *const *names, size_t count) {
    const char **distinct = TN_NEW(ctx, &ctx->arena, const char *, count);
    entry *sorted = TN_NEW(ctx, &ctx->arena, entry, count);
    if (!distinct || !sorted) return NULL;
    for (size_t i = 0; i < count; i++) sorted[i] = (entry){names[i], i};
    qsort(sorted, count, sizeof *sorted, by_name_and_column);
    for (size_t i = 0, number = 1; i < count; i++) {
        entry own = sorted[i];
        bool is_taken = i > 0 && by_name(&sorted[i - 1], &own) == 0;
        if (!is_taken) number = 1;
        for (; is_taken; is_taken = bsearch(&own, sorted, count, sizeof *sorted, by_name)) {
            own.name = tn_arena_printf(ctx, &ctx->arena, "%s_%zu", sorted[i].name, ++number);
            if (!own.name) return NULL;
        }
        distinct[own.column] = own.name;
    }
    return distinct;
}
