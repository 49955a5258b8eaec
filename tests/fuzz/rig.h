/* rig.h: what the fuzz targets share: a folder to work in, and runs through the public interface.
 */
#ifndef TN_FUZZ_RIG_H
#define TN_FUZZ_RIG_H

#include "base/common.h"
#include "tenon.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Ends the process, so that libFuzzer keeps the input. */
#define REQUIRE(condition) ((condition) ? (void)0 : rig_fail(__FILE__, __LINE__, #condition))
_Noreturn void rig_fail(const char *file, int line, const char *condition);

/* From here on the kernel lets the process open only what lies in PROGRAM.work, and read its own
 * entry in /proc. Exits where the kernel cannot do that. */
void rig_confine(const char *program);

/* The byte 1e divides an input into parts. After the last, `rest` has no data. */
tn_text rig_next_part(tn_text *rest);

/* The files of runs lie in PROGRAM.work/tables. These names are relative to it. */
void rig_write(const char *name, tn_text bytes);
tn_text rig_read(const char *name); /* the caller frees the bytes; empty if there is no file */
void rig_remove_files(void);

typedef struct {
    tenon_status status;
    char *message;
    tn_text output;
} outcome;

/* Runs a query and frees it. It is cancelled if it takes long, as a valid query may. A failure must
 * be told in one clean line. */
outcome rig_run(tenon_query *query);
void rig_free(outcome *result);

/* Shows both and ends the process if they differ, unless one was cancelled. */
void rig_require_same(const outcome *expected, const outcome *got);

/* Of an option that must be accepted. */
void rig_set(tenon_query *query, const char *name, const char *value);

#endif
