import numpy as np
import polars as pl
import pytest

import foveate as fv


@pytest.fixture(scope="module")
def study():
    rows = [
        (name, subject, age, phase, 10 + n, 20)
        for name in ("a.png", "b.png")
        for subject, age in (("01", "young"), ("02", "old"), ("03", "old"))
        for n, phase in enumerate(("cue", "probe"))
    ]
    return fv.Study.from_frames(
        pl.DataFrame(rows, ["stimulus", "subject", "Age", "part", "x", "y"], orient="row"),
        dict.fromkeys(["a.png", "b.png"], np.zeros((60, 80))),
        conditions=pl.DataFrame(
            {"stimulus": ["a", "b"], "contrast": [0.5, 1], "new": [True, False]}
        ),
    )


@pytest.mark.parametrize(
    ("chosen", "viewings"),
    [
        ({}, "a01 a02 a03 b01 b02 b03"),
        ({"stimuli": "B"}, "b01 b02 b03"),
        ({"subjects": "02"}, "a02 b02"),
        ({"subjects": np.array([1, 3]), "stimuli": ["a.png"]}, "a01 a03"),
        ({"Age": "Old", "contrast": 1}, "b02 b03"),
        ({"age": ["young", "old"], "new": True}, "a01 a02 a03"),
    ],
)
def test_a_subset_has_the_viewings_that_match(study, chosen, viewings):
    found = study.subset(**chosen)
    paths = [name[0] + path.subject for name in found.names for path in found.scanpaths(name)]
    assert paths == viewings.split()
    assert len(found.fixations) == len(found.targets) == 2 * len(paths)


def test_a_level_within_a_viewing_leaves_the_rest_as_history(study):
    path = study.subset(part="probe").scanpaths("a.png")[0]
    assert (path.x.tolist(), path.is_target.tolist()) == ([10, 11], [False, True])


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        ({"stimuli": ["a.png", "bb.png"]}, "no stimulus 'bb.png'. Did you mean b.png"),
        ({"subjects": "020"}, "no subject '020'. Did you mean 02"),
        ({"age": "yung"}, "no age 'yung'. Did you mean young"),
        ({"contrst": 1}, "no condition 'contrst'. Did you mean contrast"),
        ({"subject": "01"}, "Did you mean subjects"),
        ({"subjects": 1, "age": "old"}, "has none"),
        ({"stimuli": []}, "has none"),
    ],
)
def test_what_matches_nothing_is_an_error(study, chosen, message):
    with pytest.raises(fv.FoveateError, match=message):
        study.subset(**chosen)
