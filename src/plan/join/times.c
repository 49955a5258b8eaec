/* times.c: whether an as-of join can walk along its right's times; see join/range/timeline.h. */
#include "join/range/timeline.h"
#include "plan/join/draft.h"

/* A few right rows are too few for the sample to tell, and soon tried. */
bool tn_has_rising_times(const tn_join_draft *join) {
    const tn_inequality *bound = &join->bounds[TN_RIGHT];
    if (!bound->test || bound->test != join->relation->as_of) return false;
    const tn_type storage = tn_storage_of(bound->low->type);
    return (storage == TN_INT64 || storage == TN_DOUBLE) &&
           storage == tn_storage_of(bound->high->type) && join->bounds_are_sampled &&
           join->bounds_seen[TN_LEFT].rise &&
           (join->bounds_seen[TN_RIGHT].rise ||
            join->relation->inputs[TN_RIGHT]->rows <= TN_BATCH_ROWS);
}

static bool is_scanned_as(const tn_expr *value, const tn_relation *scan, tn_form form) {
    return value->kind == TN_COLUMN && tn_about(value)->source == scan &&
           tn_about(value)->scanned.form == form;
}

/* Whether the join gives left rows with the offsets of their partners, and does no more. */
static bool gives_only_offsets(const tn_join_draft *join) {
    const tn_join_spec *spec = &join->spec;
    bool shows_right = false;
    for (size_t i = 0; i < spec->column_count; i++) {
        const tn_join_column one = spec->columns[i];
        if (one.fallback != TN_NO_COLUMN || (one.side == TN_RIGHT && one.column)) return false;
        shows_right |= one.side == TN_RIGHT;
    }
    return shows_right && tn_timeline_serves(spec) && !spec->key_count &&
           !join->bounds[TN_LEFT].test && join->choice->candidates->outer == TN_LEFT &&
           is_scanned_as(*spec->layouts[TN_RIGHT].items, join->relation->inputs[TN_RIGHT],
                         TN_AS_OFFSET);
}

tn_status tn_find_bare_times(tn_join_draft *join) {
    const tn_relation *scan = join->relation->inputs[TN_RIGHT];
    const tn_expr *time = join->bounds[TN_RIGHT].low;
    if (!tn_has_rising_times(join) || scan->kind != TN_SCAN_RELATION ||
        !scan->table->find_bare_column || !is_scanned_as(time, scan, TN_AS_VALUE) ||
        !gives_only_offsets(join))
        return TN_OK;
    tn_bare_column times = {0};
    TN_TRY(scan->table->find_bare_column(scan->table, tn_about(time)->scanned.first, &times));
    bool rises;
    TN_TRY(tn_prove_rising(join->planner->ctx, times, &rises));
    if (rises) join->bare_times = times;
    return TN_OK;
}
