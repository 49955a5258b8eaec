/* partners.h: the shown columns of a hashed side whose keys are unique integers that lie close
 * together, as arrays that the keys index. That is the usual dimension table. A probe takes its
 * partner's values straight from them, and neither finds nor decodes a stored row. */
#ifndef TN_HASH_PARTNERS_H
#define TN_HASH_PARTNERS_H

#include "join/hash/round.h"

typedef struct tn_partners tn_partners;

/* For a probing by `rules`, once the round has its shortcut. Gives NULL unless they suit the join,
 * and there is memory to spare. It is safe to free them whether or not this fails. */
TN_CHECKED tn_status tn_partners_new(tn_round *round, tn_join_rules rules, double probes,
                                     tn_partners **partners);
void tn_partners_free(tn_partners *partners);

/* Emits all that comes of a batch of the other side. Its keys have their integers. */
TN_CHECKED tn_status tn_partners_join(const tn_partners *partners, unsigned worker,
                                      const tn_batch *batch);

#endif
