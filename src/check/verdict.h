/* verdict.h: whether a step kept the promises of --validate and --require-match.
 * Each fails as a failed check, naming the first key at fault. The census has its findings. */
#ifndef TN_VERDICT_H
#define TN_VERDICT_H

#include "check/step.h"

/* `promise` is the option's value. */
TN_CHECKED tn_status tn_judge_unique(tn_context *ctx, const tn_audited_step *step, tn_side side,
                                     const char *promise);

TN_CHECKED tn_status tn_judge_matched(tn_context *ctx, const tn_audited_step *step);

#endif
