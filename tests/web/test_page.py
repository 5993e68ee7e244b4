"""The page, in real Chromium."""

import csv
from io import BytesIO
from urllib.parse import urlsplit

import numpy as np
import PIL.Image
import pytest
from playwright.sync_api import expect

import foveate as fv
from foveate.cli import main
from foveate.samples import SAMPLES
from foveate.server.loopback import serving
from foveate.web.app import create_app

expect.set_options(timeout=90_000)

GIVE = """([kind, files]) => {
  const data = new DataTransfer();
  for (const [name, bytes] of files) data.items.add(new File([new Uint8Array(bytes)], name));
  document.body.dispatchEvent(kind === "drop"
    ? new DragEvent(kind, { dataTransfer: data, bubbles: true })
    : new ClipboardEvent(kind, { clipboardData: data, bubbles: true }));
}"""
CUBE = """mtllib cube.mtl
usemtl red
v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 1\nv 1 0 1\nv 1 1 1\nv 0 1 1
f 1 2 3 4\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8
"""


def give(page, files, kind="drop"):
    page.get_by_role("button", name="Open", exact=True).wait_for()
    page.evaluate(GIVE, [kind, [(name, list(content)) for name, content in files.items()]])


def dot(x, y, kind="PNG", **options):
    """A red square on grey, 400×300."""
    picture, content = PIL.Image.new("RGB", (400, 300), "grey"), BytesIO()
    picture.paste("red", (x - 12, y - 12, x + 12, y + 12))
    picture.save(content, kind, **options)
    return content.getvalue()


def ready(page, panes=1):
    expect(page.locator("[data-status=ready]")).to_have_count(panes)


def click(page, name):
    page.get_by_role("button", name=name).first.click()


def pick(page, name):
    page.get_by_role("radio", name=name, exact=True).check()


def at(page, x, y):
    box = page.locator("canvas").first.bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def drag(page, start, end):
    page.mouse.move(*at(page, *start))
    page.mouse.down()
    page.mouse.move(*at(page, *end), steps=2)
    page.mouse.up()


def seen(page):
    return np.asarray(PIL.Image.open(BytesIO(page.locator("canvas").first.screenshot())), int)


