/* orders.h: what a task is told: words and numbers between blanks, and paths in hexadecimal.
 *
 *     ACTION
 *     side SIDE                       whom the next four concern, and what is sampled or scattered
 *     file PATH                       opened in place of the input's pattern
 *     slice FILE FROM TO LINE         if there are any, the input's only rows
 *     from FOLDER FILES BYTES         instead, its rows come from motion files,
 *     piece BUCKET FROM TO            and are these
 *     to PATH                         the motion file to write, in place of the output
 *     route SEED BUCKETS SENDER, hot HASH
 *     stretch PATH DELIMITER FIRST FROM TO
 *     stream                          the result is bound for an Arrow stream */
#ifndef TN_TASK_ORDERS_H
#define TN_TASK_ORDERS_H

#include "data/slicer.h"
#include "io/glob/paths.h"
#include "join/kind.h"
#include "motion/receiver.h"

typedef enum {
    TN_CHECK_TASK,   /* opens and plans the join as one process would, for its errors and notes */
    TN_LIST_TASK,    /* describes the inputs' files */
    TN_SURVEY_TASK,  /* of stretches of text, for where their records start */
    TN_SAMPLE_TASK,  /* finds the frequent keys in one side's slices */
    TN_SCATTER_TASK, /* sends one side's slices to buckets */
    TN_JOIN_TASK,    /* one segment's */
    TN_GATHER_TASK,  /* writes the rows that the segments sent, as the left's delivery, as one */
} tn_task_action;

typedef struct {
    tn_paths paths;
    tn_slice *slices;
    size_t slice_count;
    tn_delivery delivery; /* if it has a folder */
} tn_task_input;

typedef struct {
    const char *path;
    char delimiter;
    uint64_t first, from, to;
} tn_task_stretch;

typedef struct {
    tn_task_action action;
    tn_side side;
    tn_task_input inputs[2];
    const char *target;
    uint64_t seed, buckets, sender;
    uint64_t *hot;
    size_t hot_count;
    tn_task_stretch *stretches;
    size_t stretch_count;
    bool is_for_stream;
} tn_orders;

/* They last as the query does. */
TN_CHECKED tn_status tn_read_orders(tn_context *ctx, const char *text, tn_orders *orders);

#endif
