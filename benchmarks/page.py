"""How quickly the page of `foveate serve` answers, in the Chromium on PATH."""

import shutil
import statistics
import subprocess
import sys
from contextlib import contextmanager

import inputs
import jobs
import psutil
from playwright.sync_api import sync_playwright
from timing import Row, Timing, as_if_just_installed, data_folder, in_new_process

from foveate.samples import SAMPLES

# Drops the chosen file, and gives the seconds until the frame after the one that draws its map.
DROP = """async (input) => {
  const { state } = await import("./static/state.js");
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
  const [pane] = (await import("./static/state.js")).state.panes;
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
    piped = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with as_if_just_installed(), subprocess.Popen(call, **piped) as server:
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


def dropping(browser, label, model, path):
    """The first drop comes as soon as the page is open, and the others once the server is idle."""
    is_mesh = path.suffix == ".ply"
    library_s = in_new_process(jobs.maps, model, [path], repeats=3)[0].later_s
    with page_with(browser, model) as page:
        first_s = drop(page, path)
        wait_until_idle()
        later_s = statistics.median(drop(page, path) for _ in range(3))
        library = [("the library's `read` and `predict`", library_s)]
        yield Row(f"Drop to map: `{model}`, {label}", Timing(first_s, later_s), library)
        if not is_mesh:
            page.get_by_role("radio", name="Live gaze").check()
        frame_s = 1 / page.locator("canvas").evaluate(FOLLOW, is_mesh)
        moving = "the mesh turns" if is_mesh else "the map follows the pointer"
        yield Row(f"Then a frame, as {moving}", Timing(None, frame_s))


def wait_until_idle():
    for _ in range(60):
        if psutil.cpu_percent(0.5) < 25:
            return


def rows(scratch):
    cases = (
        ("600×400", "deep", SAMPLES / "coffee.jpg"),
        ("12 megapixels", "deep", inputs.enlarged(scratch, 4000, 3000)),
        ("Max Planck (50,000 vertices)", "deep", data_folder() / "meshes/maxplanck.ply"),
        ("2.1 million vertices", "lee", inputs.igea(scratch, subdivisions=2)),
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
        )
        for case in cases:
            yield from dropping(browser, *case)