def downloaded(page, name, folder):
    with page.expect_download() as download:
        click(page, name)
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_a_dropped_picture_shows_its_map_offline_and_downloads(page, serve, tmp_path):
    address, asked = serve(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(address)
    name = "=<img src=x onerror=alert(1)>.png"
    give(page, {name: dot(100, 200)})
    ready(page)
    expect(page.get_by_role("heading", level=2)).to_have_text(name)
    expect(page.get_by_label("Model")).to_have_value("kubota")
    first = rows(downloaded(page, "Hot spots", tmp_path))[0]
    assert first["input"] == f"'{name}"
    assert np.allclose([float(first["x"]), float(first["y"])], (100, 200), atol=15)

    (tmp_path / "dot.png").write_bytes(dot(100, 200))
    expected = fv.model("kubota").predict(fv.read(tmp_path / "dot.png")).map
    grey = np.asarray(PIL.Image.open(downloaded(page, "grey map", tmp_path)), float)
    assert np.allclose(grey / 65535, expected / expected.max(), atol=1e-4)

    pick(page, "Map")
    heat = np.asarray(PIL.Image.open(downloaded(page, "This view", tmp_path)), int)[..., :3]
    assert heat[600, 300].sum() > heat[100, 1100].sum() + 150
    pick(page, "Reveal")
    revealed = seen(page)
    assert revealed[len(revealed) * 2 // 3, revealed.shape[1] // 4, 0] > 240
    assert revealed[10, -10, 0] < 40
    assert all(url.startswith((address, "blob:")) for url in asked)


def test_the_map_follows_the_pointer_and_the_keys(page, serve):
    page.goto(serve())
    click(page, "coffee.jpg")
    ready(page)
    pick(page, "Live gaze")
    page.mouse.click(*at(page, 0.25, 0.5))
    expect(page.get_by_text("1 fixation", exact=True)).to_be_visible()

    def asks_after(action, history):
        def is_wanted(answer):
            sent = answer.request.post_data_json["history"] if "next" in answer.url else []
            return len(sent) == len(history) and np.allclose(sent, history, atol=2)

        with page.expect_response(is_wanted):
            action()

    before = seen(page)
    asks_after(lambda: page.mouse.move(*at(page, 0.75, 0.25)), [(150, 200), (450, 100)])
    assert np.abs(seen(page) - before).mean() > 5
    asks_after(lambda: page.keyboard.press("ArrowLeft"), [(150, 200), (435, 100)])
    page.keyboard.press("Enter")
    expect(page.get_by_text("2 fixations")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_text("0 fixations")).to_be_visible()


def test_two_versions_side_by_side_with_areas(page, serve, tmp_path):
    page.goto(serve())
    give(page, {"a.png": dot(100, 150), "b.png": dot(300, 150)}, "paste")
    ready(page, 2)
    pick(page, "Areas")
    drag(page, (0.1, 0.3), (0.4, 0.7))
    page.get_by_label("Name of the area").fill("Button")
    page.keyboard.press("Enter")
    click(page, "Copy to the right side")
    expect(page.locator(".number strong")).to_have_count(2)
    ready(page, 2)
    a, b = rows(downloaded(page, "Areas", tmp_path))
    assert (a["input"], a["area"], b["input"], b["area"]) == ("a.png", "Button", "b.png", "Button")
    assert float(a["share"]) > 3 * float(b["share"])
    assert float(a["share_of_picture"]) == pytest.approx(0.12, abs=0.005)

    pick(page, "Polygon")
    page.locator("canvas").first.focus()
    for key in "Enter", "ArrowRight", "ArrowRight", "Enter", "ArrowUp", "ArrowUp", "Enter", "Enter":
        page.keyboard.press(key)
    expect(page.get_by_label("Name of the area")).to_have_count(3)
    page.keyboard.press("Control+z")
    expect(page.get_by_label("Name of the area")).to_have_count(2)


def test_errors_are_sentences_and_the_page_goes_on_in_a_narrow_dark_window(page, serve):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.goto(serve())
    give(page, {"notes.png": b"not a picture"})
    expect(page.get_by_role("alert")).to_contain_text("This is not a JPEG")
    more = [PIL.Image.new("RGB", (200, 300), "white")]
    give(page, {"deck.pdf": dot(100, 100, "PDF", save_all=True, append_images=more)})
    ready(page)
    click(page, "Next page")
    expect(page.get_by_text("2 of 2")).to_be_visible()
    expect(page.get_by_text("No place stands out")).to_be_visible()
    page.get_by_label("Model").select_option("lee")
    expect(page.get_by_role("alert")).to_contain_text("needs a mesh")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 19, 24)")
    click(page, "Light or dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 245, 242)")
    page.route("**/api/*", lambda route: route.abort())
    click(page, "Try again")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")


def test_a_study_replays_its_viewers_and_keeps_areas(page, serve, study, tmp_path):
    page.goto(serve(study))
    ready(page, 2)
    expect(page.get_by_role("banner")).to_contain_text("<i>Pets</i> · 3 simulated viewers")
    expect(page.locator(".tag")).to_have_text("These viewers are simulated.")
    expect(page.get_by_label("Time")).not_to_have_value("0")
    page.get_by_label("Replay").select_option("simulated-02")
    table = rows(downloaded(page, "Scanpaths", tmp_path))
    replayed = [float(row["x"]) for row in table if row["model"] == "simulated viewers"]
    assert replayed == list(fv.Study.open(study).scanpaths("cat.jpg")[1].x)

    pick(page, "Areas")
    pick(page, "Ellipse")
    drag(page, (0.2, 0.2), (0.6, 0.7))
    drag(page, (0.4, 0.4), (0.4, 0.5))
    page.get_by_label("Put it on every stimulus").check()
    expect(page.get_by_text("Areas are saved")).to_be_visible()
    [(stimulus, areas)] = fv.Study.open(study).areas.items()
    assert (stimulus, type(areas["Area 1"]).__name__) == ("*", "Ellipse")
    assert np.allclose(areas["Area 1"].box, (90, 90, 180, 150), atol=2)
    click(page, "coffee.jpg")
    expect(page.get_by_label("Name of the area")).to_have_value("Area 1")

    kept = (study / "areas.csv").read_text()
    (study / "areas.csv").write_text("stimulus,area\ncat.jpg,cut short\n")
    click(page, "Delete Area 1")
    expect(page.get_by_role("alert")).to_contain_text("not saved")
    (study / "areas.csv").write_text(kept)
    drag(page, (0.7, 0.7), (0.9, 0.9))
    expect(page.get_by_text("Areas are saved")).to_be_visible()
    assert list(fv.Study.open(study).areas) == ["coffee.jpg"]


def test_a_mesh_turns_and_is_simplified(page, serve, tmp_path):
    page.goto(serve())
    click(page, "statue.ply")
    ready(page)
    pick(page, "Simplify")
    expect(page.get_by_text("3,000 of 60,000 faces")).to_be_visible()
    assert len(fv.read(downloaded(page, "Simplified mesh", tmp_path)).faces) == 3000
    front = seen(page)
    assert (front[..., 0] - front[..., 2] > 80).sum() > 200
    drag(page, (0.5, 0.5), (0.8, 0.5))
    assert np.abs(seen(page) - front).mean() > 1
    assert np.load(downloaded(page, "Value per vertex", tmp_path)).shape == (29_986,)

    give(page, {"cube.mtl": b"newmtl red\nKd 1 0 0\n", "cube.obj": CUBE.encode()})
    expect(page.get_by_text("8 vertices and 12 faces")).to_be_visible()
    ready(page)
    [texture] = fv.read(downloaded(page, "Simplified mesh", tmp_path)).textures
    assert texture.reshape(-1, 3)[0].tolist() == [255, 0, 0]


def test_the_viewer_works_inside_predicts_one_file(page, tmp_path):
    out = tmp_path / "out"
    assert main(["predict", str(SAMPLES / "statue.ply"), "--model", "lee", "--out", str(out)]) == 0
    alone = (out / "index.html").rename(tmp_path / "alone.html")
    assert alone.stat().st_size < 2.5e6
    page.context.set_offline(True)
    page.goto(alone.as_uri())
    heat = seen(page)
    assert (heat[..., 0] - heat[..., 2] > 80).sum() > 500
    page.get_by_label("Attention", exact=True).uncheck()
    assert np.ptp(seen(page)[20:-20, 20:-20, :3], axis=2).max() < 5
    expect(page.get_by_alt_text("Best view: attention")).to_be_visible()


def test_a_page_left_open_from_an_earlier_run_says_what_to_do(page, tmp_path):
    defaults = ("kubota", fv.model("kubota")), ("lee", fv.model("lee"))
    with serving(create_app(tmp_path, defaults)) as address:
        page.goto(address)
        click(page, "coffee.jpg")
        ready(page)
        assert page.evaluate("[...document.images].every((i) => !i.complete || i.naturalWidth)")
    page.get_by_label("Model").select_option("centre")
    expect(page.get_by_role("alert")).to_contain_text("open the new address")
    with serving(create_app(tmp_path, defaults), urlsplit(address).port):
        click(page, "Try again")
        expect(page.get_by_role("alert")).to_contain_text("from an earlier run")
