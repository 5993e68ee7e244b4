"""The manual's examples run, and its links and tables hold."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from labs import Asc, lab
from studies import spot_study

import foveate as fv
from foveate.cli import app, main
from foveate.samples import SAMPLES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.fixture
def readers_files(tmp_path, monkeypatch, backbone):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLES / "coffee.jpg", "photo.jpg")
    statue = fv.simplify(fv.read(SAMPLES / "statue.ply"), 8000)
    fv.write_mesh("statue.ply", statue)
    fv.write_mesh("knight.glb", statue)
    np.save("statue.gaze.npy", statue.vertex_areas * (statue.vertices[:, 1] > 0))
    assert main(["render", "statue.ply", "--out", "mesh-study", "--display", "80x64,34x27,61"]) == 0
    looks = (f"{path.name},s,40,32" for path in Path("mesh-study/stimuli").iterdir())
    Path("mesh-study/fixations.csv").write_text("\n".join(["stimulus,subject,x,y", *looks]))
    spot_study(Path("my-study"))
    Path("my-study/areas.csv").write_text("stimulus,area,left,top,width,height\n*,top,0,0,160,60")
    lab(Path("my-lab"))
    Asc().trial("!V IMGLOAD FILL a.png").trial("!V IMGLOAD FILL b.png").save(Path("my-lab/s01.asc"))
    shutil.copy("my-lab/s01.asc", "s01.asc")
    rows = (f"{n / 100},{100 + n % 3},{200 - n % 2}" for n in range(99))
    Path("gaze.csv").write_text("\n".join(["Zeit,gx,gy", *rows]))


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples_run(page, readers_files):
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in code.splitlines():
            program, *call = shlex.split(line.partition(" > ")[0], comments=True)
            assert program == "foveate"
            if call[0] in ("serve", "record") and "--plan" not in call:
                # These wait for a person; tests/web and tests/record run them.
                app.parse_args(call, exit_on_error=False)
                if call[0] == "record":
                    break
            else:
                assert main(call) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text("utf-8")):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def test_the_reference_has_every_public_name_and_folder():
    reference = (ROOT / "docs/api.md").read_text("utf-8")
    assert [name for name in fv.__all__ if not re.search(rf"[`=]{name}\b", reference)] == []
    assert all(getattr(fv, name) for name in fv.__all__)
    architecture, package = (ROOT / "docs/architecture.md").read_text("utf-8"), ROOT / "src/foveate"
    folders = [
        path.parent.relative_to(package).as_posix() for path in package.glob("*/**/__init__.py")
    ]
    assert [folder for folder in folders if f"`{folder}`" not in architecture] == []
