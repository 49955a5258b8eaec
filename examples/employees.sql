-- A join of 1,000 rows and 102, read from files. It hashes the departments.
--   tenon sql -f examples/employees.sql -t employee=examples/employee.csv -t deptment=examples/deptment.csv
explain select a.name, b.deptname from employee a, deptment b where a.deptno=b.deptno;
