#include "base/context.h"

#ifdef TN_WITH_COMPRESSION
#include "io/isal.h"

#include <dlfcn.h>

#define LIBRARY "libisal.so.2"

static void *library;

/* A package may have linked its own copy, under another name. */
static void load(void) {
    if (!(library = dlopen(LIBRARY, RTLD_NOW))) library = RTLD_DEFAULT;
}

void *tn_isal_function(tn_context *ctx, const char *name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    void *function = dlsym(library, name);
    if (!function) (void)tn_fail(ctx, "gzip needs the library %s (ISA-L); install it", LIBRARY);
    return function;
}
#endif
