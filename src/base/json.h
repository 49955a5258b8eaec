/* json.h: the characters of JSON's strings. */
#ifndef TN_BASE_JSON_H
#define TN_BASE_JSON_H

#include "base/text.h"
#include "base/utf8.h"

#define TN_LONGEST_JSON_ESCAPE 6

/* Writes the character that starts `text`, escaped if need be, and returns the bytes that it had:
 * 0 if they are not UTF-8. */
static TN_ALWAYS_INLINE size_t tn_put_json_character(char **to, tn_text text) {
    static const char letters[] = {['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n',  ['\f'] = 'f',
                                   ['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\', [127] = 0};
    const uint8_t byte = (uint8_t)*text.data;
    if (byte < 128 && letters[byte]) {
        *to = mempcpy(*to, (char[]){'\\', letters[byte]}, 2);
        return 1;
    }
    if (byte < ' ') {
        *to = tn_put_code_escape(*to, byte);
        return 1;
    }
    size_t size = tn_utf8_character_size(text);
    for (size_t i = 0; i < size; i++) *(*to)++ = text.data[i];
    return size;
}

#endif
