"""Install napari-fet into the Python that runs this, keeping the OpenCV and dlib that it has.

Several packages provide each of those two under one import name. pip does not know that, so
`pip install .` would write its own choice over the files of another.
"""

import re
import subprocess
import sys
import tomllib
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MODULES = {"opencv-python-headless": "cv2", "dlib-bin": "dlib", "dlib": "dlib"}
# On macOS, a library's newest release often has no wheel, and pip would try to build it.
PIP_INSTALL = [sys.executable, "-m", "pip", "install", "--prefer-binary"]


def numbers(version):
    return [int(part) for part in re.findall(r"[0-9]+", version)]


def still_needed(requirements):
    for requirement in requirements:
        name, _, oldest = requirement.split(";")[0].partition(">=")
        module = MODULES.get(name)
        if not module or not find_spec(module):
            yield requirement
        elif numbers(found := import_module(module).__version__) < numbers(oldest):
            sys.exit(
                f"{module} is {found} here, and {oldest} or later is needed. Upgrade it in the way "
                "that you installed it, then run this again. Nothing was changed."
            )


def main():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    for arguments in (list(still_needed(project["dependencies"])), ["--no-deps", str(ROOT)]):
        if status := subprocess.call([*PIP_INSTALL, *arguments]):
            sys.exit(status)


if __name__ == "__main__":
    main()
