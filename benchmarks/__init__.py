"""Timings of each feature through each interface, beside the peers. Run `python -m benchmarks`."""
