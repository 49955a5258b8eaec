/* machine.h: what the machine, or the container, allows this process. */
#ifndef TN_MACHINE_H
#define TN_MACHINE_H

#include "base/common.h"

size_t tn_machine_memory(void);
size_t tn_machine_cores(void);

/* TMPDIR, or else a directory that is on a disk: spilling into memory would help nobody. */
const char *tn_machine_temp_dir(void);

typedef struct {
    size_t memory, cores; /* SIZE_MAX where there is no limit */
} tn_container;

/* The tightest limits of the control groups that the file `membership` lists and of their
 * ancestors, as mounted under `root`. Both versions of control groups are read. */
tn_container tn_container_limits(const char *membership, const char *root);

/* What ulimit -v and -d leave to be mapped; SIZE_MAX without them. */
size_t tn_machine_address_space(void);

#endif
