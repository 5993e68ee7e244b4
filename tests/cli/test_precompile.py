import subprocess
import sys

from foveate.cli import precompile

REAL_THEN_REHEARSED = """
import gc, pathlib, sys
from numba.core.registry import CPUDispatcher
import foveate as fv
from foveate.cli import precompile
from foveate.samples import SAMPLES
from foveate.workflows.simulate import simulate_study

def compiled():
    kernels = [each for each in gc.get_objects() if type(each) is CPUDispatcher]
    return {(kernel.py_func, types) for kernel in kernels for types in kernel.signatures}

mesh, folder = fv.read(SAMPLES / "statue.ply"), pathlib.Path(sys.argv[1])
fv.model("centre").predict(mesh)
fv.write_mesh(folder / "low.glb", fv.simplify(mesh, 500, fv.model("lee").predict(mesh).map))
simulate_study([SAMPLES / "cat.jpg"], "kubota", folder, viewers=2)
fv.score(folder, ["kubota"])
real = compiled()
for part in *precompile.ON_THE_PAGE, precompile.scoring:
    part()
print(len(real), [function.__name__ for function, _ in compiled() - real])
"""


def test_warm_ups_compile_nothing_that_real_work_does_not_use(tmp_path):
    printed = subprocess.check_output([sys.executable, "-c", REAL_THEN_REHEARSED, tmp_path])
    count, _, wasted = printed.decode().strip().partition(" ")
    assert int(count) > 30 and wasted == "[]"


def test_a_helper_fills_the_cache_whatever_the_folder_holds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "numpy.py").write_text("raise SystemExit")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "compiled"))
    monkeypatch.setenv("FOVEATE_THREADS", "2")
    at_exit = []
    monkeypatch.setattr("atexit.register", at_exit.append)
    precompile.precompile_now(precompile.scoring)
    wait, _ = at_exit
    assert wait() == 0 and list(tmp_path.rglob("scanpaths._align*"))
