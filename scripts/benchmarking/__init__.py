"""The parts of `benchmark.py`. Each takes a `Bench` and yields the lines of one table."""
