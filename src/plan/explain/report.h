/* report.h: a tree of nodes with properties, written as EXPLAIN's text or as its JSON. */
#ifndef TN_REPORT_H
#define TN_REPORT_H

#include "base/common.h"

#include <stdio.h>

typedef struct {
    FILE *out;
    bool json;
    int depth;     /* of the node being written */
    bool is_first; /* in JSON: nothing stands before the next item in its object or list */
    /* Where a value is spelled before it is written, to be escaped. */
    FILE *value;
    char *spelling;
    size_t size;
} tn_report;

TN_CHECKED bool tn_report_open(tn_report *report, FILE *out, bool json);
void tn_report_close(tn_report *report);

/* In text, the spelled value is the node's headline. Its children follow its properties. */
void tn_report_begin_node(tn_report *report, bool is_first_child);
void tn_report_end_node(tn_report *report, bool has_children);

/* A label that continues the line with nothing in between. */
#define TN_ADJOINING "\b"

/* These write the spelled value. In text, a label of NULL is the key; one that starts with a space
 * continues the line before; an empty one leaves the property out. In JSON, a NULL key does. */
void tn_report_text(tn_report *report, const char *key, const char *label);
void tn_report_number(tn_report *report, const char *key, const char *label, const char *unit);

/* A list is its items, each spelled and then added. */
void tn_report_item(tn_report *report, const char *key, size_t index, size_t count);

#endif
