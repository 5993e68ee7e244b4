import http.client
import json
import signal
import struct
import subprocess
import sys
import threading
from urllib.parse import quote, urlsplit

import numpy as np
import pytest

import foveate as fv
from foveate.core.display import PRESETS
from foveate.plot.colours import ColourScale
from foveate.report.viewer_mesh import ViewerMesh
from foveate.samples import SAMPLES
from foveate.web import uploads
from foveate.web.eccentricity_circles import ring_outlines
from foveate.web.lru_cache import LRUCache

CAT = {"origin": "sample", "id": "cat.jpg"}
IN_STUDY = {"origin": "study", "id": "cat.jpg"}
EYES = {"name": "eyes", "shape": "rectangle", "points": [[350, 170], [120, 80]]}


def ask(address, path, body=None, method=None):
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    content = json.dumps(body) if isinstance(body, dict) else body
    path = urlsplit(address).path + path.removeprefix("/")
    method = method or ("GET" if body is None else "POST")
    connection.request(method, path, content, {"content-type": "application/json"})
    answer = connection.getresponse()
    content = answer.read()
    connection.close()
    is_json = answer.getheader("content-type") == "application/json"
    return answer.status, json.loads(content) if is_json else content


def test_the_next_fixation_is_the_librarys(serve):
    history = [[100, 100], [320, 140]]
    _, packet = ask(serve(), "/api/next", {"source": CAT, "model": "kubota", "history": history})
    [length] = struct.unpack_from("<I", packet)
    header = json.loads(packet[4 : 4 + length])
    levels = np.frombuffer(packet, np.uint8, header["arrays"][0][2], 4 + length + -length % 4)
    image = fv.read(SAMPLES / "cat.jpg")
    sent = image.density(levels.reshape(-1, header["facts"]["columns"]))
    lift = fv.model("kubota").predict(image).given(history) * sent.size
    assert header["facts"]["top"] == pytest.approx(lift.max(), rel=0.05)
    assert np.corrcoef(sent.ravel(), ColourScale(lift.max()).position(lift).ravel())[0, 1] > 0.98


def test_rings_lie_at_their_angles_even_in_a_corner_of_a_wide_screen():
    viewing, gaze = PRESETS["kubota"].place(1366, 768), (60.0, 700.0)
    for radius_deg, ring in zip((1, 14), ring_outlines(viewing, gaze, (1, 14)), strict=True):
        assert np.allclose(viewing.angle_deg(gaze, *ring.T), radius_deg, rtol=0.005)


def test_only_listed_files_and_models_are_served(serve, study, tmp_path):
    (tmp_path / "private.jpg").write_bytes((SAMPLES / "cat.jpg").read_bytes())
    address = serve(study)
    assert ask(address, "/api/thumbnail?origin=study&id=cat.jpg")[0] == 200
    for name in "../../private.jpg", "../study.toml", str(tmp_path / "private.jpg"):
        for origin in "study", "sample", "upload":
            assert ask(address, f"/api/thumbnail?origin={origin}&id={quote(name)}")[0] == 400
    assert ask(address, "/static/../app.py")[0] == 404
    assert ask(address, "/api/map", {"source": CAT, "model": str(study / "stimuli")})[0] == 400


def test_without_the_printed_address_a_study_can_be_neither_read_nor_changed(serve, study):
    address = serve(study)
    (study / "areas.csv").write_text(typed := "stimulus,area,left,top,width,height\n*,a,0,0,9,9\n")
    bare = f"http://{urlsplit(address).netloc}/"
    for path in "/", "/api/start", "/api/thumbnail?origin=study&id=cat.jpg", "/static/main.js":
        assert (ask(address, path)[0], ask(bare, path)[0]) == (200, 403)
    edit = {"source": IN_STUDY, "before": [], "after": [EYES]}
    assert ask(bare, "/api/areas", edit, "PUT")[0] == 403
    assert (study / "areas.csv").read_text() == typed


