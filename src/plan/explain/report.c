#include "plan/explain/report.h"

#include "base/json.h"

#include <stdlib.h>

#define TEXT_INDENT 6
#define JSON_INDENT 4

bool tn_report_open(tn_report *report, FILE *out, bool json) {
    *report = (tn_report){.out = out, .json = json, .depth = -1, .is_first = true};
    report->value = open_memstream(&report->spelling, &report->size);
    if (report->value && json) fputs("[\n  {", out);
    return report->value != NULL;
}

void tn_report_close(tn_report *report) {
    fputs(report->json ? "\n  }\n]\n" : "\n", report->out);
    fclose(report->value);
    free(report->spelling);
}

static tn_text take_value(tn_report *report) {
    fflush(report->value);
    tn_text value = {report->spelling, report->size};
    rewind(report->value);
    return value;
}

/* JSON is escaped for a terminal too, and has U+FFFD for a byte that is not UTF-8. */
static char *put_json(char *to, tn_text character) {
    if (!tn_is_utf8(character)) return tn_put_code_escape(to, 0xfffd);
    const uint32_t code = tn_code_point(character);
    if (code >= ' ' && tn_is_obeyed(code)) return tn_put_code_escape(to, code);
    tn_put_json_character(&to, character);
    return to;
}

static void write_escaped(tn_report *report, tn_text text) {
    for (size_t size; text.size; text = tn_text_after(text, size)) {
        const tn_text character = {text.data, size = tn_max(tn_utf8_character_size(text), 1)};
        char escaped[4 * TN_ESCAPE_GROWTH];
        const char *end =
            report->json ? put_json(escaped, character) : tn_escape(escaped, character, false);
        fwrite(escaped, 1, (size_t)(end - escaped), report->out);
    }
}

static void write_string(tn_report *report, tn_text text) {
    if (report->json) fputc('"', report->out);
    write_escaped(report, text);
    if (report->json) fputc('"', report->out);
}

static int json_indent(const tn_report *report) {
    return report->depth < 0 ? JSON_INDENT : JSON_INDENT * report->depth + 6;
}

/* Returns whether the property is written at all. */
static bool begin_property(tn_report *report, const char *key, const char *label) {
    if (report->json) {
        if (key)
            fprintf(report->out, "%s\n%*s\"%s\": ", report->is_first ? "" : ",",
                    json_indent(report), "", key);
        report->is_first &= !key;
        return key != NULL;
    }
    if (label && *label == *TN_ADJOINING) return true;
    if (label && *label == ' ')
        fputs(label, report->out);
    else if (!label || *label)
        fprintf(report->out, "\n%*s%s: ", report->depth < 0 ? 0 : report->depth * TEXT_INDENT + 2,
                "", label ? label : key);
    return !label || *label;
}

void tn_report_begin_node(tn_report *report, bool is_first_child) {
    tn_text headline = take_value(report);
    if (report->json) {
        if (is_first_child) begin_property(report, report->depth < 0 ? "Plan" : "Plans", NULL);
        if (report->depth >= 0)
            fprintf(report->out, "%s\n%*s", is_first_child ? "[" : ",", json_indent(report) + 2,
                    "");
        fputc('{', report->out);
    } else {
        if (report->depth >= 0)
            fprintf(report->out, "\n%*s->  ", report->depth * TEXT_INDENT + 2, "");
        write_escaped(report, headline);
    }
    report->depth++;
    report->is_first = true;
}

void tn_report_end_node(tn_report *report, bool has_children) {
    if (report->json && has_children) fprintf(report->out, "\n%*s]", json_indent(report), "");
    if (report->json) fprintf(report->out, "\n%*s}", json_indent(report) - 2, "");
    report->depth--;
    report->is_first = false;
}

void tn_report_text(tn_report *report, const char *key, const char *label) {
    tn_text value = take_value(report);
    if (begin_property(report, key, label)) write_string(report, value);
}

void tn_report_number(tn_report *report, const char *key, const char *label, const char *unit) {
    tn_text value = take_value(report);
    if (begin_property(report, key, label))
        fprintf(report->out, "%.*s%s", (int)value.size, value.data, report->json ? "" : unit);
}

void tn_report_item(tn_report *report, const char *key, size_t index, size_t count) {
    if (index == 0) begin_property(report, key, NULL);
    fputs(index ? ", " : report->json ? "[" : "", report->out);
    write_string(report, take_value(report));
    if (report->json && index + 1 == count) fputc(']', report->out);
}
