-- What each customer has spent, those who bought nothing included.
select name, count(o.item) as items, coalesce(sum(price), 0) as spent
from 'examples/customers.csv' c left join 'examples/orders.csv' o using (customer)
group by name
order by spent desc;
