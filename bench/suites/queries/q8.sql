select order_year, sum(case when seller = 'BRAZIL' then volume else 0 end) / sum(volume) as share
from (
  select extract(year from o_orderdate) as order_year, n2.n_name as seller,
         l_extendedprice * (1 - l_discount) as volume
  from part, supplier, lineitem, orders, customer, nation n1, nation n2, region
  where p_partkey = l_partkey and s_suppkey = l_suppkey and l_orderkey = o_orderkey
    and o_custkey = c_custkey and c_nationkey = n1.n_nationkey and n1.n_regionkey = r_regionkey
    and s_nationkey = n2.n_nationkey
    and r_name = 'AMERICA' and p_type = 'ECONOMY ANODIZED STEEL'
    and o_orderdate between date '1995-01-01' and date '1996-12-31'
) sales
group by order_year
order by order_year
