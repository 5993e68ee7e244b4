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
    from foveate.runtime.output_folder import output_folder
    from foveate.server.loopback import open_in_browser
    from foveate.workflows.simulate import simulate_study

    study, scores = out / "simulated-study", out / "scores"
    status = predict([SAMPLES / "astronaut.jpg", SAMPLES / "statue.ply"], out=out)
    say("\nNow a small study. Its viewers are drawn from kubota, so kubota should win.")
    title = "viewers simulated by kubota"
    photographs = sorted(SAMPLES.glob("*.jpg"))
    with output_folder(study, "simulate") as results:
        simulate_study(
            photographs, foveate.model("kubota"), title, results.draft, viewers=10, rng=0
        )
        results.replace_all()
    status |= score(study, model=["kubota", "gbvs", "itti"], out=scores)
    if open_page:
        open_in_browser((out / "index.html").resolve().as_uri())
    return status
