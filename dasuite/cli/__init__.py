"""One thin module per command, and the only layer that prints.

Commands import the rest of the package when they are called, so that `--help` loads no NumPy.
"""
