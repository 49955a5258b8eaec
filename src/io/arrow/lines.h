/* lines.h: text, such as a plan, as a result of one column with a row for each line. */
#ifndef TN_ARROW_LINES_H
#define TN_ARROW_LINES_H

#include "io/arrow/consumer.h"

TN_CHECKED tn_status tn_arrow_give_lines(tn_context *ctx, tn_arrow_consumer *consumer,
                                         const char *title, tn_text text);

#endif
