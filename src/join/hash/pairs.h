/* pairs.h: joins the pairs of partitions that a round spilled. */
#ifndef TN_PAIRS_H
#define TN_PAIRS_H

#include "join/hash/round.h"

/* The round has been probed and has freed its memory. Raises `*hot` to the largest load that
 * partitioning could not split. */
TN_CHECKED tn_status tn_join_spilled_pairs(tn_round *round, tn_load *hot);

#endif
