/* meter.h: an operator that counts and times another's rows, for ANALYZE. */
#ifndef TN_METER_H
#define TN_METER_H

#include "exec/operator.h"

typedef struct {
    _Atomic uint64_t rows; /* of all runs */
    unsigned runs;
    bool was_stopped;
    double first_row, last_row; /* by tn_now */
} tn_reading;

/* Lasts as the query does. NULL if memory ran out. */
const tn_operator *tn_meter_new(const tn_operator *input, tn_reading *reading);

#endif
