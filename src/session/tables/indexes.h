/* indexes.h: the trees of a stored table's indexes. One is built in a temporary file when a join
 * first reads it, and lasts until the table changes. */
#ifndef TN_SESSION_INDEXES_H
#define TN_SESSION_INDEXES_H

#include "session/tables/catalog.h"

/* Lets the planner find the table's indexes. */
void tn_offer_indexes(tn_session *session, tn_entry *entry);

void tn_forget_trees(tn_entry *entry);

#endif
