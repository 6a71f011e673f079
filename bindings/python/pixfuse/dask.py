"""Pipelines on a Dask cluster: over many files, and over the chunks of an array."""

from ._dask_arrays import map_array as map_array
from ._dask_files import Report as Report
from ._dask_files import run_files as run_files
