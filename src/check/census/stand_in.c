#include "check/census/stand_in.h"

#include "check/census/findings.h"

struct tn_stand_in {
    tn_hit_listener listener;
    tn_census *census;
    const tn_context *ctx;
    tn_schema key;
    tn_finder *finders; /* by worker */
};

static void take(tn_hit_listener *listener, unsigned worker, const tn_hit_keys *hits) {
    const tn_stand_in *self = (tn_stand_in *)listener;
    tn_finder_take(&self->finders[worker],
                   &(tn_counted_keys){hits->count,
                                      {hits->rows[TN_LEFT], hits->rows[TN_RIGHT]},
                                      .hits = hits,
                                      .ctx = self->ctx,
                                      .shown_schema = self->key});
}

/* A summary can take the risk of being left without figures, which is slight if no rows fold and
 * there is room to count for a table that fills the join's memory. */
static bool may_risk(const tn_census *census, const tn_hash_join *join) {
    return census->settings.is_incidental && !join->spec.folds[TN_LEFT] &&
           !join->spec.folds[TN_RIGHT] && !join->give_way &&
           tn_hits_memory_for(join->spec.memory) <= census->memory;
}

tn_status tn_stand_in_new(tn_census *census, const tn_hash_join *join, tn_stand_in **stand_in) {
    tn_context *ctx = join->op.ctx;
    const tn_census_settings *settings = &census->settings;
    *stand_in = NULL;
    if (settings->only_totals || !settings->sides[TN_RIGHT].rows ||
        !(tn_census_can_read(census) || may_risk(census, join)) ||
        !tn_shows_its_keys(settings->sides) || join->spec.residual ||
        join->spec.key_count != settings->sides->keys.count)
        return TN_OK;
    tn_stand_in *self = TN_NEW(ctx, &ctx->arena, tn_stand_in, 1);
    tn_finder *finders = TN_NEW(ctx, &ctx->arena, tn_finder, ctx->limits.threads);
    if (!self || !finders) return TN_FAILED;
    *self = (tn_stand_in){
        {take, .memory = census->memory}, census, ctx, tn_join_keys(&join->spec, TN_LEFT), finders};
    join->stats->listener = &self->listener;
    census->is_resting = true;
    *stand_in = self;
    return TN_OK;
}

void tn_stand_in_hand_over(tn_stand_in *stand_in) {
    if (!stand_in) return;
    tn_census *census = stand_in->census;
    for (unsigned i = 1; i < stand_in->ctx->limits.threads; i++)
        tn_finder_merge(stand_in->finders, &stand_in->finders[i]);
    census->findings = stand_in->finders->findings;
    census->is_resting = false;
    census->has_findings =
        !stand_in->listener.is_spoiled && tn_census_is_full(census) &&
        (!census->settings.is_placed || census->findings.matched[TN_LEFT] == census->sides->rows);
    if (!census->has_findings && tn_census_can_read(census)) tn_census_begin_anew(census);
}
