"""Simulated viewers of mesh views, and meshes with gaze per vertex."""

import shutil

import numpy as np
import polars as pl
import pytest
from solids import ball, box, together

import foveate as fv
from foveate.cli import main
from foveate.io.meshes.ply_writer import write_ply
from foveate.io.vertex_gaze import read_vertex_gaze
from foveate.metrics.on_surface import agreement
from foveate.report.mesh_gaze import answer
from foveate.report.methods import methods
from foveate.report.verdict import verdict
from foveate.study.saved_views import SavedViews

GLOBE = ball(subdivisions=4)
LANDMARKS = np.array([(0.45, 0.5, 0.74), (-0.3, 0.2, 0.93), (0.1, -0.55, 0.83)])


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("globe")
    write_ply(folder / "globe.ply", GLOBE)
    call = ["render", str(folder / "globe.ply"), "--out", str(folder / "study")]
    assert main([*call, "--display", "320x256,34x27,61"]) == 0
    return folder / "study"


def on_landmarks(camera, rng):
    return camera.to_pixels(LANDMARKS[rng.integers(3, size=8)])[:, :2]


def on_screen(camera, rng):
    return np.array([(210, 70), (125, 105), (170, 190)])[rng.integers(3, size=8)]


def anywhere(camera, rng):
    points = 110 * np.sqrt(rng.random(8)) * np.exp(2j * np.pi * rng.random(8))
    return np.column_stack([points.real + 160, points.imag + 128])


def viewed(rendered, folder, look, viewers=6, shown=""):
    shutil.copytree(rendered, folder, dirs_exist_ok=True)
    rng = np.random.default_rng(0)
    rows = [
        (name, f"s{viewer}", *point)
        for name, saved in SavedViews.open(folder).by_name.items()
        for viewer in range(viewers * (shown in name))
        for point in look(saved.camera, rng) + rng.normal(0, 5, (8, 2))
    ]
    table = pl.DataFrame(rows, ["stimulus", "subject", "x", "y"], orient="row")
    table.write_csv(folder / "fixations.csv")
    return folder


def overall(folder):
    table = fv.same_spots(folder).filter(pl.col("turn_deg").is_null())
    return {row["change"]: row for row in table.iter_rows(named=True)}


def test_viewers_of_landmarks_are_found_to_follow_the_surface(rendered, tmp_path):
    for change, row in overall(viewed(rendered, tmp_path, on_landmarks)).items():
        # A turn foreshortens the tracker's error differently in the two views.
        assert row["kept"] == pytest.approx(1, abs=0.2 if change == "turned" else 0.06)
        assert row["kept_low"] < row["kept"] < row["kept_high"]
        assert "? Yes" in answer(change, row)


def test_viewers_of_screen_places_are_found_not_to(rendered, tmp_path):
    for change, row in overall(viewed(rendered, tmp_path, on_screen)).items():
        assert row["screen"] == pytest.approx(row["same_view"], abs=0.05)
        assert "? No:" in answer(change, row)


def test_viewers_who_look_anywhere_give_no_answer(rendered, tmp_path):
    for change, row in overall(viewed(rendered, tmp_path, anywhere)).items():
        assert row["surface"] == pytest.approx(0, abs=0.04)
        assert "cannot tell" in answer(change, row)


@pytest.mark.parametrize(("viewers", "reason"), [(1, "different viewers"), (3, "needs 5 viewers")])
def test_small_studies_say_what_they_lack(rendered, tmp_path, viewers, reason):
    found = overall(viewed(rendered, tmp_path, on_landmarks, viewers, shown="upright"))
    assert reason in answer("turned", found["turned"])
    assert "upright and inverted" in answer("inverted", found.get("inverted"))


def test_lifted_fixations_land_on_their_landmarks(rendered, tmp_path):
    viewed(rendered, tmp_path, on_landmarks)
    with (tmp_path / "fixations.csv").open("a") as table:
        table.write("globe_upright_+0.png,s0,2,2\n")
    gaze = fv.lift_fixations(tmp_path)["globe"]
    assert (gaze.fixations, gaze.off_mesh) == (480, 1)
    shares = gaze.map * GLOBE.vertex_areas / GLOBE.vertex_areas.sum()
    near = np.linalg.norm(GLOBE.vertices - LANDMARKS[:, None], axis=2) < 0.2
    assert near @ shares == pytest.approx([1 / 3] * 3, abs=0.06)
    assert not gaze.map[GLOBE.vertices[:, 2] < -0.5].any()


def test_a_fixation_just_off_the_outline_counts_in_full(rendered, tmp_path):
    shutil.copytree(rendered, tmp_path, dirs_exist_ok=True)
    rows = "".join(f"globe_upright_+0.png,a,{x},128\n" for x in (140, 284))
    (tmp_path / "fixations.csv").write_text("stimulus,subject,x,y\n" + rows)
    gaze = fv.lift_fixations(tmp_path)["globe"].map
    at_edge = GLOBE.vertices[:, 0] > 0.5
    assert np.average(gaze * at_edge, weights=GLOBE.vertex_areas) == pytest.approx(0.5, abs=0.05)


