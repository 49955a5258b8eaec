/* stand_in.h: has a hash join find what a census of its two sides would, at much less cost.
 * The census rests meanwhile. If the join proves unable to, or finds a key that has to be located,
 * the census reads its tables again. */
#ifndef TN_STAND_IN_H
#define TN_STAND_IN_H

#include "check/census/census.h"
#include "join/hash/hash_join.h"

typedef struct tn_stand_in tn_stand_in;

/* Before the join runs. It gets all rows of the census's tables that could match. `*stand_in` lasts
 * as the query does, and is NULL if the two do not suit each other. */
TN_CHECKED tn_status tn_stand_in_new(tn_census *census, const tn_hash_join *join,
                                     tn_stand_in **stand_in);

/* After the join: gives the census its findings, or else has it begin anew. Accepts NULL. */
void tn_stand_in_hand_over(tn_stand_in *stand_in);

#endif
