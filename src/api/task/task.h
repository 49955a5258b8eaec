/* task.h: one process's part in a join that runs across machines.
 *
 * The unlisted option "task" gives it, beside the join's own inputs and options, and the plan text
 * answers in JSON. Both are private to python/tenon/cluster, which plans and schedules the tasks.
 * Every task opens and plans the whole join, so all agree on names, types and keys. */
#ifndef TN_TASK_H
#define TN_TASK_H

#include "api/request.h"

TN_CHECKED tn_status tn_run_task(tn_context *ctx, const tn_request *request, char **answer);

#endif
