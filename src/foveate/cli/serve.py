"""foveate serve"""

import signal
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from foveate.cli import precompile
from foveate.cli.console import say, show
from foveate.cli.options import Repeated
from foveate.core.errors import FoveateError

USUAL_PORT = 8420


def serve(
    study: Path | None = None,
    /,
    *,
    port: Annotated[int | None, Parameter(validator=validators.Number(gte=0, lte=65535))] = None,
    model: Annotated[Sequence[str], Repeated] = (),
    open_page: Annotated[bool, Parameter(name="--open")] = True,
) -> int:
    """Explore attention by hand, in a page on this computer.

    Parameters
    ----------
    study
        A study's folder, to replay its viewers and draw its areas of interest.
    port
        By default 8420, or any free port if that is busy.
    model
        The model to start with: a name, a fitted file or a folder of maps. Repeat it to offer more.
    open_page
        Open the page in a browser, when run from a terminal on a desktop.
    """
    import foveate
    from foveate.evaluate.model_sources import named_models
    from foveate.server.browser import opened_privately
    from foveate.server.loopback import serving, wait_for
    from foveate.web.app import create_app
    from foveate.workflows.default_models import chosen_models

    try:
        opened = foveate.Study.open(study) if study else None
    except FoveateError as error:
        advice = "To explore pictures or meshes, run `foveate serve` alone and drop them on it."
        raise FoveateError(f"{error} {advice}") from None
    for failure in opened.failures if opened else ():
        say(f"Left out: {failure}")
    models = named_models(model)
    first = next(iter(models.items()), None)
    defaults = (first, first) if first else chosen_models(None)
    # However the server is stopped, the copies of dropped files go with it.
    for name in "SIGINT", "SIGTERM", "SIGHUP":
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="foveate-", ignore_cleanup_errors=True) as scratch:
        app = create_app(Path(scratch), defaults, models, opened)
        with serving(app, port, usual_port=USUAL_PORT) as address:
            # By the time that a first mesh is dropped, there may be nothing left to compile.
            precompile.precompile_now(*precompile.ON_THE_PAGE)
            show(f"foveate is at {address}")
            sys.stdout.flush()
            say("Press Ctrl-C to stop.")
            with opened_privately(address, open_page):
                wait_for()
    return 0
