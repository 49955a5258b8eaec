#include "write/keys.h"

#include <stdlib.h>

/* Of places in one list of names. */
static int by_name(const void *a, const void *b) {
    return strcmp(**(const char *const *const *)a, **(const char *const *const *)b);
}

static int by_name_and_place(const void *a, const void *b) {
    const char *const *one = *(const char *const *const *)a, *const *other =
                                                                 *(const char *const *const *)b;
    int order = by_name(a, b);
    return order ? order : (one > other) - (one < other);
}

const char **tn_distinct_names(tn_context *ctx, const char *const *names, size_t count) {
    const char **distinct = TN_NEW(ctx, &ctx->arena, const char *, count);
    const char *const **sorted = TN_NEW(ctx, &ctx->arena, const char *const *, count);
    if (!distinct || !sorted) return NULL;
    for (size_t i = 0; i < count; i++) sorted[i] = &names[i];
    qsort(sorted, count, sizeof *sorted, by_name_and_place);
    for (size_t i = 0, number = 1; i < count; i++) {
        const char *name = *sorted[i], *const *place = &name;
        if (i == 0 || by_name(&sorted[i - 1], &sorted[i]) != 0)
            number = 1;
        else
            do {
                if (!(name = tn_arena_printf(ctx, &ctx->arena, "%s_%zu", *sorted[i], ++number)))
                    return NULL;
            } while (bsearch(&place, sorted, count, sizeof *sorted, by_name));
        distinct[sorted[i] - names] = name;
    }
    return distinct;
}
