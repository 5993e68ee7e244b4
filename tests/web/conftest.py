from contextlib import ExitStack

import pytest

import foveate as fv
from foveate.samples import SAMPLES
from foveate.server.loopback import serving
from foveate.web.app import create_app
from foveate.workflows.simulate import simulate_study


@pytest.fixture
def serve(tmp_path):
    """Starts a server, with a study's folder if one is given, and returns its address."""
    with ExitStack() as running:

        def start(study=None):
            defaults = ("kubota", fv.model("kubota")), ("lee", fv.model("lee"))
            app = create_app(tmp_path / "scratch", defaults, study=study and fv.Study.open(study))
            return running.enter_context(serving(app))

        yield start


@pytest.fixture
def study(tmp_path):
    pictures = [SAMPLES / "cat.jpg", SAMPLES / "coffee.jpg"]
    simulate_study(pictures, "centre", tmp_path / "study", viewers=3)
    (tmp_path / "study/study.toml").write_text('title = "<i>Pets</i>"\nviewers = "simulated"\n')
    return tmp_path / "study"
