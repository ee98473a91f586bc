"""The command line. Its modules import NumPy and the pipeline only when a command runs."""
