/* A check on files that can be read twice is made before the join, which a repeated key could make
 * endless. Other checks, and the summary, see the rows as the join reads them. Checks are judged in
 * one order, so the first that fails does not depend on which input the plan reads first. */
#include "check/audit_state.h"
#include "check/summary.h"
#include "check/verdict.h"

#include <inttypes.h>

#define CENSUSES_PER_STEP 5
#define CHECKS_PER_STEP 3
#define DECENT_MEMORY TN_MIB /* for a census */

#define NEW(type, count) TN_NEW(self->ctx, &self->ctx->arena, type, count)

tn_audit *tn_audit_new(tn_context *ctx, tn_audit_settings settings, size_t step_count) {
    tn_audit *self = TN_NEW(ctx, &ctx->arena, tn_audit, 1);
    if (!self) return NULL;
    *self = (tn_audit){.ctx = ctx, .settings = settings, .planned_steps = step_count};
    self->steps = NEW(tn_audited_step, step_count);
    self->censuses = NEW(tn_census *, CENSUSES_PER_STEP * step_count);
    self->checks = NEW(tn_check, CHECKS_PER_STEP * step_count);
    return self->steps && self->censuses && self->checks ? self : NULL;
}

void tn_audit_close(tn_audit *audit) {
    for (size_t i = 0; audit && i < audit->step_count; i++) {
        tn_near_miss_close(audit->steps[i].near_miss);
        tn_pair_count_close(audit->steps[i].pair_count);
    }
    for (size_t i = 0; audit && i < audit->census_count; i++) tn_census_close(audit->censuses[i]);
}

static tn_status judge(const tn_audit *self, tn_check *one) {
    const tn_audited_step *step = one->step;
    const bool *is_unique = self->settings.is_unique;
    const char *promise = !is_unique[TN_LEFT] ? "m:1" : is_unique[TN_RIGHT] ? "1:1" : "1:m";
    one->is_judged = true;
    TN_TRY(tn_census_conclude(one->census));
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        if (one->census == step->unique[side])
            return tn_judge_unique(self->ctx, step, side, promise);
    return tn_judge_matched(self->ctx, step);
}

static tn_status judge_those_due(void *audit) {
    const tn_audit *self = audit;
    for (tn_check *one = self->checks; one < self->checks + self->check_count; one++) {
        if (one->is_judged) continue;
        if (!tn_census_is_full(one->census)) break;
        TN_TRY(judge(self, one));
    }
    return TN_OK;
}

static bool counts_meanwhile(const tn_audit *self, const tn_census *census) {
    for (size_t i = 0; i < self->check_count; i++)
        if (self->checks[i].census == census) return !self->checks[i].is_early;
    return !census->settings.only_totals;
}

void tn_audit_set_memory_aside(tn_audit *self) {
    tn_limits *limits = &self->ctx->limits;
    size_t count = 0;
    for (size_t i = 0; i < self->census_count; i++)
        count += counts_meanwhile(self, self->censuses[i]);
    if (!count) return;
    const size_t spare = tn_spare_memory(limits), scratch = tn_census_scratch(self->ctx);
    /* Many small shares would each be partitioned over and over. */
    const size_t share =
        tn_max(spare / TN_CENSUS_SHARE / count, tn_min(scratch + DECENT_MEMORY, spare / 2 / count));
    const size_t memory =
        tn_clamp(share - tn_min(share, scratch), TN_MIN_WORK_MEM, limits->work_mem);
    for (size_t i = 0; i < self->census_count; i++) self->censuses[i]->memory = memory;
    limits->reserved += tn_min(count * (memory + scratch), spare / 2);
    limits->work_mem = tn_min(limits->work_mem, tn_spare_memory(limits));
}

static tn_status check_early(tn_audit *self, tn_check *one) {
    const tn_limits *limits = &self->ctx->limits;
    const size_t spare = tn_spare_memory(limits);
    const size_t taken = tn_budget_live(&self->ctx->budget) + tn_census_scratch(self->ctx);
    one->census->memory = tn_clamp(spare - tn_min(spare, taken), TN_MIN_WORK_MEM, limits->work_mem);
    TN_TRY(tn_census_read(one->census));
    return judge(self, one);
}

/* Keeps a join going for the sake of its checks, after the result's reader has had enough. */
typedef struct {
    tn_stage stage;
    const tn_audit *audit;
    atomic_bool has_stopped;
} persisting;

static bool awaits_verdict(const tn_audit *self) {
    for (size_t i = 0; i < self->check_count; i++)
        if (!self->checks[i].is_judged) return true;
    return false;
}

static tn_status persist(persisting *self, tn_status status) {
    if (status != TN_STOP || !awaits_verdict(self->audit)) return status;
    self->has_stopped = true;
    return TN_OK;
}

static tn_status push_persisting(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    persisting *self = (persisting *)sink;
    tn_sink *next = self->stage.next;
    return persist(self, self->has_stopped ? TN_STOP : next->push(next, worker, batch));
}