def test_uploads_stay_in_their_folder_and_old_ones_make_room(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_KEPT_BYTES", 250)
    address = serve()
    names = "a.png", "../../b.png", "é" * 300 + ".png"
    ids = [ask(address, f"/api/upload?name={quote(name)}", bytes(100))[1]["id"] for name in names]
    assert sorted(path.parents[1].name for path in tmp_path.rglob("*.png")) == sorted(ids[1:])
    assert "Drop it" in ask(address, f"/api/thumbnail?origin=upload&id={ids[0]}")[1]["error"]


def test_the_viewers_share_of_an_area_is_that_of_their_fixations(serve, study):
    asked = {"source": IN_STUDY, "model": ":recorded", "areas": [EYES]}
    measured = ask(serve(study), "/api/shares", asked)[1]["eyes"]
    x, y = fv.Study.open(study).targets.filter(stimulus="cat.jpg").select("x", "y").to_numpy().T
    assert measured["share"] == np.mean((x >= 120) & (x < 350) & (y >= 80) & (y < 170)) > 0
    assert measured["share_of_picture"] == pytest.approx(230 * 90 / (451 * 300))


def test_saving_areas_loses_nothing_that_the_file_holds(serve, study):
    address = serve(study)
    typed = "stimulus;area;left;top;width;height;note\ncoffee;cup;1;2;3;4;ask why\n*;top;0;0;9;9;\n"
    (study / "areas.csv").write_text(typed)
    for before, after in ([], [EYES]), ([EYES], [EYES | {"name": "=1+1"}]):
        edit = {"source": IN_STUDY, "before": before, "after": after}
        assert ask(address, "/api/areas", edit, "PUT")[0] == 200
    clash = {"source": IN_STUDY, "before": [], "after": [EYES | {"name": "=1+1"}]}
    assert "Rename" in ask(address, "/api/areas", clash, "PUT")[1]["error"]
    saved = {name: list(areas) for name, areas in fv.Study.open(study).areas.items()}
    assert saved == {"coffee.jpg": ["cup"], "*": ["top"], "cat.jpg": ["=1+1"]}
    assert [path.read_text() for path in study.glob("areas.before*")] == [typed]


def test_memory_keeps_to_its_budget_and_shares_work():
    recent, made = LRUCache(budget_bytes=30, least=1), []

    def get(key, size=10):
        return recent.get(key, lambda: made.append(key), lambda _: size)

    for key in "abcadab":
        get(key)
    assert made == list("abcdb")
    askers = [threading.Thread(target=get, args=("huge", 99)) for _ in range(4)]
    for asker in askers:
        asker.start()
    for asker in askers:
        asker.join()
    get("b")
    assert made[5:] == ["huge", "b"]


def test_a_large_mesh_is_drawn_with_fewer_faces_and_the_same_values():
    mesh = fv.read(SAMPLES / "statue.ply", up="z")
    drawn = ViewerMesh.of(mesh, mesh.vertices[:, 2]).within(5000)
    assert 2500 < len(drawn.faces) <= 5000
    assert np.corrcoef(drawn.points[:, 1], drawn.values)[0, 1] > 0.999


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_the_command_stops_cleanly_and_leaves_no_copies(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    call = [sys.executable, "-m", "foveate", "serve", "--port", "0", "--model", "centre"]
    with subprocess.Popen(call, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        try:
            address = run.stdout.readline().split()[-1]
            assert run.stderr.readline() == "Press Ctrl-C to stop.\n"
            assert ask(address, "/api/upload?name=secret.png", b"x")[0] == 200
            [scratch] = tmp_path.glob("foveate-*")
            assert list(scratch.rglob("secret.png"))
            assert scratch.stat().st_mode & 0o077 == 0
        finally:
            run.send_signal(signal.SIGINT)
        assert (run.communicate(timeout=20)[1], run.returncode) == ("", 0)
    assert not list(tmp_path.glob("foveate-*"))
