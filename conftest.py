import os

from threadpoolctl import threadpool_limits

# Tests run in parallel processes, where BLAS threads only compete. A plugin has loaded NumPy already.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
threadpool_limits(1)
