#include "scenarios.h"

#define OUT " --output=out.csv"
#define JOIN(left, right) "join --input=" left " --input=" right
#define SMALL JOIN("l.csv", "r.csv") OUT
#define TIGHT " --work-mem=64K"
#define BIG JOIN("big-l.csv", "big-r.csv") OUT
#define SPILLING BIG TIGHT
#define THREADS " --threads=3 --chunk-size=8000"
#define BETWEEN " --when=l.t between r.lo and r.hi"
#define SQL "sql" OUT " --input="

// clang-format off
const scenario scenarios[] = {
    {"inner", .command = SMALL, .plan = "Mode: optimal", .meddled = "l.csv", .has_new_outputs = true},
    {"left-swapped", .command = SMALL " --on=k --left --build=left --fill=none", .plan = "Hash Right Join"},
    {"right-swapped", .command = SMALL " --on=k --right --build=left --indicator", .plan = "Hash Left Join", .meddled = "r.csv"},
    {"full", .command = SMALL " --on=k --full --select=b,k,a --null=NA", .plan = "Hash Full Join", .lacks_unnamed_files = true},
    {"semi", .command = SMALL " --on=k --semi --match=case,number", .plan = "Semi Join"},
    {"anti", .command = SMALL " --on=k,t=lo --anti --nulls-equal --build=left", .plan = "Anti Join"},
    {"cross", .command = SMALL " --cross --where=l.t < r.lo or b like '%7'", .plan = "Nested Loop"},
    {"first", .command = SMALL " --on=k --first --left"},
    {"count", .command = BIG " --on=k --full --count"},
    {"threads", .command = BIG " --on=k --full --build=left" THREADS, .plan = "Mode: optimal", .meddled = "big-r.csv"},

    {"spilled", .command = SPILLING " --on=k --full --algorithm=hash --build=right", .plan = "Mode: one-pass", .meddled = "big-r.csv"},
    {"spilled-swapped", .command = SPILLING " --on=k --left --algorithm=hash --build=left", .plan = "Mode: one-pass", .lacks_unnamed_files = true},
    {"spilled-threads", .command = BIG " --on=k --full --algorithm=hash --work-mem=96K" THREADS, .plan = "Mode: one-pass"},
    {"grace", .command = BIG " --on=k --anti --algorithm=grace --unordered" TIGHT, .plan = "Mode: one-pass", .is_unordered = true},
    {"multipass", .command = JOIN("hot-l.csv", "hot-r.csv") OUT TIGHT " --on=k --full --algorithm=hash --when=l.t < r.lo - 900", .plan = "Mode: multipass"},
    {"hot-product", .command = JOIN("warm-l.csv", "hot-r.csv") OUT TIGHT " --on=k --full --algorithm=grace", .plan = "Mode: one-pass"},
    {"fetch", .command = JOIN("l.csv", "wide.csv") OUT TIGHT " --on=k --build=right", .plan = "Fetch", .meddled = "wide.csv"},

    {"merge", .command = SMALL " --on=k --full --algorithm=merge", .plan = "Merge Full Join"},
    {"merge-spilled", .command = SPILLING " --on=k --left --algorithm=merge", .plan = "Disk:"},
    {"merge-presorted", .command = JOIN("sorted-l.csv", "sorted-r.csv") OUT TIGHT " --on=k --full --algorithm=merge --chunk-size=8000", .plan = "Merge Full Join", .meddled = "sorted-r.csv"},
    {"range", .command = SMALL BETWEEN " --full", .plan = "Range"},
    {"range-spilled", .command = SPILLING BETWEEN, .plan = "Disk:"},
    {"as-of", .command = SMALL " --on=k --asof=t=lo --full", .plan = "As"},
    {"as-of-spilled", .command = SPILLING " --asof=t=lo --left", .plan = "temp read"},
    {"index", .command = JOIN("l.csv", "indexed.csv") OUT " --on=k --left --algorithm=index", .plan = "Index Scan", .meddled = "indexed.csv"},
    {"index-temporary", .command = SMALL " --on=k --algorithm=index", .plan = "Index Scan", .meddled = "r.csv"},
    {"nested-loop", .command = SMALL " --on=k --right --algorithm=nested-loop", .plan = "Nested Loop", .meddled = "r.csv"},
    {"block-nested-loop", .command = JOIN("big-l.csv", "r.csv") OUT TIGHT " --on=k --full --algorithm=block-nested-loop", .plan = "Nested Loop"},

    {"pipes", .command = JOIN("-", "r.csv") " --on=k --full", .piped = "l.csv"},
    {"pipe-spilled", .command = JOIN("big-l.csv", "-") OUT TIGHT " --on=k --right", .plan = "Mode: one-pass", .piped = "big-r.csv"},
    {"gzip", .command = JOIN("l.csv.gz", "r.csv") " --on=k --left --output=out.csv.gz", .meddled = "l.csv.gz"},
    {"zstd", .command = JOIN("l.csv", "r.csv.zst") " --on=k --output=out.tsv.zst --encoding=latin1"},
    {"glob", .command = JOIN("part-*", "r.csv") OUT " --on=k --left --chunk-size=4000", .meddled = "part-2.csv"},
    {"glob-threads", .command = JOIN("r.csv", "part-*") OUT " --on=k --right --build=left --threads=3 --chunk-size=2000"},
    {"jsonl", .command = JOIN("l.csv", "r.csv") " --on=k --full --output=out.jsonl"},
    {"table", .command = SMALL " --on=k --format=table"},
    {"several", .command = SMALL " --input=third.csv --on=k --full", .plan = "Hash Full Join"},

    {"side-files", .command = JOIN("ragged.csv", "r.csv") OUT " --on=k --unmatched=lone.csv --rejects=bad.csv"},
    {"side-files-named", .command = JOIN("ragged.csv", "r.csv") OUT " --on=k --unmatched=lone.csv --rejects=bad.csv", .lacks_unnamed_files = true},
    {"bad-row", .command = JOIN("ragged.csv", "r.csv") OUT " --on=k", .status = TENON_FAILED},
    {"summary", .command = SMALL " --on=k --summary", .meddled = "r.csv"},
    {"summary-spilled", .command = SPILLING " --on=k --summary --algorithm=merge"},
    {"validate", .command = SMALL " --on=t=lo --validate=1:1"},
    {"validate-fails", .command = SMALL " --on=k --validate=1:1", .status = TENON_CHECK_FAILED, .meddled = "l.csv"},
    {"require-match", .command = SMALL " --on=k --require-match", .status = TENON_CHECK_FAILED},
    {"analyze", .command = SMALL " --on=k --when=l.t > r.lo --analyze"},
    {"trace", .command = SMALL " --on=k --trace=/dev/null"},

    {"make-index", .command = "index --input=big-r.csv --on=k,lo" TIGHT, .has_new_outputs = true},

    {"sql-group", .command = SQL "select k, count(*), sum(t), avg(u), max(b), count(distinct lo) from 'l.csv' l left join 'r.csv' r using (k) group by k having count(*) > 0 order by 2 desc, 1 limit 20", .plan = "Aggregate"},
    {"sql-spilled", .command = SQL "select a, k, min(t), count(distinct u) from 'big-l.csv' group by 1, 2 order by 1, 2" TIGHT, .plan = "Disk Usage:"},
    {"sql-subqueries", .command = SQL "with l as (select * from 'l.csv') select upper(k) || a, case when t in (1, 2, 30) then 1.5 else t / 3 end from l where exists (select from 'r.csv' r where r.k = l.k) and u not in (select hi from 'r.csv') and t > (select min(lo) from 'r.csv') union select 'x', n from generate_series(1, 3) n order by 1, 2"},
    {"sql-tables", .command = SQL "create table t(k text, lo int primary key, hi numeric not null, b varchar(20)); copy t from 'r.csv' (format csv, header); insert into t values ('x', -1, 2.5, 'y'); create index on t(k); set enable_hashjoin = off; set enable_mergejoin = off; set enable_nestloop = off; select * from 'l.csv' l join t using (k) order by t, lo; drop table t", .plan = "Index Scan", .meddled = "r.csv"},
    {"sql-tables-spilled", .command = SQL "create table t as select * from 'big-l.csv'; create unique index on t(t); select * from t order by a, t" TIGHT, .plan = "Disk:"},
    {"sql-script", .command = "sql --table=l=l.csv --table=r=r.csv", .piped = "script.sql"},

    {"arrow-frames", .command = "join --frame=l.csv --frame=r.csv --on=k --full --build=left", .gives_stream = true},
    {"arrow-streams", .command = "join --stream=l.csv --stream=r.csv --on=k --left --algorithm=grace" TIGHT, .plan = "Mode: one-pass", .gives_stream = true},
    {"arrow-to-text", .command = "join --stream=l.csv --input=r.csv --on=k" OUT},
    {"arrow-sql", .command = "sql --frame=l.csv --input=select k, sum(t), min(b) from l join 'r.csv' r using (k) group by k order by k", .gives_stream = true},
#ifdef PARQUET_DIR
    {"parquet", .command = JOIN("l-1.parquet", "r.parquet") " --on=k --output=out.parquet", .meddled = "l-1.parquet"},
    {"parquet-glob", .command = JOIN("l-*.parquet", "-") " --on=k --full --output=out.parquet --threads=3", .piped = "r.parquet"},
    {"parquet-sql", .command = SQL "select * from 'l-*.parquet' where t < 20", .meddled = "l-2.parquet"},
#endif
    {0},
};
