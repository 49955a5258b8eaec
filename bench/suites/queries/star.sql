select p_mfgr, s_nationkey, o_orderpriority,
       count(*) as lines, sum(l_extendedprice) as revenue, avg(l_quantity) as quantity
from lineitem
  join part on p_partkey = l_partkey
  join supplier on s_suppkey = l_suppkey
  join orders on o_orderkey = l_orderkey
where p_size <= 25 and l_shipmode <> 'MAIL'
group by p_mfgr, s_nationkey, o_orderpriority
order by p_mfgr, s_nationkey, o_orderpriority
