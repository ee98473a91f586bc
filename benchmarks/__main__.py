"""Run each benchmark module's `rows()` in a process of its own, and print one table."""

import pkgutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

FOLDER = Path(__file__).parent
HELPERS = ("__main__", "harness", "screen")
HEADER = (
    "| Feature | Through | Input | ms | Against, ms | Ratio | Peak MB | Hold, ms |\n"
    + "|---" * 8
    + "|"
)


def main(names):
    if names[:1] == ["--rows"]:
        for row in import_module(f"benchmarks.{names[1]}").rows():
            print(row, flush=True)
        return
    modules = (module.name for module in pkgutil.iter_modules([str(FOLDER)]))
    print(HEADER, flush=True)
    for name in names or [name for name in modules if name not in HELPERS]:
        subprocess.run([sys.executable, "-m", "benchmarks", "--rows", name], check=True)


main(sys.argv[1:])
