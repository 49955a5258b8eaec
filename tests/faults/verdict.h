/* verdict.h: whether a run under a fault ended as it may. */
#ifndef FAULTS_VERDICT_H
#define FAULTS_VERDICT_H

#include "trial.h"

/* NULL if the run ended as `right` did, or failed with a message that holds `cause` and left all
 * files as they were; and leaked nothing. Otherwise what is wrong. */
const char *complaint_about(const outcome *seen, const outcome *right, const char *cause);

#endif
