import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from studies import spot_picture, write_study

import foveate as fv
from foveate.core.errors import InputError
from foveate.gaze.areas import Ellipse, Polygon, Rectangle
from foveate.study.areas import read_areas, save_areas

HEADER = "stimulus,area,shape,left,top,width,height,corners\n"
TRIANGLE = Polygon([(10.5, 20), (90, 20), (50, 80)])


def read(tmp_path, text):
    (tmp_path / "areas.csv").write_text(text, encoding="utf-8")
    return read_areas(tmp_path / "areas.csv", ["a.png"])


@pytest.mark.parametrize(
    "corners",
    ["10.5 20; 90 20; 50 80", "10,5 20; 90 20; 50 80;", "(10.5, 20), (90, 20), (50, 80)",
     "10.5,20 90,20 50,80", "10.5, 20; 90, 20; 50, 80", "[[10.5,20],[90,20],[50,80]]"],
)  # fmt: skip
def test_corners_as_people_type_them(tmp_path, corners):
    assert read(tmp_path, f'Image,AOI,Points\nA,t,"{corners}"\n') == {"a.png": {"t": TRIANGLE}}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a,t,star,1,2,3,4", "line 2: the shape is"),
        ("a,t,ellipse,1,2,3", "needs left, top"),
        ("a,t,,1,2,0,4", "above 0"),
        ("a,t,,1,2,3,4\nA.PNG,t,,1,2,3,4", "line 3.*two areas"),
        ("a,t,polygon,,,,,1 2; 3 4; 5", "corners are like"),
        ("a,,,1,2,3,4", "is empty"),
    ],
)
def test_faults_name_their_line(tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, f"{HEADER}{rows}\n")


def test_a_newer_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="newer"):
        read(tmp_path, "stimulus,area,format_version\na,t,2\n")


@given(name=st.text("ab=@-,;\"'é1", min_size=1), left=st.integers(-999, 999))
def test_what_is_saved_is_read_back(tmp_path_factory, name, left):
    path = tmp_path_factory.mktemp("areas") / "areas.csv"
    polygon = Polygon([(left, 0), (1000.25, 5), (3, 9)])
    areas = {
        "*": {name: Ellipse(left, 1, 2, 3)},
        "-a.png": {"p": polygon, "r": Rectangle(0, 0, 1, 1)},
    }
    save_areas(path, areas)
    assert read_areas(path) == areas


class LeftHalf:
    def predict(self, stimulus):
        return fv.Prediction(np.float32([[3, 1]]).repeat(80, 1).repeat(120, 0), stimulus)


def test_measured_and_predicted_shares(tmp_path):
    table = """stimulus,subject,x,y,duration_ms,start_ms
a.png,s1,10,10,500,-100
a.png,s1,100,10,100,400
a.png,s1,10,10,200,500
a.png,s1,-50,10,100,700
a.png,s1,20,20,300,800
a.png,s2,150,100,100,0
"""
    write_study(tmp_path, {"a.png": spot_picture(40, 30)}, table)
    (tmp_path / "areas.csv").write_text(f"{HEADER}a,left,,0,0,80,120\n*,oval,ellipse,0,0,160,120\n")
    scores = fv.score(tmp_path, {"half": LeftHalf()})
    viewings = scores.area_viewings.filter(area="left")
    measures = viewings.select("fixations", "dwell_ms", "first_fixation_ms", "visits")
    # The first fixation is not scored, but it rests on the area for 400 ms after the onset.
    assert measures.rows() == [(2, 900, 0, 3), (0, 0, None, 0)]
    oval, left = scores.areas.filter(model="half").iter_rows(named=True)
    assert (left["measured_share"], left["share_of_viewings"], left["dwell_ms"]) == (0.5, 0.5, 450)
    assert left["predicted_share"] == pytest.approx(0.75)
    assert oval["share_of_picture"] == pytest.approx(math.pi / 4, abs=0.002)
