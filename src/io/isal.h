/* isal.h: ISA-L, the fast gzip library. It is loaded on first use, as linking a shared library
 * would slow every start. Only for builds with TN_WITH_COMPRESSION. */
#ifndef TN_ISAL_H
#define TN_ISAL_H

#include "base/context.h"

#include <isa-l/igzip_lib.h>

/* The function, or NULL with the context's error set. From any thread. */
#define TN_ISAL(ctx, name) ((__typeof__(&(name)))tn_isal_function(ctx, #name))
void *tn_isal_function(tn_context *ctx, const char *name);

#endif
