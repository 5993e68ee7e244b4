"""Every command, on small and large inputs: its first run after installing, and later ones."""

import os
import shutil
import tempfile
from pathlib import Path

import PIL.Image
from timing import command, data_folder, print_table

from foveate.samples import SAMPLES


def calls(scratch):
    data = data_folder()
    photograph, igea = data / "osie-test/stimuli/1006.jpg", data / "meshes/igea.ply"
    with PIL.Image.open(photograph) as picture:
        picture.resize((8688, 5792)).save(scratch / "large.jpg", quality=92)
    lab = shutil.copytree(
        data / "exports/eyelink/freeview", scratch / "lab", copy_function=shutil.copyfile
    )
    lab.chmod(0o755)
    command("init", lab)
    out = "--out", scratch / "out"
    return {
        "`--help`": ["--help"],
        "`predict`, 800×600": ["predict", photograph, *out],
        "`predict --model gbvs`, 800×600": ["predict", photograph, "--model", "gbvs", *out],
        "`predict`, 50 megapixels": ["predict", scratch / "large.jpg", *out],
        "`predict --model lee`, Igea": ["predict", igea, "--model", "lee", *out],
        "`predict`, Igea": ["predict", igea, *out],
        "`render`, the owl": ["render", SAMPLES / "statue.ply", *out],
        "`simplify`, Igea to 5,000": [
            "simplify",
            igea,
            "--faces",
            5000,
            "--out",
            scratch / "out/a.glb",
        ],
        "`fixations`, a 1000 Hz ASC": ["fixations", data / "exports/eyelink/mono1000.asc", *out],
        "`score`, an EyeLink folder": ["score", lab, *out],
        "`demo`": ["demo", *out],
    }


def rows(scratch):
    for n, (label, call) in enumerate(calls(scratch).items()):
        os.environ["NUMBA_CACHE_DIR"] = str(scratch / f"compiled-{n}")
        os.environ["FOVEATE_CACHE"] = str(scratch / f"cache-{n}")
        runs = []
        for _ in range(3):
            shutil.rmtree(scratch / "out", ignore_errors=True)
            runs.append(command(*call))
        yield label, runs[0][0], *min(runs[1:])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print_table(["Command", "First run, s", "Later, s", "Peak MB"], rows(Path(folder)))
