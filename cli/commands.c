#include "commands.h"

#include <string.h>

const command commands[] = {
    {"join", TENON_JOIN_COMMAND, tenon_query_new, "LEFT RIGHT [MORE...]", "join files",
     "joins CSV or TSV files of any size. An input is a path, a quoted glob, a pipe, or - for "
     "standard input.",
     "orders.csv customers.csv --on customer --left -o out.csv"},
    {"sql", TENON_SQL_COMMAND, tenon_sql_new, "[QUERY] [-f SCRIPT] [-t NAME=PATH]...",
     "run SQL on files",
     "runs PostgreSQL's dialect on such files; without QUERY or SCRIPT, from standard input or a "
     "prompt.",
     "\"select customer, count(*) from 'orders.csv' group by 1\""},
    {"index", TENON_INDEX_COMMAND, tenon_index_new, "FILE --on COLUMNS", "index a file",
     "writes a B+ tree beside FILE. A join of a few rows with FILE on those columns, or on the "
     "first of them, then reads only the rows that match.",
     "orders.csv --on customer"},
    {0},
};

const tenon_option *next_option(unsigned bits, size_t *index) {
    for (const tenon_option *option; (option = tenon_option_at(*index));) {
        ++*index;
        if (option->group && option->commands & bits) return option;
    }
    return NULL;
}

const char *option_of_letter(char letter) {
    return letter == 'o' ? "output" : letter == 'f' ? "file" : letter == 't' ? "table" : NULL;
}

bool has_letter(const tenon_option *option) {
    const char *abbreviated = option_of_letter(*option->name);
    return abbreviated && strcmp(abbreviated, option->name) == 0;
}
