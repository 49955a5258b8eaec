/* file_merge.h: the merge of inputs that are sorted already, which stream. */
#ifndef TN_FILE_MERGE_H
#define TN_FILE_MERGE_H

#include "join/merge/key_directory.h"

/* Runs the outer input as in streaming.h, and emits in its order. `directory` is the inner input's,
 * and `memory` is for the inner rows of repeated keys. */
TN_CHECKED tn_status tn_merge_with_file(tn_sweep *sweep, const tn_key_directory *directory,
                                        size_t memory, tn_sink *rest, bool *has_rest);

#endif
