/* The pages that a plan read and wrote. */
#include "plan/cost/cost.h"
#include "plan/explain/explainer.h"

#include <inttypes.h>

typedef struct {
    double hit, read; /* of tables in memory, and of files */
    uint64_t temp_read, temp_written;
} traffic;

static void add_spills(traffic *sum, const tn_spill_traffic *spills) {
    sum->temp_read += spills->read;
    sum->temp_written += spills->written;
}

static const tn_hash_stats *hashing_of(const tn_plan *plan) {
    return plan->join ? plan->join->stats : plan->sweep ? plan->sweep->stats->hashing : NULL;
}

/* As in PostgreSQL, a node's figures include its inputs'. */
static void add_traffic(traffic *sum, const tn_plan *plan) {
    if (plan->kind == TN_SCAN_NODE && plan->relation->scan_kind == TN_TABLE_SCAN) {
        const tn_table *table = plan->relation->table;
        const tn_reading *scanned = plan->before_filter ? plan->before_filter : plan->reading;
        bool by_rows = scanned->was_stopped || !table->size_is_known;
        *(table->padding ? &sum->read : &sum->hit) +=
            table->bytes * (by_rows ? (double)scanned->rows / (table->rows + 1) : scanned->runs);
    }
    const tn_hash_stats *hashing = hashing_of(plan);
    if (hashing) add_spills(sum, &hashing->traffic), add_spills(sum, &hashing->sort.traffic);
    for (tn_side side = TN_LEFT; plan->sweep && side <= TN_RIGHT; side++)
        add_spills(sum, &plan->sweep->stats->sorts[side].traffic);
    if (plan->sweep)
        add_spills(sum, &plan->sweep->stats->traffic),
            add_spills(sum, &plan->sweep->stats->order.traffic);
    if (plan->sort) add_spills(sum, &plan->sort->stats->traffic);
    if (plan->aggregate) add_spills(sum, &plan->aggregate->stats->traffic);
    for (size_t i = 0; i < plan->input_count; i++) add_traffic(sum, plan->inputs[i]);
}

uint64_t tn_spilled_bytes(const tn_plan *plan) {
    traffic sum = {0};
    add_traffic(&sum, plan);
    return sum.temp_written;
}

void tn_explain_buffers(tn_explainer *self, const tn_plan *plan) {
    static const char *const keys[] = {"Shared Hit Blocks", "Shared Read Blocks",
                                       "Temp Read Blocks", "Temp Written Blocks"};
    static const char *const labels[] = {"hit", "read", "read", "written"};
    if (!self->options.buffers || !self->times.ended) return;
    traffic sum = {0};
    add_traffic(&sum, plan);
    uint64_t pages[] = {(uint64_t)sum.hit, (uint64_t)sum.read, sum.temp_read, sum.temp_written};
    for (size_t i = 0; i < TN_COUNT(pages); i++) {
        pages[i] = (pages[i] + TN_PAGE_BYTES - 1) / TN_PAGE_BYTES;
        tn_explain_number(self, keys[i], TN_JSON_ONLY, pages[i], "");
    }
    bool any = false;
    for (size_t i = 0; i < TN_COUNT(pages); i++) {
        if (!pages[i]) continue;
        if (i % 2 == 0 || !pages[i - 1])
            TN_SPELL("%s%s", any ? ", " : "", i < 2 ? "shared" : "temp");
        TN_SPELL(" %s=%" PRIu64, labels[i], pages[i]);
        any = true;
    }
    if (any) tn_report_text(&self->report, NULL, "Buffers");
}

uint64_t tn_counted_bytes(const tn_plan *plan) {
    traffic sum = {0};
    if (hashing_of(plan)) add_spills(&sum, &hashing_of(plan)->traffic);
    if (plan->sweep) add_spills(&sum, &plan->sweep->stats->traffic);
    for (tn_side side = TN_LEFT; plan->sweep && side <= TN_RIGHT; side++)
        add_spills(&sum, &plan->sweep->stats->sorts[side].traffic);
    return *tn_spec_of(plan)->input_bytes + sum.temp_read + sum.temp_written +
           (plan->sweep ? plan->sweep->stats->revisited : 0);
}
