/* suggest.h: the name that was probably meant by a misspelt one. */
#ifndef TN_SUGGEST_H
#define TN_SUGGEST_H

#include "base/common.h"

typedef struct {
    const char *typed;
    const char *name; /* the nearest so far; NULL while none is near */
    size_t distance;
} tn_suggestion;

tn_suggestion tn_suggestion_for(const char *typed);
void tn_suggest(tn_suggestion *suggestion, const char *name);

#endif
