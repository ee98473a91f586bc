import os
import shutil
import subprocess
import sys
from pathlib import Path

import napari_fet as fet

PACKAGE = Path(fet.__file__).parent
LOOP = """
from napari_fet.compiled import compiled

@compiled()
def ratio(a, b):
    return a / b

assert ratio(1.0, 0.0) == float("inf")
"""


def test_only_one_module_calls_numba():
    users = [path.name for path in PACKAGE.rglob("*.py") if "njit" in path.read_text("utf-8")]
    assert users == ["compiled.py"]


def test_a_loop_is_cached_where_it_can_be_and_works_where_it_cannot(tmp_path):
    (tmp_path / "loop.py").write_text(LOOP)
    cache = tmp_path / "__pycache__"
    homeless = dict.fromkeys(
        ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "loop.py")
    )
    command = [sys.executable, tmp_path / "loop.py"]
    subprocess.run(command, env=os.environ | homeless, check=True)
    assert list(cache.glob("*.nbi"))
    shutil.rmtree(cache)
    cache.touch()  # a file in the folder's place stops even root
    subprocess.run(command, env=os.environ | homeless, check=True)
