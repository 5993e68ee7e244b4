"""foveate demo"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from foveate.cli.console import say
from foveate.cli.predict import predict
from foveate.cli.score import score
from foveate.samples import SAMPLES


def demo(
    *,
    out: Path = Path("foveate-demo"),
    open_page: Annotated[bool, Parameter(name="--open")] = True,
) -> int:
    """Run on the built-in samples and show the result.

    Parameters
    ----------
    out
        The folder for the results.
    open_page
        Open the page in a browser, when run from a terminal on a desktop.
    """
    import foveate
    from foveate.server.loopback import open_in_browser

    study = out / "simulated-study"
    status = predict([SAMPLES / "astronaut.jpg", SAMPLES / "statue.ply"], out=out)
    say("\nNow a small study. Its viewers are drawn from kubota, so kubota should win.")
    foveate.simulate_study(sorted(SAMPLES.glob("*.jpg")), "kubota", study)
    status |= score(study, model=["kubota", "gbvs", "itti"], out=out / "scores")
    if open_page:
        open_in_browser((out / "index.html").resolve().as_uri())
    return status
