-- Two outer joins of a small table and a large one. Both hash the small table.
--   tenon sql -f examples/outer-joins.sql
create table t1(id int, info text);  create table t2(id int, info text);
insert into t1 select generate_series(1,10000);
insert into t2 select generate_series(1,10000000);
analyze t1;  analyze t2;
explain (analyze,verbose,timing,costs,buffers) select t1.*,t2.* from t1 left outer join t2 on (t1.id=t2.id);
explain (analyze,verbose,timing,costs,buffers) select t1.*,t2.* from t2 full outer join t1 on (t1.id=t2.id);
