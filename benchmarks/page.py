"""How quickly the page of `foveate serve` answers, in the Chromium on PATH.

OPENBLAS_NUM_THREADS=1 python benchmarks/page.py [pictures] [mesh]

The variable gives the library the setting that the command has.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from playwright.sync_api import sync_playwright
from timing import print_table, seconds

import foveate as fv
from foveate.io.image import write_picture
from foveate.io.mesh_writer import write_mesh
from foveate.samples import SAMPLES

# Drops the chosen file, and gives the seconds until the frame after the one that draws its map.
DROP = """async (input) => {
  const { state } = await import("/static/state.js");
  const frame = () => new Promise(requestAnimationFrame);
  const [before, dataTransfer] = [state.panes[0], new DataTransfer()];
  dataTransfer.items.add(input.files[0]);
  const began = performance.now();
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  while (state.panes[0] === before || document.querySelector("[data-status=waiting]")) {
    await new Promise((done) => setTimeout(done, 5));
  }
  if (document.querySelector("[data-status=failed]")) throw new Error(document.body.innerText);
  await frame();
  await frame();
  return (performance.now() - began) / 1000;
}"""
# Moves the pointer at every frame, and counts the frames that have a new map, or a new camera.
FOLLOW = """async (canvas, isMesh) => {
  const [pane] = (await import("/static/state.js")).state.panes;
  const box = canvas.getBoundingClientRect();
  const shown = new Set();
  const began = performance.now();
  for (let now = began; now < began + 4000; now = await new Promise(requestAnimationFrame)) {
    const clientX = box.x + box.width * (0.5 + 0.4 * Math.cos(now / 300));
    const clientY = box.y + box.height * (0.5 + 0.4 * Math.sin(now / 470));
    const turn = new KeyboardEvent("keydown", { key: "ArrowRight" });
    canvas.dispatchEvent(isMesh ? turn : new PointerEvent("pointermove", { clientX, clientY }));
    shown.add(isMesh ? pane.view.viewer.renderer.info.render.frame : pane.next);
  }
  return (shown.size - 1) / ((performance.now() - began) / 1000);
}"""


@contextmanager
def page_with(browser, model):
    call = [sys.executable, "-m", "foveate", "serve", "--port", "0", "--model", model]
    with subprocess.Popen(call, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.goto(server.stdout.readline().split()[-1].decode())
            page.get_by_role("heading", level=1).wait_for()
            page.evaluate(
                "document.body.insertAdjacentHTML('beforeend', '<input type=file hidden>')"
            )
            yield page
            page.close()
        finally:
            server.terminate()


def drop(page, path):
    chooser = page.locator("input[type=file]")
    chooser.set_input_files(path)
    return chooser.evaluate(DROP)


def picture_rows(browser, folder):
    small = SAMPLES / "coffee.jpg"
    large = folder / "large.jpg"
    grain = np.random.default_rng(0).integers(0, 12, (3000, 4000, 1), np.uint8).repeat(3, 2)
    write_picture(large, cv2.add(cv2.resize(fv.read(small).pixels, (4000, 3000)), grain))
    for name in "kubota", "deep":
        model = fv.model(name)
        with page_with(browser, name) as page:
            drop(page, small)
            for path in small, large:
                image = fv.read(path)
                read_s = seconds(lambda: fv.read(path), 3)  # noqa: B023
                predict_s = seconds(lambda: model.predict(image), 3)  # noqa: B023
                page_s = statistics.median(drop(page, path) for _ in range(3))
                page.get_by_role("radio", name="Live gaze").check()
                rate = page.locator("canvas").evaluate(FOLLOW, False)
                page.get_by_role("radio", name="Hot spots").check()
                size = f"{image.width}×{image.height}"
                yield name, size, read_s, predict_s, page_s, page_s - read_s - predict_s, rate


def knobbly_ring(side):
    u, v = np.meshgrid(*[np.linspace(0, 2 * np.pi, side, endpoint=False)] * 2, indexing="ij")
    tube = 0.4 + 0.05 * np.sin(9 * u) * np.sin(5 * v)
    radius = 1 + tube * np.cos(v)
    points = np.dstack([radius * np.cos(u), radius * np.sin(u), tube * np.sin(v)])
    a = np.arange(side**2).reshape(side, side)
    b, c, d = np.roll(a, -1, 0), np.roll(a, (-1, -1), (0, 1)), np.roll(a, -1, 1)
    return fv.Mesh(points.reshape(-1, 3), np.dstack([a, b, c, a, c, d]).reshape(-1, 3))


def mesh_rows(browser, folder):
    write_mesh(folder / "large.ply", knobbly_ring(1415))
    with page_with(browser, "lee") as page:
        drop(page, SAMPLES / "statue.ply")
        fv.model("lee").predict(fv.read(SAMPLES / "statue.ply"))
        for path in SAMPLES / "statue.ply", folder / "large.ply":
            began = time.perf_counter()
            vertices = len(fv.model("lee").predict(fv.read(path)).map)
            library_s, page_s = time.perf_counter() - began, drop(page, path)
            yield f"{vertices:,}", library_s, page_s, page.locator("canvas").evaluate(FOLLOW, True)


def main(parts):
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
        )
        if "pictures" in parts:
            header = "Model", "Pixels", "read, s", "predict, s", "Drop to map, s", "Extra, s"
            print_table([*header, "Live maps a second"], picture_rows(browser, Path(folder)))
        if "mesh" in parts:
            header = "Vertices", "read and predict, s", "Drop to mesh, s", "Frames a second"
            print_table(header, mesh_rows(browser, Path(folder)))


if __name__ == "__main__":
    main(sys.argv[1:] or ["pictures", "mesh"])
