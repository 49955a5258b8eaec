/* sender.h: writes an operator's rows to a motion file. */
#ifndef TN_MOTION_SENDER_H
#define TN_MOTION_SENDER_H

#include "exec/operator.h"
#include "motion/router.h"

typedef struct {
    uint64_t rows, bytes;
} tn_bucket_load;

typedef struct {
    tn_bucket_load *buckets; /* they last as the query does */
    size_t bucket_count;
    double first_row; /* by tn_now; 0 if there was none */
} tn_sent;

/* The file appears whole or not at all. The operator's last columns are the router's keys, which
 * are not sent. Without a router there is one bucket. */
TN_CHECKED tn_status tn_send(const tn_operator *rows, tn_router *router, const char *path,
                             tn_sent *sent);

#endif
