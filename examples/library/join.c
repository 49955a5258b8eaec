/* Joins two files on a key, and writes the result to standard output.
 *
 *     cc join.c $(pkg-config --cflags --libs tenon) -o join
 *     ./join ../orders.csv ../customers.csv customer */
#include <stdio.h>
#include <tenon.h>

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: join LEFT RIGHT KEY\n", stderr);
        return TENON_MISUSE;
    }
    tenon_query *query = tenon_query_new();
    if (!query) return TENON_FAILED;

    tenon_status status = tenon_add_input(query, argv[1]);
    if (status == TENON_OK) status = tenon_add_input(query, argv[2]);
    if (status == TENON_OK) status = tenon_set(query, "on", argv[3]);
    if (status == TENON_OK) status = tenon_set(query, "memory", "256M");
    if (status == TENON_OK) status = tenon_run(query);

    if (status != TENON_OK) fprintf(stderr, "join: %s\n", tenon_message(query));
    tenon_query_free(query);
    return (int)status;
}
