"""Benchmarks of tenon beside DuckDB, Polars and GNU sort + join. See `python -m bench --help`."""
