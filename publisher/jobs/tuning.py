"""Sets the process up for what it mostly does: load large libraries, and then wait."""

import atexit
import gc
import os


def tune_the_process() -> None:
    """Make garbage collection rarer and skip it at exit, and limit OpenBLAS to one thread."""
    gc.set_threshold(50_000)  # At the usual 700, it walks the libraries again as each one loads.
    atexit.register(gc.freeze)  # Or it spends half a second collecting, just before it exits.
    # The ranker's matrices are small: numpy's other threads would only spin, and keep buffers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
