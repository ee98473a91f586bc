"""Settings for a process that is the product's alone: a command, or a batch's worker."""

import gc


def tune_memory() -> None:
    gc.set_threshold(50_000)  # collecting garbage among the modules is wasted time
    bytes(31 << 20)  # once glibc has freed so large a block, it reuses each picture's pages
