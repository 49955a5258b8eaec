/* uuid.h: Arrow's UUIDs, which are held as their 16 bytes, to and from text. */
#ifndef TN_UUID_H
#define TN_UUID_H

#include "expr/kernel.h"

/* In lower case, with hyphens. */
extern const tn_function tn_text_of_uuid;

/* Takes either case, with or without hyphens. Any other text gives bytes that equal no UUID. */
extern const tn_function tn_uuid_of_text;

/* The same, but any other text is an error. */
extern const tn_function tn_checked_uuid_of_text;

#endif
