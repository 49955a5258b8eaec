/* key_text.h: a key, for a message. */
#ifndef TN_KEY_TEXT_H
#define TN_KEY_TEXT_H

#include "base/text.h"

/* `"6"`, or `("a", "b")`. What cannot be seen is spelled out, as `<U+00A0>`; a long key is cut. */
tn_phrase tn_key_text(const tn_text *parts, size_t count);

/* The most parts that a message has room for. */
#define TN_PARTS_SHOWN 16

#endif
