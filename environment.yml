# The one environment of `make test`, `make lint` and `make bench`.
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
  - cloudpickle
  - matplotlib-base
  - libparquet>=25
  - ruff=0.16
  - mypy=1.20
