name: tenon-bench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - python-duckdb>=1.5
  - polars>=1.44
  - numpy>=2
