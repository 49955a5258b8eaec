#include "base/limits.h"

#include "base/machine.h"
#include "base/text.h"

#define PROCESS_BYTES (2 * TN_MIB + 512 * TN_KIB) /* code, libc, and malloc's own waste */
#define STACK_BYTES (128 * TN_KIB)                /* what a thread touches of its stack */
#define SCRATCH_BYTES (384 * TN_KIB)              /* a worker's batches, in all stages */
#define MEMORY_PER_THREAD (8 * TN_MIB)
#define WORK_MEM_PER_THREAD (32 * TN_KIB)

/* A worker's chunk, its index and its output fit the second-level cache together. */
#define BEST_CHUNK (256 * TN_KIB)

/* A long record exists a few times at once: read, indexed, requoted and stored. */
#define RECORD_SHARE 32
#define RECORD_COPIES 5

/* A thread maps a stack and a heap of malloc's, and the heap twice while it is made. Few of those
 * pages are touched, but all count against ulimit -v. */
#define ADDRESSES_PER_THREAD (72 * TN_MIB)

static size_t threads_with_addresses(size_t memory) {
    const size_t space = tn_machine_address_space();
    return tn_max((space - tn_min(memory, space)) / ADDRESSES_PER_THREAD, 1);
}

tn_limits tn_limits_from(tn_resources asked) {
    size_t memory = asked.memory ? asked.memory : tn_max(tn_machine_memory() / 2, TN_MIN_MEMORY);
    size_t threads = asked.threads ? asked.threads : tn_machine_cores();
    threads = tn_min(tn_min(threads, TN_MAX_THREADS), memory / MEMORY_PER_THREAD);
    threads = tn_min(threads, threads_with_addresses(memory));
    if (asked.work_mem) threads = tn_min(threads, asked.work_mem / WORK_MEM_PER_THREAD);
    assert(threads); /* as the least memory and work memory each allow two */

    size_t chunk = tn_min(tn_power_of_two_below(memory / threads / 64), BEST_CHUNK);
    tn_limits limits = {
        .memory = memory,
        .allocations = memory - PROCESS_BYTES - threads * STACK_BYTES,
        .record_size = tn_min(memory / RECORD_SHARE, TN_MAX_RECORD),
        .chunk_size = asked.chunk_size ? tn_min(asked.chunk_size, chunk) : chunk,
        .output_size = chunk,
        .output_buffers = tn_clamp(memory / threads / 16 / chunk, 2, 64),
        .threads = (unsigned)threads,
        .temp_dir = asked.temp_dir ? asked.temp_dir : tn_machine_temp_dir(),
        .asked = asked,
    };
    size_t per_worker = (3 + limits.output_buffers) * chunk + SCRATCH_BYTES;
    limits.reserved = threads * per_worker + RECORD_COPIES * limits.record_size;
    size_t spare = tn_spare_memory(&limits);
    limits.work_mem_is_set = asked.work_mem && asked.work_mem <= spare;
    limits.work_mem = limits.work_mem_is_set ? asked.work_mem : spare;
    return limits;
}

size_t tn_memory_to_spare(const tn_limits *limits, size_t bytes) {
    tn_limits raised = *limits;
    size_t usual = tn_spare_memory((tn_limits[]){tn_limits_from(raised.asked)});
    size_t set_aside = usual - tn_min(tn_spare_memory(&raised), usual); /* for the SQL parser */
    do {
        raised.asked.memory = tn_size_shown(tn_round_up(raised.memory + raised.memory / 8, TN_MIB));
        raised = tn_limits_from(raised.asked);
    } while (tn_spare_memory(&raised) < bytes + set_aside);
    return raised.memory;
}

tn_resources tn_resources_raised(tn_resources asked) {
    tn_limits limits = tn_limits_from(asked);
    if (limits.work_mem_is_set) {
        asked.work_mem = tn_size_shown(asked.work_mem + asked.work_mem / 32);
        limits = tn_limits_from(asked);
    }
    if (!limits.work_mem_is_set)
        asked.memory = tn_size_shown(tn_round_up(limits.memory + limits.memory / 32, TN_MIB));
    return asked;
}
