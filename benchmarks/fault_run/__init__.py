"""The parts of `benchmarks.delivery_faults`."""
