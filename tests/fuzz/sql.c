/* sql.c: any text, as a script over tiny tables, runs or fails with a clear message.
 *
 * An input's parts are the script, and perhaps l.csv and r.csv. */
#include "rig.h"

#include <stdlib.h>

static const char left[] = "k,a,t\n1,x,2024-01-02\n2,\"y,\",2024-02-29\n2,,\n,z,1999-12-31\n",
                  right[] = "k,b,t\n2,1.50,2024-01-02 03:04:05\n3,-7,\n2.0,1e3,2000-01-01\n,,\n";

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc;
    rig_confine(**argv);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tn_text rest = {(const char *)data, size};
    const tn_text text = rig_next_part(&rest);
    rig_remove_files();
    rig_write("l.csv", rest.data ? rig_next_part(&rest) : tn_text_of(left));
    rig_write("r.csv", rest.data ? rest : tn_text_of(right));

    char *script = strndup(text.data, text.size);
    tenon_query *query = tenon_sql_new();
    REQUIRE(tenon_add_input(query, script) == TENON_OK);
    free(script);
    rig_set(query, "table", "l=l.csv");
    rig_set(query, "table", "r=r.csv");
    rig_set(query, "threads", "1");
    outcome result = rig_run(query);
    rig_free(&result);
    return 0;
}
