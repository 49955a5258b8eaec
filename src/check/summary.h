/* summary.h: tells what became of a join's rows. It leaves out what is not known. */
#ifndef TN_SUMMARY_H
#define TN_SUMMARY_H

#include "check/step.h"

/* Makes a remark for each side, and one more if rows multiplied. */
void tn_summarise_step(tn_context *ctx, const tn_audited_step *step);

#endif
