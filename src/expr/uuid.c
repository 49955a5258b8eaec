#include "expr/uuid.h"

#include "base/text.h"

#define UUID_SIZE 16
#define SPELLED_SIZE 36

static bool follows_hyphen(size_t byte) { return byte >= 4 && byte <= 10 && byte % 2 == 0; }

static tn_status spell_uuids(tn_call *call) {
    TN_EACH_ROW (row, call->rows) {
        tn_text bytes = tn_text_at(call->operands[0], row);
        char *to = tn_scratch_room(call->scratch, SPELLED_SIZE);
        if (!to) return TN_FAILED;
        for (size_t i = 0; i < bytes.size; i++) {
            if (follows_hyphen(i)) *to++ = '-';
            to = tn_put_hex(to, (uint8_t)bytes.data[i]);
        }
        call->result.texts[row] = tn_scratch_keep(call->scratch, to);
    }
    return TN_OK;
}

/* -1 if it is no hexadecimal digit. */
static int digit_of(char c) {
    int lower = c | 0x20;
    return c >= '0' && c <= '9' ? c - '0' : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

static bool parse(tn_text text, char *to) {
    const bool has_hyphens = text.size == SPELLED_SIZE;
    if (!has_hyphens && text.size != 2 * (size_t)UUID_SIZE) return false;
    const char *from = text.data;
    for (size_t i = 0; i < UUID_SIZE; i++, from += 2) {
        if (has_hyphens && follows_hyphen(i) && *from++ != '-') return false;
        int high = digit_of(from[0]), low = digit_of(from[1]);
        if (high < 0 || low < 0) return false;
        to[i] = (char)(16 * high + low);
    }
    return true;
}

/* Other text stays much as it is, so that unmatched keys do not all become one. */
static tn_status read_uuids(tn_call *call) {
    TN_EACH_ROW (row, call->rows) {
        tn_text text = tn_text_at(call->operands[0], row);
        char *to = tn_scratch_room(call->scratch, UUID_SIZE + 1);
        if (!to) return TN_FAILED;
        if (parse(text, to)) {
            text = tn_scratch_keep(call->scratch, to + UUID_SIZE);
        } else if (call->expr->function == &tn_checked_uuid_of_text) {
            return tn_fail(call->ctx, "invalid input syntax for type uuid: \"%s\"",
                           tn_excerpt(text).text);
        } else if (text.size == UUID_SIZE) {
            memcpy(to, text.data, UUID_SIZE);
            to[UUID_SIZE] = '\0';
            text = tn_scratch_keep(call->scratch, to + UUID_SIZE + 1);
        }
        call->result.texts[row] = text;
    }
    return TN_OK;
}

const tn_function tn_text_of_uuid = {.kernel = spell_uuids, .result = TN_SQL_TEXT};
const tn_function tn_checked_uuid_of_text = {.kernel = read_uuids, .traits = TN_MAY_FAIL};
const tn_function tn_uuid_of_text = {
    .kernel = read_uuids, .result = TN_SQL_TEXT, .traits = TN_UNSEEN};
