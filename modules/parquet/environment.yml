# What `make parquet` builds against.
name: tenon-parquet
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libparquet>=25
