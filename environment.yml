# What the Python package's tests, the Parquet tests and the benchmarks need.
name: tenon
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - scikit-build-core
  - pytest
  - numpy>=2
  - pandas
  - polars>=1.44
  - pyarrow
  - python-duckdb>=1.5
  - distributed
  - libparquet
