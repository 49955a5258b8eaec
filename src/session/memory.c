#include "session/memory.h"

#define TABLES_SHARE 4  /* of the shared memory */
#define FILTERS_SHARE 8 /* of the tables' */

void tn_divide_memory(tn_session *session, size_t work_mem) {
    tn_resources asked = session->options.resources;
    asked.work_mem = work_mem;
    tn_limits limits = tn_limits_from(asked);
    tn_leave_room_for_parser(&limits);
    tn_leave_room_for_format(&limits, session->options.format);
    size_t shared = tn_spare_memory(&limits);
    size_t kept = limits.work_mem + tn_longest_statement(&limits) * TN_PARSE_GROWTH;
    size_t tables = tn_max(shared / TABLES_SHARE, shared - tn_min(kept, shared));
    session->filters.limit = tables / FILTERS_SHARE;
    session->rows.limit = tables - session->filters.limit;
    session->limits = limits;
    tn_context_limit(session->ctx, &limits);
}

static size_t room_in(const tn_table_memory *memory) {
    return memory->limit - tn_min(memory->used, memory->limit);
}

/* The planner itself counts what the tables hold already. */
void tn_limit_statement(tn_session *session, bool adds_rows) {
    tn_limits *limits = &session->ctx->limits;
    *limits = session->limits;
    if (adds_rows) limits->reserved += room_in(&session->rows);
    size_t taken = limits->reserved + session->rows.used + session->filters.used;
    size_t left = limits->allocations - tn_min(taken, limits->allocations);
    if (left >= limits->work_mem) return;
    limits->work_mem = tn_max(left, TN_MIN_WORK_MEM);
    limits->work_mem_is_set = false;
}
