/* audit_state.h: what the setting up of an audit leaves for its running. */
#ifndef TN_AUDIT_STATE_H
#define TN_AUDIT_STATE_H

#include "check/audit.h"
#include "check/step.h"

#define TN_CENSUS_SHARE 4 /* of the spare memory, for all that count while the plan runs */

typedef struct {
    const tn_audited_step *step;
    tn_census *census;
    bool is_early; /* it is made before the plan runs */
    bool is_judged;
} tn_check;

struct tn_audit {
    tn_operator op; /* runs the plan, and then the checks that are left */
    tn_context *ctx;
    tn_audit_settings settings;
    tn_audited_step *steps;
    size_t step_count, planned_steps;
    tn_census **censuses;
    size_t census_count;
    tn_check *checks;
    size_t check_count;
    const tn_plan *plan;
    const tn_operator *result;
    tn_reading written;
    bool is_complete;
};

#endif
