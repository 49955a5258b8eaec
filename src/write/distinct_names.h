/* distinct_names.h: column names made distinct, for formats that find a value by its name. */
#ifndef TN_DISTINCT_NAMES_H
#define TN_DISTINCT_NAMES_H

#include "base/context.h"

/* A repeat of "id" becomes "id_2", then "id_3", passing over names that other columns have. The
 * list lies in the context's arena; NULL if memory ran out. */
const char **tn_distinct_names(tn_context *ctx, const char *const *names, size_t count);

#endif
