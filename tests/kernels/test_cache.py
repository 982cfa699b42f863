"""Each run is a new process, since that is where a cache can fail."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import patmine_dist

SCRIPT = """
import logging, numpy
from patmine_dist.kernels.rules.fisher import fisher_p
logging.basicConfig(level=logging.INFO)
print(round(fisher_p(*numpy.array([[1], [1], [1], [4]]))[0], 6))
"""


def run(folder, cache):
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT],
        cwd=folder,
        env=os.environ | {"PATMINE_CACHE": str(cache)},
        capture_output=True,
        text=True,
        check=True,
    )
    return float(done.stdout), "Compiling" in done.stderr


def test_the_cache_is_used_and_never_trusted_too_far(tmp_path):
    shutil.copytree(Path(patmine_dist.__file__).parent, tmp_path / "patmine_dist")
    cache = tmp_path / "cache"
    assert [run(tmp_path, cache), run(tmp_path, cache)] == [(0.25, True), (0.25, False)]

    for file in cache.iterdir():
        file.write_bytes(file.read_bytes()[:100])
    assert run(tmp_path, cache) == (0.25, True)

    with (tmp_path / "patmine_dist/kernels/machine.py").open("a") as other_source:
        other_source.write("# edited\n")
    assert run(tmp_path, cache) == (0.25, True)
    assert run(tmp_path, file / "cannot be made") == (0.25, True)
