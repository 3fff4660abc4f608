"""The settings of the Python process that measurably speed up a command."""

import atexit
import gc
import os


def tune_process() -> None:
    """Make garbage collection rarer and skip it at exit, and limit OpenBLAS to one thread."""
    # At the usual 700, a command takes 5% more CPU time, and laying out a long article 12% more.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # The last collection adds a quarter to a short command's CPU time.
    # The ranker's matrices are small: numpy's other threads would only spin, and keep buffers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
