import os

# Tests run in parallel processes, where BLAS threads only compete.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
