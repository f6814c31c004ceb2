"""Speed and accuracy, with peers in the same run. `python -m benchmarks --help` lists the parts."""

import os

# Before NumPy loads: everyone gets one thread.
for _variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
    os.environ[_variable] = "1"
