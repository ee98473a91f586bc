import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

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


RACE = """
import sys, time
import numpy as np
from numba.core.caching import IndexDataCacheFile as Cache
from napari_fet.compiled import compiled

@compiled()
def first(values):
    return values[0]

def slowly(save, seconds):
    return lambda *arguments: (time.sleep(seconds), save(*arguments))

# Unguarded, both take the same file's name; then one's index and the other's code are left.
Cache._save_index = slowly(Cache._save_index, float(sys.argv[1]))
Cache._save_data = slowly(Cache._save_data, float(sys.argv[2]))
for kind in sys.argv[3:]:
    assert first(np.ones(1, kind)) == 1
"""


def test_workers_that_compile_for_different_depths_at_once_leave_a_sound_cache(tmp_path):
    (tmp_path / "loop.py").write_text(RACE)
    command = [sys.executable, tmp_path / "loop.py"]
    rivals = [["0.8", "1.6", "uint8"], ["1.6", "0", "float64"]]
    workers = [subprocess.Popen([*command, *each]) for each in rivals]
    assert [each.wait() for each in workers] == [0, 0]
    subprocess.run([*command, "0", "0", "uint8", "float64"], check=True)


BROKEN_CACHES = {
    "no locks": "import fcntl; fcntl.flock = fail(37)",
    "another user's files": "import os; os.replace = fail(13); os.utime('loop.py')",
    "damaged": "[path.write_bytes(b'x') for path in Path().glob('__pycache__/*.nbc')]",
}


@pytest.mark.skipif(sys.platform == "win32", reason="needs fcntl")
def test_a_loop_runs_whatever_is_wrong_with_its_cache(tmp_path):
    (tmp_path / "loop.py").write_text(LOOP)
    fail = "def fail(code):\n def call(*_): raise OSError(code, 'failed')\n return call\n"
    for fault in ("", *reversed(BROKEN_CACHES.values())):
        program = f"from pathlib import Path\n{fail}{fault}\nimport loop"
        subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