static tn_status end_persisting(tn_sink *sink, unsigned worker) {
    return persist((persisting *)sink, tn_sink_end(((tn_stage *)sink)->next, worker));
}

static tn_status run(const tn_operator *op, tn_sink *sink) {
    tn_audit *self = (tn_audit *)op;
    persisting onward = {tn_stage_of(push_persisting, sink), self, false};
    onward.stage.sink.end = end_persisting;
    TN_TRY(self->result->run(self->result, awaits_verdict(self) ? &onward.stage.sink : sink));
    for (size_t i = 0; i < self->step_count; i++) tn_stand_in_hand_over(self->steps[i].stand_in);
    TN_TRY(judge_those_due(self));
    for (tn_check *one = self->checks; one < self->checks + self->check_count; one++) {
        if (!one->is_judged) TN_TRY(tn_census_read(one->census));
        if (!one->is_judged)
            return tn_fail(self->ctx,
                           "the rows of %s cannot be checked: the join did not read them all",
                           one->step->names[TN_LEFT]);
    }
    self->is_complete = !onward.has_stopped;
    return self->is_complete ? TN_OK : TN_STOP;
}

static const tn_plan *node_of(const tn_plan *plan, const tn_relation *join) {
    const tn_plan *found = plan->kind == TN_JOIN_NODE && plan->relation == join ? plan : NULL;
    for (size_t i = 0; !found && i < plan->input_count; i++) found = node_of(plan->inputs[i], join);
    return found;
}

/* Whether a join may be spared rows that have a partner, so that its own counts fall short. */
static bool may_lack_rows(const tn_audit *self) {
    return self->settings.is_filtered || (self->settings.spares_rows && self->step_count > 1);
}

static tn_status let_join_count(const tn_audit *self, tn_audited_step *step) {
    const tn_plan *node = node_of(self->plan, step->join);
    if (!node || !node->join || !step->by_key || step->by_key->has_findings || may_lack_rows(self))
        return TN_OK;
    return tn_stand_in_new(step->by_key, node->join, &step->stand_in);
}

tn_status tn_audit_begin(tn_audit *self, const tn_plan *plan, const tn_operator **op) {
    for (tn_check *one = self->checks; one < self->checks + self->check_count; one++)
        if (one->is_early)
            TN_TRY(check_early(self, one));
        else
            one->census->on_full = judge_those_due, one->census->listener = self;
    self->plan = plan;
    for (size_t i = 0; i < self->step_count; i++) TN_TRY(let_join_count(self, &self->steps[i]));
    self->result = self->settings.summarises ? tn_meter_new(plan->op, &self->written) : plan->op;
    self->op = *plan->op;
    self->op.run = run;
    *op = &self->op;
    return self->result ? TN_OK : TN_FAILED;
}

static void find_lookups(const tn_audit *self, tn_audited_step *step) {
    const tn_plan *node = node_of(self->plan, step->join);
    const tn_sweep_join *sweep = node ? node->sweep : NULL;
    if (!sweep || !sweep->index || sweep->stats->fell_back) return;
    step->has_lookups = true;
    step->found_all = !may_lack_rows(self);
    step->looking_side = sweep->outer;
    step->rows_found = sweep->stats->rows_found;
}

static tn_status gather_figures(const tn_audit *self, tn_audited_step *step) {
    if (step->has_lookups && step->near_miss)
        TN_TRY(tn_near_miss_read_head(step->near_miss, tn_other(step->looking_side),
                                      step->rows_found));
    tn_census *censuses[] = {step->by_key, step->left_rows, step->right_rows};
    for (size_t i = 0; self->settings.summarises && i < TN_COUNT(censuses); i++) {
        if (!censuses[i]) continue;
        if (!step->has_lookups) TN_TRY(tn_census_read(censuses[i]));
        TN_TRY(tn_census_conclude(censuses[i]));
    }
    const tn_paired_rows *paired = tn_paired_rows_of(step->pair_count);
    if (!paired || paired->most_pairs < 2) return TN_OK;
    return tn_find_row_at(self->ctx, step->tables[TN_LEFT], step->left_columns, paired->busiest,
                          &step->busiest);
}

/* The result stands whatever happens here, so a failure only leaves figures out. */
tn_status tn_audit_report(tn_audit *self, bool gives_count) {
    if (!self->is_complete) return TN_OK;
    tn_context *ctx = self->ctx;
    for (tn_audited_step *step = self->steps; step < self->steps + self->step_count; step++) {
        find_lookups(self, step);
        if (gather_figures(self, step) != TN_OK) {
            TN_TRY(tn_check_cancelled(ctx));
            ctx->error.raised = false;
        }
        if (self->settings.summarises) tn_summarise_step(ctx, step);
    }
    const uint64_t rows = self->written.rows;
    if (self->settings.summarises && !gives_count)
        tn_remark(ctx, "%" PRIu64 " row%s out", rows, tn_plural(rows));
    for (size_t i = 0; i < self->step_count; i++)
        if (self->steps[i].near_miss && tn_near_miss_remark(self->steps[i].near_miss)) break;
    return TN_OK;
}
