"""Sets the interpreter up for a process that loads much, and then waits in many threads."""

import atexit
import gc
import os
import sys


def tune_the_process() -> None:
    gc.set_threshold(50_000)  # At the usual 700, it walks the libraries again as each one loads.
    atexit.register(gc.freeze)  # Or it spends half a second collecting, just before it exits.
    # After each query or read, a thread waits this long behind one that computes. 5 ms is usual.
    sys.setswitchinterval(0.001)
    # The ranker's matrices are small: numpy's other threads would only spin, and keep buffers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
