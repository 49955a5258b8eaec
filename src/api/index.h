/* index.h: the command that writes an index beside a file. */
#ifndef TN_API_INDEX_H
#define TN_API_INDEX_H

#include "api/request.h"

TN_CHECKED tn_status tn_run_index(tn_context *ctx, const tn_request *request);

#endif