def test_the_report_exports_the_gaze_and_answers(rendered, tmp_path):
    folder, out = viewed(rendered, tmp_path / "study", on_landmarks), tmp_path / "out"
    assert main(["score", str(folder), "--model", "centre", "--out", str(out)]) == 0
    saved = np.load(out / "gaze-on-meshes/globe.gaze.values.npy")
    assert np.array_equal(saved, fv.lift_fixations(folder)["globe"].map)
    assert fv.read(out / "gaze-on-meshes/globe.gaze.attention.glb").faces.size
    assert "as the mesh turns? Yes" in (out / "index.html").read_text(encoding="utf-8")
    assert pl.read_csv(out / "same-spots.csv")["turn_deg"].drop_nulls().to_list() == [
        15,
        30,
        45,
        60,
    ]


def test_agreement_is_the_stated_measure():
    mesh = together(ball(subdivisions=4), box(centre=(2, 0, 0)))
    rng, areas = np.random.default_rng(0), mesh.vertex_areas
    values = rng.random(len(areas)) + mesh.vertices[:, 1].clip(0)
    gaze = np.where(rng.random(len(areas)) < 0.1, np.nan, 1 + mesh.vertices[:, 1])
    kept = ~np.isnan(gaze)
    points = mesh.vertices[kept] / np.linalg.norm(np.ptp(mesh.vertices, axis=0))
    apart = np.linalg.norm(points - points[:, None], axis=2) / 0.02
    weights = np.exp(-(apart**2) / 2) * (apart <= 2) * areas[kept]
    cov = np.cov(weights @ values[kept] / weights.sum(axis=1), gaze[kept], aweights=areas[kept])
    expected = cov[0, 1] / np.sqrt(cov[0, 0] * cov[1, 1])
    assert agreement(mesh, gaze, values, 0.02)[0] == pytest.approx(expected, abs=0.002)


class Tall:
    def predict(self, mesh):
        return fv.Prediction(np.exp(mesh.vertices[:, 1]), mesh)


@pytest.fixture
def gazed(tmp_path):
    for n in range(5):
        mesh = fv.Mesh(GLOBE.vertices * (1 + n / 9, 1, 1), GLOBE.faces)
        write_ply(tmp_path / f"m{n}.ply", mesh)
        np.save(tmp_path / f"M{n}.gaze.npy", Tall().predict(mesh).map * mesh.vertex_areas * 70)
    return tmp_path


def test_a_folder_of_meshes_with_gaze_is_scored(gazed):
    scores = fv.score(gazed, [Tall(), "uniform"])
    tall, uniform, visibility = scores.summary.iter_rows(named=True)
    assert (tall["cc"], tall["similarity"], tall["kl"]) == pytest.approx((1, 1, 0), abs=0.002)
    assert uniform["cc"] == 0 and uniform["kl"] > 0.1
    assert visibility["cc"] < 0.3
    assert scores.differences.filter(model="Tall", other="visibility", metric="cc")["low"][0] > 0.6


class Low:
    def predict(self, mesh):
        if mesh.vertices[:, 0].max() > 1.4:
            raise fv.FoveateError("too wide")
        return fv.Prediction(np.exp(-mesh.vertices[:, 1]), mesh)


def test_the_verdict_on_meshes_follows_the_intervals(gazed):
    scores = fv.score(gazed, {"flat": "uniform", "a": Tall(), "b": Tall()})
    first, twin, flat, visible = verdict(scores)
    assert first.startswith("a correlates 1.00 with the gaze on 5 meshes (95% interval")
    assert twin.startswith("It is not shown to differ from b")
    assert flat.startswith("It is ahead of flat") and "ahead of visibility alone" in visible
    assert "jackknife over meshes" in methods(scores)

    assert "same meshes" in verdict(fv.score(gazed, [Tall(), Low()]))[-1]
    (gazed / "m4.ply").unlink()
    few = fv.score(gazed, [Low()])
    assert "Intervals need 5 meshes" in verdict(few)[0]
    assert "Intervals" not in methods(few)


def test_a_turntable_is_not_ranked_on_the_meshes_that_set_its_constants(data, tmp_path):
    for name in "dinosaur.ply", "dinosaur.gaze.npy":
        shutil.copy(data / "sal3d" / name, tmp_path)
    warning, own, best, *_ = verdict(fv.score(tmp_path, ["centre", Tall()]))
    assert warning.startswith("centre was fitted on this stimulus")
    assert own.startswith("centre correlates") and best.startswith("Tall correlates")


def test_bad_meshes_in_such_a_folder_stop_nothing(gazed, capsys):
    np.save(gazed / "M0.gaze.npy", np.ones(3))
    (gazed / "M1.gaze.npy").rename(gazed / "other.gaze.npy")
    call = [
        "score",
        str(gazed),
        "--model",
        "centre",
        "--views",
        "0,60",
        "--out",
        str(gazed / "out"),
    ]
    assert main(call) == 1
    assert len(pl.read_csv(gazed / "out/by-stimulus.csv")) == 2 * 3
    failures = pl.read_csv(gazed / "out/failures.csv")
    assert failures["stimulus"].to_list() == ["m0.ply", "m1.ply", "other.gaze.npy"]
    assert "Intervals need 5 meshes" in capsys.readouterr().out
    assert str(gazed) not in (gazed / "out/index.html").read_text(encoding="utf-8")


def test_real_gaze_is_predicted_better_through_views(data, backbone):
    mesh = fv.read(data / "sal3d/dinosaur.ply")
    gaze = read_vertex_gaze(data / "sal3d/dinosaur.gaze.npy", mesh)
    deep = fv.model("deep").predict(mesh)
    assert agreement(mesh, gaze, deep.map, 0.02)[0] > 0.75
